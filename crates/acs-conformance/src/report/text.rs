//! The report for a terminal. What needs attention comes last, where it stays in sight.

use std::fmt;

use super::{Finding, Report, Status};

const SECTIONS: [(Status, &str); 4] = [
    (Status::Passed, "passed"),
    (Status::NotTested, "not tested"),
    (Status::Warning, "warned"),
    (Status::Failed, "failed"),
];

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profiles: Vec<_> = self.profiles.iter().map(ToString::to_string).collect();
        writeln!(f, "Profiles accepted: {}", profiles.join(", "))?;
        for (status, heading) in SECTIONS {
            if self.count(status) > 0 {
                writeln!(f, "\n{}", heading.to_uppercase())?;
            }
            for finding in self.findings.iter().filter(|finding| finding.status == status) {
                writeln!(f, "{finding}")?;
            }
        }
        let counts = SECTIONS.map(|(status, word)| format!("{} {word}", self.count(status)));
        writeln!(f, "\n{}", counts.join(", "))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "  {}: {}", self.check.name, self.check)?;
        if let Some(detail) = &self.detail {
            write!(f, "\n    {detail}")?;
        }
        self.exchange.iter().try_for_each(|exchange| write!(f, "\n{exchange}"))
    }
}
