//! A Guardian's certificate, and the authorities of its clients' certificates.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::server::WebPkiClientVerifier;
use serde::Deserialize;
use tokio_rustls::TlsAcceptor;

pub use crate::pem::TlsError;
use crate::pem::{authorities, certificates, fault, private_key};

/// The PEM files that TLS is set up from.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsFiles {
    /// The Guardian's certificate, followed by any intermediate ones.
    pub cert_file: PathBuf,
    /// Its private key, unencrypted.
    pub key_file: PathBuf,
    /// If set, only a client with a certificate from one of these authorities can connect.
    pub client_ca_file: Option<PathBuf>,
}

/// What connections are secured with. Clones share it, so that it can be replaced while they serve.
#[derive(Clone)]
pub struct Tls(Arc<RwLock<Arc<ServerConfig>>>);

impl Tls {
    /// Reads the files, and checks that they fit together.
    pub fn load(files: &TlsFiles) -> Result<Self, TlsError> {
        Ok(Self(Arc::new(RwLock::new(Arc::new(configure(files)?)))))
    }

    /// Puts the files in force for new connections. After an error, all is as it was.
    pub fn reload(&self, files: &TlsFiles) -> Result<(), TlsError> {
        configure(files).map(|config| *self.0.write() = Arc::new(config))
    }

    pub(super) fn acceptor(&self) -> TlsAcceptor {
        Arc::clone(&self.0.read()).into()
    }
}

fn configure(files: &TlsFiles) -> Result<ServerConfig, TlsError> {
    let TlsFiles { cert_file, key_file, client_ca_file } = files;
    let (chain, key) = (certificates(cert_file)?, private_key(key_file)?);
    let provider = Arc::new(aws_lc_rs::default_provider());
    let clients = match client_ca_file {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(file) => {
            let roots = authorities(file)?;
            WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
                .build()
                .map_err(|cause| fault(file, cause))?
        }
    };
    let builder = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| fault(cert_file, cause))?
        .with_client_cert_verifier(clients);
    let mut config = builder.with_single_cert(chain, key).map_err(|cause| match cause {
        rustls::Error::InconsistentKeys(_) => fault(
            key_file,
            format_args!("it is not the key of the first certificate in {}", cert_file.display()),
        ),
        rustls::Error::InvalidCertificate(_) => {
            fault(cert_file, format_args!("its first certificate cannot be used ({cause})"))
        }
        _ => fault(key_file, cause),
    })?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(config)
}
