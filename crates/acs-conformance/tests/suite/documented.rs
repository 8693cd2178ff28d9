//! The manual's tables are held to the checks, and to the tests that they name.

use std::fs;
use std::path::Path;

use acs_conformance::checks;
use walkdir::WalkDir;

fn tables() -> String {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/conformance.md");
    let page = fs::read_to_string(page).unwrap();
    page.split_once("## Rules and their tests").unwrap().1.to_owned()
}

/// Only a test's name is a sentence.
fn tests_named(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2).filter(|span| span.matches('_').count() > 2)
}

#[test]
fn each_check_has_its_row_and_no_row_is_left_over() {
    let tables = tables();
    let rows: Vec<_> = tables.lines().filter(|line| line.starts_with("| `")).collect();
    assert_eq!(rows.len(), checks().count());
    for (row, check) in rows.into_iter().zip(checks()) {
        let start =
            format!("| `{}` | {} | {} | {} |", check.name, check.level, check.section, check.rule);
        let Some(rest) = row.strip_prefix(&start) else { panic!("expected {start}\nfound {row}") };
        let is_covered = tests_named(rest).next().is_some();
        assert_eq!(is_covered, !check.shows_on_the_wire(), "{row}");
    }
}

#[test]
fn each_test_that_is_named_exists() {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    let sources: String = (files.into_iter().map(Result::unwrap))
        .filter(|file| file.path().extension().is_some_and(|it| it == "rs"))
        .map(|file| fs::read_to_string(file.path()).unwrap())
        .collect();
    let tables = tables();
    assert!(tests_named(&tables).next().is_some());
    for name in tests_named(&tables) {
        assert!(sources.contains(&format!("fn {name}(")), "there is no test {name}");
    }
}
