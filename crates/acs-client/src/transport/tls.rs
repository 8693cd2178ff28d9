//! Whom a client trusts over HTTPS, and the certificate that it shows.

use std::fmt;
use std::sync::Arc;

use acs_core::text::without_byte_order_marks;
use rustls::RootCertStore;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use zeroize::Zeroizing;

use super::SetupError;

/// By default it trusts the system's certificate authorities, and shows no certificate.
#[derive(Clone, Default)]
pub struct Tls {
    pub(super) roots: Option<Vec<CertificateDer<'static>>>,
    pub(super) identity: Option<Arc<Identity>>,
}

/// A chain and its key, as PEM, which is the one form that both HTTP clients take.
pub(super) struct Identity {
    pub(super) chain: Vec<u8>,
    pub(super) key: Zeroizing<Vec<u8>>,
}

impl Tls {
    /// Trusts only the certificate authorities in `pem`.
    pub fn trusting(self, pem: &[u8]) -> Result<Self, SetupError> {
        let (roots, mut store) =
            (certificates(&without_byte_order_marks(pem))?, RootCertStore::empty());
        match store.add_parsable_certificates(roots.iter().cloned()) {
            (_, 0) => Ok(Self { roots: Some(roots), ..self }),
            _ => Err(SetupError("a certificate is malformed".to_owned())),
        }
    }

    /// Shows the certificate in `chain`, which any intermediate ones follow, to a Guardian that asks
    /// for one. Both it and its `key` are PEM.
    pub fn presenting(self, chain: &[u8], key: &[u8]) -> Result<Self, SetupError> {
        let chain = without_byte_order_marks(chain);
        let key = Zeroizing::new(without_byte_order_marks(key));
        let private = PrivateKeyDer::from_pem_slice(&key).map_err(|_| {
            SetupError("there is no unencrypted private key in PEM, as UTF-8 text".to_owned())
        })?;
        // ureq would find this out when it first connects, and panic.
        CertifiedKey::from_der(certificates(&chain)?, private, &aws_lc_rs::default_provider())
            .map_err(|cause| match cause {
                rustls::Error::InconsistentKeys(_) => {
                    SetupError("the key is not that of the first certificate".to_owned())
                }
                _ => SetupError(format!("the certificate and its key cannot be used: {cause}")),
            })?;
        let identity = Identity { chain, key };
        Ok(Self { identity: Some(Arc::new(identity)), ..self })
    }
}

impl fmt::Debug for Tls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tls").finish_non_exhaustive()
    }
}

pub(super) fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, SetupError> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    (found.ok().filter(|found| !found.is_empty()))
        .ok_or_else(|| SetupError("there is no certificate in valid PEM, as UTF-8 text".to_owned()))
}
