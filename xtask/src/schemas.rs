//! `schemas/`, generated from the wire types.

use std::collections::BTreeMap;
use std::fs;

use acs_core::schema::{of, of_hook};
use acs_core::wire::{
    AgbomChanged, AgbomSnapshot, ClientHello, Component, HookKind, Method, Modifications, Ping,
    Request, Response, ServerHello,
};
use anyhow::{Result, ensure};
use serde_json::Value;

use crate::places;

/// Every schema, by its path within `schemas/`.
pub fn all() -> BTreeMap<String, Value> {
    let messages = [
        ("request", of::<Request>()),
        ("response", of::<Response>()),
        ("client-hello", of::<ClientHello>()),
        ("server-hello", of::<ServerHello>()),
        ("modifications", of::<Modifications>()),
        ("chain-entry", of::<acs_core::chain::Entry>()),
        ("system/ping", of::<Ping>()),
        ("agbom/component", of::<Component>()),
        ("agbom/snapshot", of::<AgbomSnapshot>()),
        ("agbom/changed", of::<AgbomChanged>()),
    ];
    let hooks =
        HookKind::ALL.iter().map(|&kind| (format!("{}.json", Method::Hook(kind)), of_hook(kind)));
    messages
        .into_iter()
        .map(|(name, schema)| (format!("{name}.json"), schema))
        .chain(hooks)
        .collect()
}

pub fn run(check: bool) -> Result<()> {
    let folder = places::root().join("schemas");
    let mut schemas = all();
    // These two are our own, and have no official counterpart.
    schemas.insert("system/x_await.json".to_owned(), of::<acs_core::wire::Await>());
    schemas.insert("operator-api.openapi.json".to_owned(), acs_guardian::operator::openapi());
    if check {
        let advice = "is out of date; run `cargo xtask schemas`";
        ensure!(places::files(&folder, ".json")?.len() == schemas.len(), "schemas/ {advice}");
        for (name, schema) in schemas {
            ensure!(places::read_json(&folder.join(&name))? == schema, "schemas/{name} {advice}");
        }
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    for (name, mut schema) in schemas {
        let path = folder.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        schema.sort_all_objects();
        fs::write(path, format!("{schema:#}\n"))?;
    }
    Ok(())
}
