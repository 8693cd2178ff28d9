//! What can go wrong.

/// Why an operation on a log or an export did not succeed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The evidence is not what its signatures and hashes say. This is a finding, not a malfunction.
    #[error("{}{reason}", record.map(|index| format!("record {index}: ")).unwrap_or_default())]
    Broken {
        /// The first record that is wrong or missing, if the fault lies in one.
        record: Option<u64>,
        /// What is wrong.
        reason: String,
    },
    /// The evidence may be sound, but what was asked cannot be checked on it.
    #[error("{0}")]
    Uncheckable(String),
    /// The storage failed.
    #[error("the store failed: {0}")]
    Storage(Box<dyn std::error::Error + Send + Sync>),
    /// Reading or writing an export failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A checkpoint or a manifest could not be signed.
    #[error(transparent)]
    Signing(#[from] acs_core::signing::SigningFailed),
}

impl Error {
    /// Wraps a storage's own error.
    pub fn storage(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Storage(cause.into())
    }

    pub(crate) fn broken(reason: impl Into<String>) -> Self {
        Self::Broken { record: None, reason: reason.into() }
    }

    pub(crate) fn at(record: u64, reason: impl Into<String>) -> Self {
        Self::Broken { record: Some(record), reason: reason.into() }
    }
}
