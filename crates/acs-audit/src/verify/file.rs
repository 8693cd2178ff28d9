//! Reading an export.

use std::io::{BufRead, Read as _};
use std::sync::Arc;

use acs_core::json;
use acs_core::signing::Verifier;
use base64::Engine as _;

use super::{Expectations, Pass, Report};
use crate::format::{Header, OtherLine, RecordLine, Tally};
use crate::storage::{Entry, Leaf};
use crate::{Error, FORMAT_VERSION, Filter, Progress};

/// Far above a record of the largest message that a Guardian takes by default.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Verifies an export, recomputing every hash in it.
pub fn verify_export(
    export: impl BufRead,
    expected: &Expectations,
    progress: Progress<'_>,
) -> Result<Report, Error> {
    let mut lines = Lines { source: export, text: Vec::new(), number: 0 };
    let header = read_header(&mut lines)?;
    let keys = expected
        .key_from_export
        .map_or_else(|| Ok(expected.keys.clone()), |read| own_key(&header, read))?;
    let (mut pass, mut tally) =
        (Pass::new(expected, &keys, &header.filter, progress)?, Tally::new(&header));

    let checkpoint = loop {
        let next_record = pass.tree.next();
        let Some(text) = lines.next()? else {
            return Err(Error::at(next_record, "the export ends here, without its checkpoint"));
        };
        if let Ok(RecordLine { index, hash, record, request_digest, salt, request }) =
            serde_json::from_slice(text)
        {
            let leaf = Leaf { index, hash, request_digest, salt: salt.map(|salt| salt.0) };
            pass.record(&Entry {
                leaf,
                record: record.get(),
                request: request.map(|request| request.get()),
            })?;
            tally.add(index, request.is_some());
            continue;
        }
        match serde_json::from_slice(text) {
            Ok(OtherLine::Gap(gap)) if header.filter != Filter::default() => {
                pass.tree.skip(&gap)?
            }
            Ok(OtherLine::Gap(_)) => {
                return Err(Error::at(
                    next_record,
                    "it is left out of an export that claims to be whole",
                ));
            }
            Ok(OtherLine::Checkpoint(checkpoint)) => break checkpoint,
            Ok(OtherLine::Manifest(_)) | Err(_) => {
                return Err(Error::at(
                    next_record,
                    format!("line {} is not a record or a checkpoint", lines.number),
                ));
            }
        }
    };
    let mut report = pass.finish(&checkpoint)?;
    report.key_is_from_export = expected.key_from_export.is_some();

    let Some(Ok(OtherLine::Manifest(manifest))) = lines.next()?.map(serde_json::from_slice) else {
        return Err(Error::broken("the manifest does not follow the checkpoint"));
    };
    manifest.verify(&checkpoint, &keys)?;
    if manifest.manifest != tally.finish(&checkpoint) {
        return Err(Error::broken(
            "the export is not as it was signed: a record or a request was taken out or put in, or its header changed",
        ));
    }
    match lines.next()? {
        Some(_) => Err(Error::broken(format!(
            "line {} comes after the manifest, and nothing covers it",
            lines.number
        ))),
        None => Ok(report),
    }
}

fn read_header(lines: &mut Lines<impl BufRead>) -> Result<Header, Error> {
    let first = lines.next()?.and_then(|text| json::parse(text, json::DEFAULT_MAX_DEPTH).ok());
    let version = first.as_ref().and_then(|first| first.get("acs_audit_export")?.as_u64());
    if let Some(newer) = version.filter(|version| *version > u64::from(FORMAT_VERSION)) {
        return Err(Error::Uncheckable(format!(
            "the export's format is version {newer}, and this verifier reads up to {FORMAT_VERSION}"
        )));
    }
    let fault =
        "this does not begin as an export does: its first line is not a header in UTF-8 JSON";
    first.and_then(|first| serde_json::from_value(first).ok()).ok_or_else(|| Error::broken(fault))
}

fn own_key(header: &Header, read: super::KeyReader) -> Result<Vec<Arc<dyn Verifier>>, Error> {
    let signer = header.signer.as_ref().ok_or_else(|| {
        Error::Uncheckable(
            "the export is signed with a shared secret, which is needed to verify it".to_owned(),
        )
    })?;
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(&signer.public_key)
        .map_err(|_| Error::broken("the header's key is not base64"))?;
    Ok(vec![read(signer, &bytes).map_err(Error::Uncheckable)?])
}

struct Lines<R> {
    source: R,
    text: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not blank.
    fn next(&mut self) -> Result<Option<&[u8]>, Error> {
        loop {
            self.text.clear();
            self.number += 1;
            if self.source.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.text)? == 0 {
                return Ok(None);
            }
            if !self.text.trim_ascii().is_empty() {
                return Ok(Some(
                    self.text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.text),
                ));
            }
        }
    }
}
