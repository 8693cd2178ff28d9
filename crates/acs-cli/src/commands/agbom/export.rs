//! `acs agbom export`.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use acs_guardian::store::Reader;
use acs_inspect::Export;
use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::{Which, inventory, write_json};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The session, by its id or the start of it
    #[arg(long, value_name = "ID")]
    session: String,
    /// The format. All but SWID go to standard output
    #[arg(long, value_enum)]
    format: Format,
    /// The folder for SWID tags, one file each [default: the current one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// List the SWID files as JSON Lines. The other formats are JSON anyway
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Cyclonedx,
    Spdx,
    Swid,
    /// The standard's own AgBOM document
    Canonical,
}

pub(super) fn run(store: &Reader, args: &Args) -> Result<ExitCode> {
    ensure!(args.out.is_none() || args.format == Format::Swid, "--out goes with --format swid");
    let kept = inventory(store, &args.session, Which::Latest)?;
    let params: Value = (kept.record.request.as_ref())
        .and_then(|request| serde_json::from_str(request.params.get()).ok())
        .unwrap_or_default();
    let metadata = |name| params.get("metadata")?.get(name)?.as_str();
    let mut export = Export::new(&kept.inventory, kept.record.recorded_at.instant());
    if let Some(platform) = metadata("platform") {
        export = export.framework(platform, metadata("platform_version"));
    }
    match args.format {
        Format::Cyclonedx => print(&export.cyclonedx()?)?,
        Format::Spdx => print(&export.spdx())?,
        Format::Canonical => print(&serde_json::to_string_pretty(&kept.inventory.to_agbom(None))?)?,
        Format::Swid => save(&export, args.out.as_deref().unwrap_or(Path::new(".")), args.json)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print(document: &str) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    write_json(&mut out, document.trim_end()).and_then(|()| out.flush())
}

fn save(export: &Export<'_>, folder: &Path, as_json: bool) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for tag in export.swid()? {
        let path = folder.join(tag.file_name);
        fs::write(&path, tag.xml).with_context(|| format!("cannot write {}", path.display()))?;
        let path = path.display().to_string();
        writeln!(
            io::stdout(),
            "{}",
            if as_json { json!({"file": path}).to_string() } else { path }
        )?;
    }
    Ok(())
}
