//! A PostgreSQL URL, with its password kept apart.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use zeroize::Zeroizing;

use super::StoreError;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// A URL in libpq's form. It is printed without its password.
#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl {
    /// Up to the `?`.
    address: String,
    options: Vec<(String, String)>,
    password: Option<Zeroizing<String>>,
}

impl PostgresUrl {
    #[allow(dead_code, reason = "only a build with PostgreSQL signs in")]
    pub(super) fn password(&self) -> Option<String> {
        self.password.as_deref().cloned()
    }

    /// Takes an option out, to be dealt with elsewhere.
    pub(super) fn take(&mut self, name: &str) -> Option<String> {
        self.options.extract_if(.., |(other, _)| other == name).last().map(|(_, value)| value)
    }

    /// The same, with every host and port left out.
    #[allow(dead_code, reason = "only a build with PostgreSQL connects")]
    pub(super) fn without_hosts(mut self) -> Self {
        self.options.retain(|(name, _)| !["host", "hostaddr", "port"].contains(&name.as_str()));
        if let Some((scheme, rest)) = self.address.split_once("://") {
            let (account, place) = rest.split_at(rest.find('@').map_or(0, |at| at + 1));
            let database = place.split_once('/').map_or("", |(_, database)| database);
            self.address = format!("{scheme}://{account}/{database}");
        }
        self
    }

    pub(super) fn starting_at(mut self, folder: &Path) -> Self {
        for (name, value) in &mut self.options {
            if name == "sslrootcert" && value != "system" {
                *value = folder.join(value.as_str()).to_string_lossy().into_owned();
            }
        }
        self
    }
}

impl FromStr for PostgresUrl {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        // Where it is unclear what the password is, some of it could be printed as something else.
        let unclear = || {
            StoreError(
                "the store's URL is malformed; in a name or a password, write @ / ? & % as %40 %2F %3F %26 %25"
                    .to_owned(),
            )
        };
        let decode = |text| -> Result<String, StoreError> {
            Ok(percent_decode_str(text).decode_utf8().map_err(|_| unclear())?.into_owned())
        };
        let (scheme, rest) = text.split_once("://").ok_or_else(unclear)?;
        let (account, rest) = rest.split_once('@').unwrap_or(("", rest));
        if account.contains(['/', '?']) || rest.contains('@') {
            return Err(unclear());
        }
        let (user, password) = match account.split_once(':') {
            Some((user, password)) => (user, Some(decode(password)?)),
            None => (account, None),
        };
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let options = query.split('&').filter(|option| !option.is_empty()).map(|option| {
            let (name, value) = option.split_once('=').ok_or_else(unclear)?;
            Ok((decode(name)?, decode(value)?))
        });
        let at = if user.is_empty() { "" } else { "@" };
        let mut url = Self {
            address: format!("{scheme}://{user}{at}{place}"),
            options: options.collect::<Result<_, StoreError>>()?,
            password: None,
        };
        url.password = url.take("password").or(password).map(Zeroizing::new);
        match url.options.iter().any(|(name, _)| name.to_lowercase().contains("pass")) {
            true => Err(StoreError(
                "give the store's password in the URL's `password` option, or in PGPASSWORD"
                    .to_owned(),
            )),
            false => Ok(url),
        }
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)?;
        for (index, (name, value)) in self.options.iter().enumerate() {
            let [name, value] = [name, value].map(|text| utf8_percent_encode(text, ESCAPED));
            write!(f, "{}{name}={value}", if index == 0 { '?' } else { '&' })?;
        }
        Ok(())
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use crate::store::Location;

    #[test]
    fn a_password_is_never_printed() {
        for (text, shown) in [
            ("postgres://acs:hunter2@db:5432/acs", Some("postgres://acs@db:5432/acs")),
            ("postgresql://:hunter2@a,b/acs", Some("postgresql://a,b/acs")),
            ("postgres://db?p%61ssword=hunter2&user=a%20b", Some("postgres://db?user=a%20b")),
            ("postgres://acs:p@hunter2@db/acs", None),
            ("postgres://acs:p/hunter2@db/acs", None),
            ("postgres://db/acs?password=p@hunter2", None),
            ("postgres://db/acs?password=p&hunter2", None),
            ("postgres://db/acs?Password=hunter2", None),
            ("postgres:/acs:hunter2@db/acs", None),
            ("postgress://acs:hunter2@db/acs", None),
            ("host=db password=hunter2", None),
        ] {
            let parsed = text.parse::<Location>();
            assert!(!format!("{parsed:?}").contains("hunter2"), "{text}");
            assert_eq!(parsed.ok().map(|it| it.to_string()).as_deref(), shown, "{text}");
        }
    }

    #[test]
    fn a_root_certificate_is_found_from_any_folder() {
        let location: Location = "postgres://db/acs?sslrootcert=ca.pem".parse().unwrap();
        let shown = location.starting_at("/my home".as_ref()).to_string();
        assert_eq!(shown, "postgres://db/acs?sslrootcert=/my%20home/ca.pem");
    }
}
