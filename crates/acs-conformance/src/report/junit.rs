//! The report for a CI server.

use std::io;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Finding, Report, Status};

impl Report {
    /// Writes JUnit XML. That has no warnings, so one is a success with its cause as the output.
    pub fn write_junit(&self, out: impl io::Write) -> io::Result<()> {
        let mut suite = TestSuite::new("acs conformance");
        suite.add_test_cases(self.findings.iter().map(case));
        let mut report = quick_junit::Report::new("acs conformance");
        report.add_test_suite(suite);
        report.serialize(out).map_err(io::Error::other)
    }
}

fn case(finding: &Finding) -> TestCase {
    let mut status = match finding.status {
        Status::Passed | Status::Warning => TestCaseStatus::success(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::NotTested => TestCaseStatus::skipped(),
    };
    status.set_message(finding.detail.as_deref().unwrap_or_default());
    status.set_description(finding.to_string());
    let mut case = TestCase::new(finding.check.name, status);
    case.set_classname(finding.check.profile.to_string());
    if finding.status == Status::Warning {
        case.set_system_out(format!("warning:{finding}"));
    }
    case
}
