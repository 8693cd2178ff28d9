//! Where a store is.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::sql::Backend;
use super::{PostgresUrl, StoreError, postgres, sqlite};

/// Where a store is. Whichever way it is printed, it shows no password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// One file, which several processes on one machine may share.
    Sqlite(PathBuf),
    /// A database, which any number of machines may share. To open it takes the feature `postgres`.
    Postgres(PostgresUrl),
}

/// What a store is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// It must exist, and is left as it is.
    Read,
    /// A file is set up as needed. A database must be ready, since to migrate it would have every
    /// older Guardian deny.
    Write,
    /// It is created or brought up to date first.
    SetUp,
}

impl Location {
    /// Its file, if it is one.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Sqlite(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }

    /// The same place, with each relative path in it taken to start at `folder`.
    #[must_use]
    pub fn starting_at(self, folder: &Path) -> Self {
        match self {
            Self::Sqlite(path) => Self::Sqlite(folder.join(path)),
            Self::Postgres(url) => Self::Postgres(url.starting_at(folder)),
        }
    }

    /// Whether a store has been made there.
    pub fn exists(&self) -> Result<bool, StoreError> {
        match self {
            Self::Sqlite(path) => Ok(path.exists() || sqlite::marker::of(path).exists()),
            Self::Postgres(url) => postgres::exists(url).map_err(|error| error.about(self)),
        }
    }

    /// Fails unless it [`exists`](Self::exists), so that a mistyped name does not make a new one.
    pub fn existing(self) -> Result<Self, StoreError> {
        match self.exists()? {
            true => Ok(self),
            false => Err(StoreError(format!("there is no store at {self}"))),
        }
    }

    pub(crate) fn open(&self, access: Access) -> Result<Box<dyn Backend>, StoreError> {
        match self {
            Self::Sqlite(path) => sqlite::open(path, access),
            Self::Postgres(url) => postgres::open(url, access),
        }
        .map_err(|error| error.about(self))
    }
}

/// Reads a path, `sqlite://PATH` or `postgres://…`. No error quotes the text.
impl FromStr for Location {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        let unknown = |what: &str| {
            StoreError(format!("{what}; give a file's path, or postgres://USER@HOST/DATABASE"))
        };
        // As a file's name, a mistyped URL would be printed, password and all.
        let is_mistyped = text.contains("password=")
            || ["postgres:", "postgresql:"].iter().any(|start| text.starts_with(start));
        match text.split_once("://") {
            Some(("sqlite", path)) => Ok(Self::Sqlite(path.into())),
            Some(("postgres" | "postgresql", _)) => text.parse().map(Self::Postgres),
            _ if is_mistyped => Err(unknown("the store's address is no URL")),
            Some((scheme, _)) => Err(unknown(&format!("there is no `{scheme}` store"))),
            None => Ok(Self::Sqlite(text.strip_prefix("sqlite:").unwrap_or(text).into())),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(url) => url.fmt(f),
        }
    }
}

impl From<&Path> for Location {
    fn from(path: &Path) -> Self {
        Self::Sqlite(path.to_owned())
    }
}

impl From<&PathBuf> for Location {
    fn from(path: &PathBuf) -> Self {
        Self::Sqlite(path.clone())
    }
}

impl From<&Self> for Location {
    fn from(location: &Self) -> Self {
        location.clone()
    }
}

impl StoreError {
    pub(super) fn about(self, location: &Location) -> Self {
        Self(format!("cannot open the store {location}: {self}"))
    }
}
