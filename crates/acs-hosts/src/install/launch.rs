//! The command by which a host runs the hook.

use std::path::Path;

use serde_json::Value;

use super::Site;
use crate::Host;

/// Without these variables, the home is found from the user's account, which no repository can set.
const EACH_USERS_HOME: [&str; 5] = ["/usr/bin/env", "-u", "HOME", "-u", "ACS_HOME"];

/// How the hook is run.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The `acs` binary.
    pub program: String,
    /// Its home, unless that is each user's own.
    pub home: Option<String>,
    /// The Guardian's URL, unless the home says where that is.
    pub url: Option<String>,
}

impl Launch {
    /// What follows the program.
    pub fn arguments(&self, site: &Site) -> Vec<String> {
        let flags = [("--home", self.home.as_deref()), ("--url", self.url.as_deref())];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some([flag, value?])).flatten();
        let words = ["hook", site.host.name].into_iter().chain(flags);
        words.chain(["--pinned", "--scope", site.scope.name()]).map(str::to_owned).collect()
    }

    pub(super) fn words(&self, site: &Site) -> Vec<String> {
        let before = EACH_USERS_HOME.into_iter().filter(|_| self.home.is_none());
        before.chain([&*self.program]).map(str::to_owned).chain(self.arguments(site)).collect()
    }

    pub(super) fn in_handler(handler: &Value, host: &Host) -> Option<Self> {
        let command = handler.get("command").or_else(|| handler.get("bash"))?.as_str()?;
        Self::in_words(&shlex::split(command)?, host)
    }

    /// Also one that was written by hand, unless it does more than run the hook.
    pub(super) fn in_words(words: &[String], host: &Host) -> Option<Self> {
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let [program, "hook", name, flags @ ..] =
            words.strip_prefix(&EACH_USERS_HOME).unwrap_or(&words)
        else {
            return None;
        };
        let is_acs = Path::new(program).ends_with("acs") || flags.contains(&"--pinned");
        let value = |flag: &str| {
            let after = flags.iter().skip_while(|word| **word != flag).nth(1);
            after.map(|value| (*value).to_owned())
        };
        (is_acs && *name == host.name).then(|| Self {
            program: (*program).to_owned(),
            home: value("--home"),
            url: value("--url"),
        })
    }
}
