//! What `acs-trace` emits, held against the standard's mappings, OCSF's schema and an OTLP receiver.

mod cases;
pub mod ocsf;
pub mod otlp;
mod receiver;
mod spans;

use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use acs_trace::{Mapping, Sink, Tracer};
use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use self::cases::Cases;
use crate::{places, programs};

/// Sends every case to `sink`, content included.
fn emit(cases: &Cases, sink: impl Sink + 'static) -> Result<()> {
    let mut mapping = Mapping::default();
    mapping.content = true;
    let tracer = Tracer::start(mapping, [Box::new(sink) as Box<dyn Sink>])?;
    cases.records.iter().for_each(|(record, _)| tracer.record(Arc::new(record.clone())));
    cases.failures.iter().for_each(|failure| tracer.failure(failure.clone()));
    for status in tracer.close(Duration::from_secs(60)) {
        ensure!(status.dropped + status.pending == 0, "{status:?}");
    }
    Ok(())
}

/// Runs one of this folder's scripts, with the packages that it needs.
fn python(script: &str) -> Result<Command> {
    let xtask = places::root().join("xtask");
    let requirements = format!("--requirement={}", xtask.join("requirements.txt").display());
    let mut command =
        Command::new(programs::python("python", &[&requirements])?.join("bin/python"));
    command.arg(xtask.join("src/interop/trace").join(script));
    Ok(command)
}

/// The sections of one of the standard's mapping files.
fn mapping(format: &str) -> Result<Value> {
    let path = places::shared(&format!("acs-standard/schemas/trace/{format}-mapping.json"))?;
    Ok(places::read_json(&path)?["properties"].take())
}

/// The strings of a list in a mapping file, which may be absent.
fn names(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn same(found: &Value, expected: impl serde::Serialize, what: &str) -> Result<()> {
    let expected = serde_json::to_value(expected)?;
    ensure!(*found == expected, "{what} is {found}, not {expected}");
    Ok(())
}

/// Shows that `check` can fail: it must object to the loss of each member, from the first output
/// that has it.
fn notices_loss(
    outputs: &[Value],
    pointers: &[&str],
    check: impl Fn(&[Value]) -> Result<()>,
) -> Result<()> {
    for pointer in pointers {
        let (mut damaged, (parent, name)) =
            (outputs.to_vec(), pointer.rsplit_once('/').context("not a pointer")?);
        damaged
            .iter_mut()
            .filter(|output| output.pointer(pointer).is_some_and(|member| !member.is_null()))
            .find_map(|output| output.pointer_mut(parent)?.as_object_mut()?.remove(name))
            .with_context(|| format!("nothing has {pointer}"))?;
        ensure!(check(&damaged).is_err(), "the loss of {pointer} went unnoticed");
    }
    Ok(())
}
