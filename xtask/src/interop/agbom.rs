//! Exported inventories pass their formats' own validators, and each validator refuses a broken one.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use acs_core::wire::{AgbomSnapshot, ComponentType, Payload};
use acs_inspect::{Export, Inventory};
use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use super::official::{Official, validate};
use crate::{places, programs};

const PACKAGES: &[&str] = &[
    "check-jsonschema==0.40.0",
    "cyclonedx-python-lib[json-validation]==11.14.0",
    "jsonschema==4.26.0",
    "pyshacl==0.40.2",
];

pub fn check() -> Result<String> {
    let fixture = |name: &str| -> Result<_> {
        let path = places::root().join("crates/acs-inspect/tests/inspect").join(name);
        Ok(Inventory::from_json(&places::read_json(&path)?)?)
    };
    let inventories =
        [fixture("every-type.json")?, fixture("awkward.json")?, Inventory::builder("").build()?];
    for kind in ComponentType::ALL {
        ensure!(inventories[0].components().any(|it| it.kind == kind), "no {kind} is exported");
    }
    payloads(&inventories)?;

    let (mut cyclonedx, mut spdx, mut swid) = (Vec::new(), Vec::new(), Vec::new());
    for inventory in &inventories {
        let export =
            Export::new(inventory, "2027-01-02T12:00:00.5Z".parse()?).framework("Loom", None);
        cyclonedx.push(export.cyclonedx()?);
        spdx.push(export.spdx());
        swid.extend(export.swid()?.into_iter().map(|tag| tag.xml));
    }

    let python = programs::python("agbom-validators", PACKAGES)?;
    let schemas = places::shared("format-schemas")?;
    cyclonedx_strict(&python)?.check(&cyclonedx, [r#""bom-ref""#, r#""bomRef""#])?;
    spdx_schema(&python, &schemas).check(&spdx, [r#""spdxId":"urn:uuid:"#, r#""spdxId":""#])?;
    let graphs =
        spdx.iter().map(|text| with_context(text, &schemas)).collect::<Result<Vec<_>>>()?;
    spdx_shacl(&python, &schemas).check(&graphs, [r#""to":["urn:"#, r#""to":["urn:gone:"#])?;
    swid_schema(&schemas)?.check(&swid, ["<Meta ", r#"<Meta xml:lang="a b" "#])?;
    Ok(format!(
        "{} inventories pass CycloneDX strict, SPDX's schema and SHACL, and as {} tags the SWID \
         schema; each validator refuses a broken document",
        inventories.len(),
        swid.len()
    ))
}

fn payloads(inventories: &[Inventory]) -> Result<()> {
    let official = Official::load()?;
    let snapshots = official.validator("hooks/agbom-snapshot.json")?;
    let changes = official.validator("hooks/agbom-changed.json")?;
    for inventory in inventories {
        let snapshot = AgbomSnapshot { agbom: inventory.to_agbom(None), trigger: None };
        validate(&snapshots, &snapshot.to_json())?;
        let bare = Inventory::builder(inventory.agent().clone()).build()?;
        for (from, to) in [(inventory, &bare), (&bare, inventory), (&inventories[0], inventory)] {
            from.change_to(to).map(|change| validate(&changes, &change.to_json())).transpose()?;
        }
    }
    Ok(())
}

/// A program that judges the file named by its last argument.
struct Validator {
    name: &'static str,
    command: Box<dyn Fn() -> Command>,
    /// What it says of an invalid document, and not when it merely fails to run.
    complaint: &'static str,
}

impl Validator {
    /// All `documents` must pass, and the first must not once `sound` is replaced with `broken`.
    fn check(&self, documents: &[String], [sound, broken]: [&str; 2]) -> Result<()> {
        for document in documents {
            let (passed, report) = self.run(document)?;
            ensure!(passed, "{}: {report}\nin {document}", self.name);
        }
        let (passed, report) = self.run(&documents[0].replacen(sound, broken, 1))?;
        ensure!(
            !passed && report.contains(self.complaint),
            "{} does not refuse {broken}: {report}",
            self.name
        );
        Ok(())
    }

    fn run(&self, document: &str) -> Result<(bool, String)> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, document)?;
        let output = (self.command)().arg(file.path()).output().context(self.name)?;
        let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok((output.status.success(), report))
    }
}

/// The strict schema and the format checkers of CycloneDX's own Python library.
fn cyclonedx_strict(python: &Path) -> Result<Validator> {
    let schema = places::files(&python.join("lib"), "bom-1.6.SNAPSHOT.schema.json")?.remove(0);
    Ok(json_schema("CycloneDX strict", python, schema))
}

fn spdx_schema(python: &Path, schemas: &Path) -> Validator {
    json_schema("SPDX's schema", python, schemas.join("spdx-3.0.1/schema.json"))
}

fn json_schema(name: &'static str, python: &Path, schema: PathBuf) -> Validator {
    let program = python.join("bin/check-jsonschema");
    let command = move || {
        let mut command = Command::new(&program);
        // With this base, the schemas that it refers to are read from beside it, and not fetched.
        command.arg("--base-uri").arg(format!("file://{}", schema.display()));
        command.args(["--default-filetype", "json", "--schemafile"]).arg(&schema);
        command
    };
    Validator { name, command: Box::new(command), complaint: "Schema validation errors" }
}

fn spdx_shacl(python: &Path, schemas: &Path) -> Validator {
    let (program, model) = (python.join("bin/pyshacl"), schemas.join("spdx-3.0.1/spdx-model.ttl"));
    let command = move || {
        let mut command = Command::new(&program);
        command.arg("--shacl").arg(&model).arg("--ont-graph").arg(&model);
        command.args(["--data-file-format", "json-ld"]);
        command
    };
    Validator {
        name: "SPDX's SHACL",
        command: Box::new(command),
        complaint: "Constraint Violation",
    }
}

fn swid_schema(schemas: &Path) -> Result<Validator> {
    let (program, folder) = (programs::xmllint()?, schemas.join("swid"));
    let command = move || {
        let mut command = Command::new(&program);
        command.env("XML_CATALOG_FILES", folder.join("catalog.xml"));
        command.args(["--nonet", "--noout", "--schema"]);
        command.arg(folder.join("swid-schema-fixed-20160908.xsd"));
        command
    };
    Ok(Validator { name: "SWID's schema", command: Box::new(command), complaint: "validity error" })
}

/// An SPDX document with its JSON-LD context written out, so that reading it needs no network.
fn with_context(document: &str, schemas: &Path) -> Result<String> {
    let mut document: Value = serde_json::from_str(document)?;
    document["@context"] =
        places::read_json(&schemas.join("spdx-3.0.1/spdx-context.jsonld"))?["@context"].take();
    Ok(document.to_string())
}
