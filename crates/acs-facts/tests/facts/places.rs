//! Unusual and incomplete workspaces.

use acs_core::facts::Place::{self, *};
use acs_core::facts::Workspace;

use crate::{analyse_in, check_all, places};

/// The agent works in the project's root. An empty path is one that the client did not send.
#[track_caller]
fn assert_places([home, project, temp_dir]: [&str; 3], rows: &[(&str, Place)]) {
    let given = |path: &str| (!path.is_empty()).then(|| path.to_owned());
    let workspace = Workspace {
        home: given(home),
        project_root: given(project),
        cwd: given(project),
        temp_dir: given(temp_dir),
        ..Workspace::default()
    };
    check_all(rows, |(target, place)| {
        let found = places(&analyse_in(&format!("rm -r {target}"), &workspace));
        (found != [*place]).then(|| format!("{target}: {found:?}"))
    });
}

#[test]
#[rustfmt::skip]
fn nothing_is_known() {
    assert_places(["", "", ""], &[
        ("~", Home), ("$HOME/a", Home), ("~/../../tmp/a", Home), ("/home/bob", Home),
        ("out", Unresolved), ("$TMPDIR/a", Unresolved), ("${TMPDIR:-/tmp}/a", Temporary),
        ("$(mktemp -d)", Temporary), ("/", System),
    ]);
}

#[test]
fn the_project_is_never_the_home_or_above_it() {
    assert_places(["/data/ada", "/data/ada/", ""], &[("mail", Home), (".", Home)]);
    assert_places(["/data/ada", "/data", ""], &[("ada", Home), ("other", Outside)]);
    assert_places(["", "/", ""], &[("etc", System), ("srv", Outside)]);
    assert_places(["", "/Users/ada", ""], &[("mail", Home)]);
}

#[test]
#[rustfmt::skip]
fn a_project_in_a_temporary_folder() {
    assert_places(["/home/ada", "/tmp/ci/shop", ""], &[
        ("out", Project), (".", ProjectRoot), ("..", Outside), ("/tmp/c*", Outside),
        ("../*", ProjectRoot), ("/private/tmp/ci", Outside), ("../other", Temporary),
        ("/tmp/*.log", Temporary), ("$(mktemp -d /tmp/XXXX)", Temporary),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_home_in_a_temporary_folder() {
    assert_places(["/tmp/ci/home", "/tmp/ci/home/shop", "/tmp"], &[
        ("~", Home), ("~/mail", Home), ("/tmp/ci", Home), ("/tmp/*/home/mail", Home),
        ("out", Project), ("/tmp/ci/other", Temporary),
    ]);
}

#[test]
fn the_temporary_folder_is_believed_only_within_reason() {
    assert_places(
        ["/home/ada", "/srv/shop", "/home/ada/tmp/"],
        &[("$TMPDIR/a", Temporary), ("$TMPDIR", Home)],
    );
    assert_places(["/home/ada", "/srv/shop", "/home/ada"], &[("~/a", Home)]);
    assert_places(["/home/ada", "/srv/shop", "/usr"], &[("/usr/bin", System)]);
    for (temp_dir, place) in [("/scratch/ada/mail", Home), ("/scratch/ada/tmp", Temporary)] {
        assert_places(["/scratch/ada", "/work/shop", temp_dir], &[("$TMPDIR/data", place)]);
    }
    for (temp_dir, place) in [
        ("/srv", Outside),
        ("/home/ada/mail", Home),
        ("/var/lib/postgresql", System),
        ("/mnt/templates", Outside),
        ("/srv/ci/_temp", Temporary),
        ("/private/var/folders/zz/a1/T/", Temporary),
        ("/run/user/1000", Temporary),
    ] {
        let rows = [("$TMPDIR/data", place), ("${TMPDIR:-/tmp}/data", place)];
        assert_places(["/home/ada", "/work/shop", temp_dir], &rows);
    }
}

#[test]
fn odd_characters_in_the_workspace_are_not_syntax() {
    assert_places(
        ["/home/ada", "/home/ada/[old] shöp", ""],
        &[("out", Project), ("\"$PWD\"", ProjectRoot)],
    );
}
