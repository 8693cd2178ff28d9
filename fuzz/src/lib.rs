//! Fuzz targets for what acs parses itself. Each panics when its invariant does not hold.
//!
//! The commands in their inputs are only ever analysed, never run.

mod samples;
mod stage;
mod targets;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use acs_core::wire::Hash;

pub use self::targets::TARGETS;

/// One thing to fuzz.
pub struct Target {
    pub name: &'static str,
    /// Takes one input.
    pub check: fn(&[u8]),
    seeds: fn() -> Vec<Vec<u8>>,
    /// The part of the repository whose quoted words make its dictionary.
    vocabulary: &'static str,
}

impl Target {
    /// Adds the seeds to `corpus/` in `folder`, and writes `dictionary` beside it.
    pub fn prepare(&self, folder: &Path) -> io::Result<()> {
        let corpus = folder.join("corpus");
        fs::create_dir_all(&corpus)?;
        for seed in (self.seeds)() {
            fs::write(corpus.join(Hash::of(&seed).to_string()), seed)?;
        }
        let literals = samples::literals(self.vocabulary);
        // Most members are named by a JSON Pointer.
        let words = literals.iter().flat_map(|literal| literal.split('/'));
        let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\\';
        let entries: BTreeSet<_> = words
            .filter(|word| (2..=40).contains(&word.len()) && word.bytes().all(is_plain))
            .map(|word| format!("\"{word}\"\n"))
            .collect();
        fs::write(folder.join("dictionary"), String::from_iter(entries))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_target_holds_on_its_seeds() {
        for target in &super::TARGETS {
            let seeds = (target.seeds)();
            assert!(!seeds.is_empty(), "{} has no seeds", target.name);
            println!("{}", target.name);
            seeds.iter().for_each(|seed| (target.check)(seed));
        }
    }
}
