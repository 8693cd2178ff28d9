//! Writing an export.

use std::io::Write;
use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;

use crate::format::{Gap, Header, Tally};
use crate::merkle::cover;
use crate::signed::Manifest;
use crate::storage::{Entry, Storage};
use crate::{
    Checkpoint, Error, FORMAT_VERSION, Filter, Keys, Log, PROGRESS_INTERVAL, Progress, PublishedKey,
};

impl<S: Storage> Log<S> {
    /// Streams the records that `filter` selects to `out`, as JSON Lines that end in a new
    /// checkpoint and a manifest, and gives their number.
    ///
    /// Records that are left out appear only as hashes, so an export of one record is a proof of
    /// it. A filtered export can be held against those checkpoints that are given as `earlier`.
    pub fn export(
        &mut self,
        filter: &Filter,
        earlier: &[Checkpoint],
        keys: &Keys,
        out: &mut dyn Write,
        progress: Progress<'_>,
    ) -> Result<u64, Error> {
        let checkpoint = self.checkpoint(keys)?;
        let key = keys.current.as_ref();
        let signer = key.public_bytes().map(|bytes| PublishedKey {
            key_id: key.id().to_owned(),
            algorithm: key.algorithm(),
            public_key: BASE64.encode(bytes),
        });
        let header = Header { acs_audit_export: FORMAT_VERSION, filter: filter.clone(), signer };
        write_line(out, &header)?;

        let mut stops: Vec<_> = earlier.iter().map(|earlier| earlier.checkpoint.size).collect();
        stops.sort_unstable();
        let (mut tally, mut next) = (Tally::new(&header), 0);
        self.storage.entries(filter, checkpoint.checkpoint.size, &mut |entry| {
            entry.as_hashed().map_err(|reason| Error::at(entry.leaf.index, reason))?;
            self.write_gaps(out, next..entry.leaf.index, &stops)?;
            next = entry.leaf.index + 1;
            let written = tally.add(entry.leaf.index, entry.request.is_some());
            if written.is_multiple_of(PROGRESS_INTERVAL) {
                progress(written);
            }
            Ok(write_record(out, &entry)?)
        })?;
        self.write_gaps(out, next..checkpoint.checkpoint.size, &stops)?;

        let manifest = Manifest::sign(tally.finish(&checkpoint), key)?;
        write_line(out, &checkpoint)?;
        write_line(out, &manifest)?;
        Ok(manifest.manifest.records)
    }

    /// A gap ends at each stop, so that a verifier can compute the tree's root there.
    fn write_gaps(
        &self,
        out: &mut dyn Write,
        mut omitted: Range<u64>,
        stops: &[u64],
    ) -> Result<(), Error> {
        while !omitted.is_empty() {
            let stop = stops.get(stops.partition_point(|&stop| stop <= omitted.start));
            let until = stop.map_or(omitted.end, |&stop| stop.min(omitted.end));
            let hashes = cover(omitted.start..until)
                .map(|subtree| self.root_of(subtree))
                .collect::<Result<_, _>>()?;
            write_line(out, &Gap { omitted_from: omitted.start, omitted_until: until, hashes })?;
            omitted.start = until;
        }
        Ok(())
    }
}

/// The record and the request are copied as they are stored, which is what was hashed.
fn write_record(
    out: &mut dyn Write,
    Entry { leaf, record, request }: &Entry<'_>,
) -> std::io::Result<()> {
    write!(out, r#"{{"index":{},"hash":"{}","record":{record}"#, leaf.index, leaf.hash)?;
    if let Some(digest) = leaf.request_digest {
        write!(out, r#","request_digest":"{digest}""#)?;
    }
    if let Some(request) = request {
        write!(
            out,
            r#","salt":"{}","request":{request}"#,
            hex::encode(leaf.salt.unwrap_or_default())
        )?;
    }
    out.write_all(b"}\n")
}

fn write_line(mut out: &mut dyn Write, line: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut out, line)?;
    out.write_all(b"\n")
}
