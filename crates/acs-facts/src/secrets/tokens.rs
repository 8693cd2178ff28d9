//! Credentials that their issuers give a recognisable shape.

use super::{Secret, from, head, mentions, run};

/// What `{"` becomes in base64.
pub(super) const WEB_TOKEN_PREFIX: &str = "eyJ";

pub(super) struct Format {
    kind: &'static str,
    pub(super) prefixes: &'static [&'static str],
    /// The least that follows the prefix.
    min_length: usize,
    alphabet: fn(u8) -> bool,
}

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    min_length: usize,
    alphabet: fn(u8) -> bool,
) -> Format {
    Format { kind, prefixes, min_length, alphabet }
}

#[rustfmt::skip]
pub(super) static FORMATS: [Format; 31] = [
    format("acs_approver_token", &["acs_approver_"], 64, hexadecimal),
    format("age_secret_key", &["AGE-SECRET-KEY-1"], 50, upper_case),
    format("anthropic_api_key", &["sk-ant-"], 20, url_safe),
    format("atlassian_token", &["ATATT3"], 40, padded),
    format("aws_access_key", &["AKIA", "ASIA"], 16, upper_case),
    format("databricks_token", &["dapi"], 32, hexadecimal),
    format("digitalocean_token", &["dop_v1_", "doo_v1_", "dor_v1_"], 40, hexadecimal),
    format("docker_token", &["dckr_pat_", "dckr_oat_"], 24, url_safe),
    format("github_token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], 30, alphanumeric),
    format("github_token", &["github_pat_"], 40, url_safe),
    format("gitlab_token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"], 20, dotted),
    format("google_api_key", &["AIza"], 30, url_safe),
    format("google_oauth_token", &["ya29.", "GOCSPX-"], 24, dotted),
    format("grafana_token", &["glsa_"], 32, url_safe),
    format("groq_api_key", &["gsk_"], 40, alphanumeric),
    format("hugging_face_token", &["hf_"], 30, alphanumeric),
    format("linear_api_key", &["lin_api_"], 32, alphanumeric),
    format("npm_token", &["npm_"], 30, alphanumeric),
    format("openai_api_key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], 20, url_safe),
    format("openai_api_key", &["sk-"], 32, alphanumeric),
    format("openrouter_api_key", &["sk-or-v1-"], 32, alphanumeric),
    format("pypi_token", &["pypi-AgE"], 32, url_safe),
    format("rubygems_token", &["rubygems_"], 40, hexadecimal),
    format("sendgrid_api_key", &["SG."], 60, dotted),
    format("shopify_token", &["shpat_", "shpca_", "shppa_", "shpss_"], 32, hexadecimal),
    format("slack_token", &["xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxr-", "xoxs-", "xapp-1-"], 20, url_safe),
    format("slack_webhook", &["hooks.slack.com/services/"], 40, path),
    format("stripe_key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 20, alphanumeric),
    format("tailscale_key", &["tskey-"], 32, url_safe),
    format("vault_token", &["hvs.", "hvb."], 24, url_safe),
    format("xai_api_key", &["xai-"], 60, alphanumeric),
];

impl Format {
    pub(super) fn at(&self, text: &[u8], start: usize) -> Option<Secret> {
        let rest = from(text, start);
        let prefix = self.prefixes.iter().find(|prefix| rest.starts_with(prefix.as_bytes()))?;
        let body = from(rest, prefix.len());
        // Judged on its start alone, so that turning one down takes bounded time.
        let sample = run(head(body, self.min_length), self.alphabet);
        if sample.len() < self.min_length || !starts_word(text, start) || is_placeholder(sample) {
            return None;
        }
        let body = run(body, self.alphabet);
        let length = prefix.len() + body.strip_suffix(b".").unwrap_or(body).len();
        Some(Secret { range: start..start + length, kind: self.kind })
    }
}

/// A signed JSON Web Token: header, claims and signature.
pub(super) fn web_token_at(text: &[u8], start: usize) -> Option<Secret> {
    const MIN_SEGMENT_BYTES: usize = 10;

    let follows_dash = matches!(head(text, start).last(), Some(b'-' | b'_'));
    let rest = from(text, start);
    if follows_dash || !starts_word(text, start) || !rest.starts_with(WEB_TOKEN_PREFIX.as_bytes()) {
        return None;
    }
    let header = run(rest, url_safe);
    let rest = from(rest, header.len()).strip_prefix(b".")?;
    let claims = run(rest, url_safe);
    let signature = run(from(rest, claims.len()).strip_prefix(b".")?, url_safe);
    let segments = [header, claims, signature];
    let length = segments.iter().map(|segment| segment.len()).sum::<usize>() + 2;
    let is_token = segments.iter().all(|segment| segment.len() >= MIN_SEGMENT_BYTES);
    is_token.then_some(Secret { range: start..start + length, kind: "jwt" })
}

/// The kind of the token that a value starts with.
pub(super) fn kind_of(value: &[u8]) -> Option<&'static str> {
    let token = FORMATS.iter().find_map(|format| format.at(value, 0));
    token.or_else(|| web_token_at(value, 0)).map(|token| token.kind)
}

/// A written-out `\n`, a `%3D` or a colour code ends a word as much as a space does.
fn starts_word(text: &[u8], start: usize) -> bool {
    match head(text, start) {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', _, _] => true,
        [.., b'[' | b';', b'0'..=b'9', b'm']
        | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn is_placeholder(body: &[u8]) -> bool {
    mentions(body, "your") && body.iter().all(|byte| !byte.is_ascii_digit())
        || body.ends_with(b"xxxxxxxx")
        || body.ends_with(b"XXXXXXXX")
}

fn alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

fn upper_case(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn hexadecimal(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

fn url_safe(byte: u8) -> bool {
    alphanumeric(byte) || matches!(byte, b'-' | b'_')
}

fn dotted(byte: u8) -> bool {
    url_safe(byte) || byte == b'.'
}

fn padded(byte: u8) -> bool {
    url_safe(byte) || byte == b'='
}

fn path(byte: u8) -> bool {
    alphanumeric(byte) || byte == b'/'
}
