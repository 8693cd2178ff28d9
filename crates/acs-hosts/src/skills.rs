//! Finding a skill on the disk, and its digest.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use acs_core::wire::{Digest, DigestAlgorithm, Hash};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use walkdir::{DirEntry, WalkDir};

use crate::{Host, Places, files};

const MANIFEST: &str = "SKILL.md";
/// A plugin's skill is at `MARKET/PLUGIN/VERSION/skills/NAME/SKILL.md`.
const MAX_DEPTH: usize = 6;
/// A link in a folder of skills may lead to the whole disk.
const MAX_SEARCHED: usize = 200_000;
const MAX_FILES: usize = 20_000;
const MAX_BYTES: u64 = 256 << 20;
const MAX_MANIFEST_BYTES: u64 = 1 << 20;
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) struct Skill {
    /// A `file:` URI.
    pub(crate) location: String,
    /// SHA-256 in hex, of one line for each file as `sha256sum` writes them, ordered by path.
    pub(crate) digest: String,
    /// What the model is given.
    pub(crate) body: String,
}

impl Skill {
    /// Every skill that `name` may mean, since hosts differ on which of several wins. One that is
    /// built into the host has no files.
    pub(crate) fn find(host: &Host, places: &Places, name: &str) -> io::Result<Vec<Self>> {
        // What comes before a colon is a plugin or a folder.
        let name = name.trim().trim_start_matches('/').rsplit(':').next().unwrap_or_default();
        let folders = host.skill_folders.iter().filter_map(|&it| places.find(&host.own_folder, it));
        let mut entries = folders.flat_map(|folder| {
            let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).follow_links(true);
            let is_own =
                |entry: &DirEntry| !is_history(entry) && entry.file_name() != "node_modules";
            walk.sort_by_file_name().into_iter().filter_entry(is_own).flatten()
        });
        let mut found: Vec<Self> = Vec::new();
        let searched = entries.by_ref().take(MAX_SEARCHED);
        for file in searched.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path) {
            if let Some(root) = root_if_named(&file, name) {
                let skill = Self::read(root, &file)?;
                found.retain(|other| other.digest != skill.digest);
                found.push(skill);
            }
        }
        match entries.next() {
            Some(_) => Err(io::Error::other(format!(
                "the folders of skills hold over {MAX_SEARCHED} files"
            ))),
            None => Ok(found),
        }
    }

    /// A one-line member of the manifest's front matter.
    pub(crate) fn declares(&self, member: &str) -> Option<&str> {
        front_matter(&self.body, member)
    }

    fn read(root: &Path, manifest: &Path) -> io::Result<Self> {
        let base = if root == manifest { root.parent().unwrap_or(root) } else { root };
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        let mut files: Vec<PathBuf> = Vec::new();
        for entry in walk.filter_entry(|entry| !is_history(entry)).take(MAX_FILES + 1).enumerate() {
            match entry {
                (MAX_FILES, _) => return Err(too_large(root)),
                (_, Ok(entry)) if entry.file_type().is_file() => files.push(entry.into_path()),
                // A link that leads nowhere, or back up, adds no content.
                (_, Err(error)) if !error.path().is_some_and(Path::is_symlink) => {
                    return Err(error.into());
                }
                _ => {}
            }
        }
        files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        let (mut listing, mut room) = (String::new(), MAX_BYTES);
        for file in &files {
            let content = content_of(file, room, root)?;
            room -= content.len() as u64;
            let name = file.strip_prefix(base).unwrap_or(file).display().to_string();
            listing += &format!("{}  {}\n", Hash::of(&content), name.replace('\n', "\\n"));
        }
        let path = percent_encode(root.as_os_str().as_encoded_bytes(), NOT_IN_A_PATH);
        Ok(Self {
            location: format!("file://{path}"),
            digest: Hash::of(listing.as_bytes()).to_string(),
            body: text_of(manifest)?,
        })
    }
}

pub(crate) fn sha256(hex: &str) -> Digest {
    Digest { algorithm: DigestAlgorithm::Sha256, value: hex.to_owned() }
}

/// The skill's folder if `file` is its manifest, or `file` itself if it is a command.
fn root_if_named<'a>(file: &'a Path, name: &str) -> Option<&'a Path> {
    if file.ends_with(MANIFEST) {
        let is_declared =
            || text_of(file).is_ok_and(|text| front_matter(&text, "name") == Some(name));
        return file.parent().filter(|folder| folder.ends_with(name) || is_declared());
    }
    let is_command = file.iter().any(|folder| folder == "commands");
    (is_command && file.ends_with(format!("{name}.md"))).then_some(file)
}

fn front_matter<'a>(text: &'a str, member: &str) -> Option<&'a str> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    lines.next().filter(|first| *first == "---")?;
    let mut lines = lines.take_while(|line| *line != "---");
    let value = lines.find_map(|line| line.strip_prefix(member)?.strip_prefix(':'))?;
    Some(value.trim().trim_matches(['"', '\'']))
}

fn text_of(manifest: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&content_of(manifest, MAX_MANIFEST_BYTES, manifest)?).into_owned())
}

fn content_of(file: &Path, room: u64, skill: &Path) -> io::Result<Vec<u8>> {
    files::read(file, room).map_err(|cause| match cause.kind() {
        ErrorKind::FileTooLarge => too_large(skill),
        _ => cause,
    })
}

fn is_history(entry: &DirEntry) -> bool {
    entry.file_name() == ".git"
}

fn too_large(path: &Path) -> io::Error {
    io::Error::other(format!(
        "{} is past the limits of {MAX_FILES} files, {} MiB, and {} MiB for the manifest",
        path.display(),
        MAX_BYTES >> 20,
        MAX_MANIFEST_BYTES >> 20
    ))
}
