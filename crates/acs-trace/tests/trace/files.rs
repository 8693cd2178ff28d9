use std::path::Path;
use std::{fs, thread};

use acs_trace::ocsf::{Files, Rotation};
use acs_trace::{Mapping, Sink as _};

use crate::{call, parse, request_id};

fn write(folder: &Path, rotation: Rotation, numbers: std::ops::Range<u32>) {
    let mut files = Files::new(folder, rotation);
    numbers.for_each(|number| files.send(&[Mapping::default().record(&call(number))]).unwrap());
}

#[test]
fn only_the_newest_files_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), Rotation { file_bytes: 1, full_files: 2 }, 0..5);
    for (name, number) in [("ocsf.jsonl", 4), ("ocsf.1.jsonl", 3), ("ocsf.2.jsonl", 2)] {
        let events = parse(&fs::read(folder.path().join(name)).unwrap());
        assert_eq!(events[0]["process"]["uid"], request_id(number).as_str());
    }
    assert!(!folder.path().join("ocsf.3.jsonl").exists());
}

#[test]
fn writers_that_share_a_folder_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let rotation = Rotation { file_bytes: 10_000, full_files: 50 };
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| write(folder.path(), rotation, 0..50));
        }
    });
    let files = fs::read_dir(&folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    assert_eq!(files.map(|lines| parse(&lines).len()).sum::<usize>(), 200);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read() {
    use std::os::unix::fs::PermissionsExt as _;

    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join("trace");
    write(&folder, Rotation::default(), 0..1);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&folder), mode(&folder.join("ocsf.jsonl"))), (0o700, 0o600));
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = Files::new(file.path(), Rotation::default()).checked().send(&[]).unwrap_err();
    assert!(error.to_string().contains(file.path().to_str().unwrap()));
}

#[test]
fn half_a_line_from_a_crash_spoils_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ocsf.jsonl");
    fs::write(&path, "{\"time\":").unwrap();
    write(folder.path(), Rotation::default(), 0..2);
    let text = fs::read_to_string(path).unwrap();
    assert_eq!(parse(text.strip_prefix("{\"time\":\n").unwrap().as_bytes()).len(), 2);
}

#[test]
fn a_lock_that_is_never_released_fails_a_batch_but_not_a_caller_that_cannot_wait() {
    let folder = tempfile::tempdir().unwrap();
    let lock = fs::File::create(folder.path().join("ocsf.lock")).unwrap();
    lock.lock().unwrap();
    let mut files = Files::new(folder.path(), Rotation::default()).checked();
    files.send_now(&[Mapping::default().record(&call(1))]).unwrap();
    assert_eq!(parse(&fs::read(folder.path().join("ocsf.jsonl")).unwrap()).len(), 1);
    let error = files.send(&[]).unwrap_err();
    assert!(error.to_string().contains("holds the lock"), "{error}");
}
