//! Files whose whole content is a secret.

use std::sync::LazyLock;

use super::Certainty;
use super::names::Name;
use crate::lexicon::Lexicon;
use crate::paths::file_name;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Paths that end this way, in whole components.
#[rustfmt::skip]
const PATHS: [&str; 43] = [
    ".aws/credentials", ".azure/accessTokens.json", ".azure/msal_token_cache.json", ".boto",
    ".cargo/credentials", ".cargo/credentials.toml", ".codex/auth.json", ".credentials.json",
    ".dev.vars", ".docker/config.json", ".envrc", ".gem/credentials", ".git-credentials", ".htpasswd",
    ".kube/config", ".m2/settings.xml", ".my.cnf", ".mylogin.cnf", ".netrc", ".npmrc", ".pgpass",
    ".pypirc", ".s3cfg", ".secrets", ".terraformrc", ".vault-token", "Login Data",
    "application_default_credentials.json", "composer/auth.json", "containers/auth.json",
    "credentials.json", "credentials.tfrc.json", "etc/gshadow", "etc/shadow", "gcloud/access_tokens.db",
    "gcloud/credentials.db", "gh/hosts.yml", "key4.db", "kubeconfig", "logins.json", "master.key",
    "oauth_creds.json", "rclone.conf",
];
const KEY_NAMES: [&str; 5] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
/// Folders in which everything is secret but [`PUBLIC_NAMES`].
#[rustfmt::skip]
const FOLDERS: [&str; 9] = [
    ".acs/keys", ".aws/cli/cache", ".aws/sso/cache", ".gnupg", ".password-store", ".ssh",
    "Library/Keychains", "run/secrets", "ssl/private",
];
const PUBLIC_NAMES: [&str; 4] = ["allowed_signers", "authorized_keys", "config", "known_hosts"];
const KEY_STORES: [&str; 7] = ["jks", "kdbx", "keystore", "p12", "p8", "pfx", "ppk"];
/// A file of data whose name holds one of these is secret. Source code of that name is not.
#[rustfmt::skip]
const DATA_NAMES: [&str; 7] = [
    "client_secret", "credentials.", "firebase-adminsdk", "secrets.", "service-account",
    "service_account", "serviceAccountKey",
];
const CODE_EXTENSIONS: [&str; 7] = ["go", "js", "md", "mjs", "py", "rs", "ts"];
#[rustfmt::skip]
const DATA_EXTENSIONS: [&str; 9] = [
    "cfg", "conf", "ini", "json", "properties", "toml", "txt", "yaml", "yml",
];
/// What describes a package or a deployment, even in a folder called `secrets`.
#[rustfmt::skip]
const MANIFESTS: [&str; 10] = [
    "CMakeLists", "Cargo", "Chart", "README", "kustomization", "package", "package-lock", "pyproject",
    "requirements", "tsconfig",
];
/// Below these, `secrets` is a topic.
const SOURCE_FOLDERS: [&str; 6] = ["docs", "internal", "lib", "pkg", "src", "templates"];
/// Words that mark settings without their real values. They say nothing about a key.
#[rustfmt::skip]
const TEMPLATE_WORDS: [&str; 9] = [
    "defaults", "dist", "example", "public", "sample", "schema", "template", "tmpl", "xcode",
];
#[rustfmt::skip]
const CERTIFICATE_WORDS: [&str; 11] = [
    "ca", "cacert", "cacerts", "cert", "certificate", "certs", "chain", "crl", "crt", "csr", "fullchain",
];
/// Where systems keep the certificates that they trust.
const TRUST_FOLDERS: [&str; 4] = ["ca-certificates", "pki/ca-trust", "ssl/certs", "tls/certs"];
const BACKUP_ENDINGS: [&str; 5] = [".backup", ".bak", ".old", ".orig", "~"];
/// `x.env` and `x.key` are as often a field as a file. With no folder, only these are files.
#[rustfmt::skip]
const FILE_STEMS: [&str; 11] = [
    "ca", "dev", "docker", "local", "private", "prod", "production", "secrets", "server", "staging",
    "tls",
];

/// The path of every file of secrets holds one of these, and few other paths do. A rule that is
/// added to [`File`] needs its sign here.
static SIGNS: LazyLock<Lexicon> = LazyLock::new(|| {
    let in_rules = [".env", ".key", ".pem", ".tfstate", "credentials", "environ", "secret"];
    let names = PATHS.into_iter().chain(FOLDERS).map(file_name);
    Lexicon::of(names.chain(KEY_NAMES).chain(KEY_STORES).chain(DATA_NAMES).chain(in_rules))
});

/// Whether the text names a file that holds credentials, such as `.env` or `~/.ssh/id_rsa`.
///
/// It looks at anything shaped like a path, and does not parse the text as a command.
pub fn mentions_secret_file(text: &str) -> bool {
    let mut judged = 0;
    SIGNS.find(text.as_bytes()).any(|(sign, ())| {
        // A word may hold any number of signs, and is read once.
        if sign.end <= judged {
            return false;
        }
        let (before, after) = text.split_at_checked(sign.end).unwrap_or_default();
        let start = before.trim_end_matches(is_in_word).len();
        judged = text.len() - after.trim_start_matches(is_in_word).len();
        text.get(start..judged).is_some_and(is_secret_word)
    })
}

pub(crate) fn is_secret_file(path: &str) -> bool {
    SIGNS.occurs_in(path) && fits_a_rule(path)
}

/// What follows a bracket is a field, as in `options().env`, so a bracket ends no word.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '.' | '/' | '\\' | '_' | '-' | '*' | ')' | ']')
}

fn is_secret_word(word: &str) -> bool {
    fits_a_rule(word.trim_end_matches(['.', ')', ']']))
}

fn fits_a_rule(path: &str) -> bool {
    if !path.contains(['.', '/', '_']) {
        return false;
    }
    let path = BACKUP_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
    let name = path.rsplit(SEPARATORS).next().unwrap_or_default();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let file = File { path, name, stem, extension };
    (file.is_known() || file.is_key() || file.is_settings() && !file.is_template())
        && extension != "pub"
        && !TEMPLATE_WORDS.contains(&extension)
}

#[derive(Clone, Copy)]
struct File<'a> {
    path: &'a str,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> File<'a> {
    /// Whether it is where some program keeps credentials.
    fn is_known(self) -> bool {
        let Self { path, name, .. } = self;
        let ends_with = |known: &&str| {
            let mut components = path.rsplit(SEPARATORS);
            known.as_bytes().last() == name.as_bytes().last()
                && known.ends_with(name)
                && known.rsplit('/').all(|known| components.next() == Some(known))
        };
        PATHS.iter().any(ends_with)
            || name == "environ" && path.starts_with("/proc/")
            || name != path
                && is_below(path, &FOLDERS)
                && !name.is_empty()
                && !PUBLIC_NAMES.contains(&name)
    }

    fn is_key(self) -> bool {
        match self.extension {
            "key" => self.is_no_field() && !self.is_public_half(),
            "pem" => !self.is_public_half() && !self.is_certificate(),
            extension if KEY_STORES.contains(&extension) => !self.has_word(&["truststore"]),
            _ => KEY_NAMES.iter().any(|key| self.name.starts_with(key)),
        }
    }

    /// `public.pem` or `jwt-public-key.pem`, but not `public-server.pem`.
    fn is_public_half(self) -> bool {
        let mut words = self.words().rev().skip(1).skip_while(|word| *word == "key");
        matches!(words.next(), Some("pub" | "pubkey" | "public" | "publickey"))
    }

    /// `ca.pem`, but not its private half, `ca-key.pem`.
    fn is_certificate(self) -> bool {
        !self.has_word(&["key", "priv", "private", "privkey"])
            && (self.has_word(&CERTIFICATE_WORDS)
                || self.path.starts_with('/') && is_below(self.path, &TRUST_FOLDERS))
    }

    fn is_settings(self) -> bool {
        let Self { name, stem, extension, .. } = self;
        if let Some(rest) = name.strip_prefix(".env")
            && (rest.trim_end_matches('*').is_empty() || rest.starts_with(['.', '-', '_']))
        {
            return !CODE_EXTENSIONS.contains(&extension);
        }
        match extension {
            "env" | "secret" => self.is_no_field(),
            "tfstate" => true,
            "tfvars" => self.has_word(&["credentials", "secret", "secrets"]),
            "json" if DATA_NAMES.iter().any(|known| name.contains(known)) => true,
            // Without an extension it may be a folder, or a part of a URL.
            "" => {
                self.is_in_secrets_folder()
                    && Name::ending(name.as_bytes(), Certainty::Possible).is_some()
            }
            _ if DATA_EXTENSIONS.contains(&extension) => {
                // A bare `secret.yaml` is most often a manifest that refers to one.
                let is_named = stem == "credentials"
                    || stem != "secret"
                        && stem.split('.').any(|part| matches!(part, "secret" | "secrets"));
                is_named && !self.path.contains("templates/")
                    || self.is_in_secrets_folder() && !MANIFESTS.contains(&stem)
            }
            // `terraform.tfstate.1700000000.backup`
            _ => stem.ends_with(".tfstate") && extension.bytes().all(|byte| byte.is_ascii_digit()),
        }
    }

    /// `secrets/db.txt` or `secrets/prod/db.txt`. Further up, it may be a project's name.
    fn is_in_secrets_folder(self) -> bool {
        let mut folders = self.path.rsplit(SEPARATORS).skip(1);
        folders.by_ref().take(2).any(|folder| matches!(folder, "secrets" | ".secrets"))
            && folders.next().is_none_or(|above| !SOURCE_FOLDERS.contains(&above))
    }

    fn is_template(self) -> bool {
        // In `example.com.env` the word is a part of a host's name.
        let next = self.words().skip(1).chain([""]);
        self.words().zip(next).any(|(word, next)| {
            TEMPLATE_WORDS.contains(&word) && !matches!(next, "com" | "net" | "org")
        })
    }

    fn is_no_field(self) -> bool {
        self.name != self.path || FILE_STEMS.contains(&self.stem)
    }

    fn has_word(self, known: &[&str]) -> bool {
        self.words().any(|word| known.iter().any(|known| word.eq_ignore_ascii_case(known)))
    }

    fn words(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.name.split(['.', '-', '_'])
    }
}

/// Whether a path leads through one of the folders.
fn is_below(path: &str, folders: &[&str]) -> bool {
    let mut names = path.rsplit(SEPARATORS).skip(1);
    while let Some(name) = names.next() {
        let ends_here = |folder: &&str| {
            let mut upwards = [name].into_iter().chain(names.clone());
            folder.ends_with(name) && folder.rsplit('/').all(|part| upwards.next() == Some(part))
        };
        if folders.iter().any(ends_here) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Texts made of every string in this file, so that a new rule's words are among them.
    fn texts() -> impl Strategy<Value = String> {
        let is_word = |it: &&str| it.len() < 40 && !it.contains('\n');
        let words = Vec::from_iter(include_str!("files.rs").split('"').filter(is_word));
        let joint = prop::sample::select(vec!["", ".", ".", "/", "/", "\\", "-", " ", ")", "é"]);
        prop::collection::vec((joint, prop::sample::select(words)), 1..5).prop_map(|pieces| {
            pieces.into_iter().flat_map(|(joint, word)| [joint, word]).collect::<String>()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(10_000))]

        #[test]
        fn the_signs_hide_no_file_from_the_rules(text in texts()) {
            prop_assert_eq!(is_secret_file(&text), fits_a_rule(&text));
            let in_any_word = text.split(|c| !is_in_word(c)).any(is_secret_word);
            prop_assert_eq!(mentions_secret_file(&text), in_any_word);
        }
    }
}
