//! Reading certificates and keys from the files that an operator names.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use acs_core::text::without_byte_order_marks;
use rustls::RootCertStore;
use rustls::pki_types::pem::{Error, PemObject as _};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use zeroize::Zeroizing;

/// Why TLS cannot be set up. It names the file, and quotes none of it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {fault}", file.display())]
pub struct TlsError {
    file: PathBuf,
    fault: String,
}

pub(crate) fn authorities(file: &Path) -> Result<RootCertStore, TlsError> {
    let mut roots = RootCertStore::empty();
    for authority in certificates(file)? {
        roots.add(authority).map_err(|_| fault(file, "it holds a malformed certificate"))?;
    }
    Ok(roots)
}

pub(crate) fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(file)?).collect();
    let found = found.map_err(|_| fault(file, "it is not valid PEM"))?;
    if found.is_empty() {
        Err(fault(file, "it holds no certificate in PEM, as UTF-8 text"))
    } else {
        Ok(found)
    }
}

pub(crate) fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>, TlsError> {
    PrivateKeyDer::from_pem_slice(&read(file)?).map_err(|cause| match cause {
        Error::NoItemsFound => {
            fault(file, "it holds no unencrypted private key in PEM, as UTF-8 text")
        }
        _ => fault(file, "it is not valid PEM"),
    })
}

fn read(file: &Path) -> Result<Zeroizing<Vec<u8>>, TlsError> {
    let saved = fs::read(file).map(Zeroizing::new).map_err(|cause| fault(file, cause))?;
    Ok(without_byte_order_marks(&saved).into())
}

pub(crate) fn fault(file: &Path, fault: impl fmt::Display) -> TlsError {
    TlsError { file: file.to_owned(), fault: fault.to_string() }
}
