//! libFuzzer on the target that `$ACS_FUZZ_TARGET` names. Without one, it lists them.
//!
//! `libfuzzer-sys` aborts from the panic hook, so a panic that the product would contain is a find.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, process};

use acs_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("ACS_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        process::exit(2)
    })
});

fn prepare() {
    let target = *TARGET;
    if let Some(folder) = env::var_os("ACS_FUZZ_FOLDER") {
        target.prepare(Path::new(&folder)).expect("the seeds can be written");
    }
}

libfuzzer_sys::fuzz_target!(init: prepare(), |input: &[u8]| (TARGET.check)(input));
