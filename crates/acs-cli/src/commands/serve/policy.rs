//! Putting changes to the policy in force, once they are whole.

use std::thread;
use std::time::Duration;

use acs_guardian::Guardian;
use acs_policy::Policy;
use anyhow::{Error, Result, bail, ensure};

use super::faults::Faults;
use super::spare::Spare;
use super::stamp::Stamp;
use crate::commands::policy::Source;

const CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// For how many checks the files must stay as they are, so that an edit of several is taken whole.
const CHECKS_AFTER_EDIT: u32 = 2;
/// A file that has gone is often on its way back, and its rules must hold until then.
const CHECKS_AFTER_REMOVAL: u32 = 12;
/// A failure may not be the files' fault, so they are tried again this often.
const CHECKS_BETWEEN_RETRIES: u32 = 40;

/// Keeps the Guardian's policy as its files are, or else the last good one.
pub(super) fn follow(mut watch: Watch, guardian: &Guardian, mut faults: Faults) -> ! {
    loop {
        thread::sleep(CHECK_INTERVAL);
        match watch.check(|policy| Ok(guardian.replace_policy(policy)?)) {
            None => {}
            Some(Ok(())) => faults.clear(guardian),
            Some(Err(cause)) => faults.report(guardian, &cause),
        }
    }
}

/// What is known of a policy's files. It counts checks and reads no clock.
pub(super) struct Watch {
    source: Source,
    spare: Option<Spare>,
    in_force: Stamp,
    seen: Stamp,
    /// How many checks have found the files as `seen`, while those are not in force.
    quiet_checks: Option<u32>,
}

impl Watch {
    /// Each policy that loads is copied to `spare`.
    pub(super) fn new(source: Source, spare: Option<Spare>) -> Self {
        let stamp = Stamp::of(&source);
        Self { source, spare, in_force: stamp.clone(), seen: stamp, quiet_checks: None }
    }

    /// The policy to start on.
    pub(super) fn first(&self) -> Result<Policy> {
        self.source.load().inspect(|_| self.keep_copy())
    }

    /// The same, or else the last good one, with the present one's fault.
    pub(super) fn first_or_last_good(&mut self) -> Result<(Policy, Option<Error>)> {
        let fault = match self.first() {
            Ok(policy) => return Ok((policy, None)),
            Err(fault) => fault,
        };
        self.quiet_checks = Some(0);
        match self.spare.as_ref().map(|spare| spare.load(&self.source)) {
            Some(Ok(policy)) => Ok((policy, Some(fault))),
            _ => Err(fault),
        }
    }

    fn keep_copy(&self) {
        self.spare.iter().for_each(|spare| spare.keep(&self.source, &self.seen));
    }

    /// Looks at the files once, and says what came of it if it was time to load them.
    fn check(&mut self, put_in_force: impl FnOnce(Policy) -> Result<()>) -> Option<Result<()>> {
        if self.has_changed() {
            return None;
        }
        let quiet = self.quiet_checks.as_mut()?;
        *quiet = quiet.wrapping_add(1);
        let wait = match self.seen.lacks_file_of(&self.in_force) {
            true => CHECKS_AFTER_REMOVAL,
            false => CHECKS_AFTER_EDIT,
        };
        if *quiet % CHECKS_BETWEEN_RETRIES != wait {
            return None;
        }
        let loaded = self.load();
        // What was read during a change may be half of each version.
        if self.has_changed() {
            return None;
        }
        Some(loaded.and_then(put_in_force).inspect(|()| {
            self.in_force = self.seen.clone();
            self.quiet_checks = None;
            self.keep_copy();
        }))
    }

    fn has_changed(&mut self) -> bool {
        let before = std::mem::replace(&mut self.seen, Stamp::of(&self.source));
        let has_changed = before != self.seen;
        if has_changed {
            self.quiet_checks = Some(0);
        }
        has_changed
    }

    fn load(&self) -> Result<Policy> {
        // A save can stall for any length of time between emptying a file and filling it.
        if let Some(path) = self.seen.emptied_since(&self.in_force) {
            bail!(
                "{} is empty, as if half saved; if that is meant, put a comment in it",
                path.display()
            );
        }
        let policy = self.source.load()?;
        ensure!(
            !policy.is_empty(),
            "it has no rules and would allow everything; if that is meant, restart the Guardian"
        );
        Ok(policy)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use tempfile::TempDir;

    use super::*;
    use crate::commands::policy::Choice;
    use crate::config::Config;
    use crate::home::Home;

    struct Site(Home, Watch, #[expect(dead_code, reason = "dropping it deletes the home")] TempDir);

    impl Site {
        /// A home without the pack, whose one rule is `old`.
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let home = Home::open(Some(folder.path().to_owned())).unwrap();
            fs::write(home.join("policy/a.rego"), rule("old")).unwrap();
            let choice = Choice { no_pack: true, ..Choice::default() };
            let source = Source::new(&home, &Config::default(), choice, None).unwrap();
            let watch = Watch::new(source, None);
            Self(home, watch, folder)
        }

        fn write(&self, name: &str, text: &str) {
            fs::write(self.0.join(name), text).unwrap();
        }

        /// What so many checks bring: the rules of each policy put in force, and each fault.
        fn after(&mut self, checks: u32) -> Vec<String> {
            let mut events = Vec::new();
            for _ in 0..checks {
                let outcome = self.1.check(|policy| {
                    events.push(policy.rules().unwrap().join(" "));
                    Ok(())
                });
                events.extend(outcome.and_then(Result::err).map(|fault| format!("{fault:#}")));
            }
            events
        }
    }

    fn rule(id: &str) -> String {
        format!("package acs\ndeny contains \"{id}\"")
    }

    #[test]
    fn an_edit_of_several_files_is_taken_whole_and_once() {
        let mut site = Site::new();
        site.write("policy/notes.log", "not part of the policy");
        assert!(site.after(100).is_empty());
        site.write("policy/a.rego", &rule("first"));
        assert!(site.after(CHECKS_AFTER_EDIT).is_empty());
        site.write("policy/b.rego", &rule("second"));
        assert_eq!(site.after(100), ["first second"]);
    }

    #[test]
    fn a_file_that_is_moved_away_to_be_saved_never_goes_missing() {
        let mut site = Site::new();
        site.write("policy/b.rego", &rule("kept"));
        assert_eq!(site.after(100), ["old kept"]);
        fs::rename(site.0.join("policy/b.rego"), site.0.join("policy/b.rego~")).unwrap();
        assert!(site.after(CHECKS_AFTER_REMOVAL).is_empty());
        site.write("policy/b.rego", &rule("saved"));
        assert_eq!(site.after(100), ["old saved"]);
        fs::remove_file(site.0.join("policy/b.rego")).unwrap();
        assert_eq!(site.after(100), ["old"]);
    }

    #[test]
    fn emptiness_never_comes_into_force() {
        let mut site = Site::new();
        site.write("acs.toml", "");
        let faults = site.after(100);
        assert!(faults.len() > 1 && faults.iter().all(|it| it.contains("acs.toml is empty")));
        site.write("acs.toml", "# Nothing is set.");
        assert_eq!(site.after(100), ["old"]);
        fs::remove_file(site.0.join("policy/a.rego")).unwrap();
        assert!(site.after(20)[0].contains("would allow everything"));
    }

    #[test]
    fn taking_a_broken_file_away_mends_the_policy() {
        let mut site = Site::new();
        site.write("policy/b.rego", "package acs\ndeny contains");
        assert!(site.after(20)[0].contains("b.rego:2"));
        fs::remove_file(site.0.join("policy/b.rego")).unwrap();
        assert_eq!(site.after(100), ["old"]);
    }

    #[test]
    fn a_mounted_config_map_is_followed_through_its_links() {
        let mut site = Site::new();
        let folder = site.0.policy();
        symlink("..data/b.rego", folder.join("b.rego")).unwrap();
        for version in ["v1", "v2"] {
            fs::create_dir(folder.join(format!("..{version}"))).unwrap();
            site.write(&format!("policy/..{version}/b.rego"), &rule(version));
            symlink(format!("..{version}"), folder.join("..next")).unwrap();
            fs::rename(folder.join("..next"), folder.join("..data")).unwrap();
            assert_eq!(site.after(100), [format!("old {version}")]);
        }
    }
}
