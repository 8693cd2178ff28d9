//! `sslmode` and `sslrootcert`, on rustls.
//!
//! The names are libpq's, and `docs/replicas.md` says where the meanings differ. Above all, a server
//! on another machine must by default prove its name.

use std::env;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use acs_core::uri::is_loopback;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::pem;
use crate::store::StoreError;

/// As `sslrootcert`, stands for the authorities that the operating system trusts.
const SYSTEM: &str = "system";

#[derive(Debug)]
struct Verifier {
    /// Without any, the connection is encrypted to whoever answers.
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

pub(super) fn configure(
    config: &mut Config,
    mode: &str,
    roots: Option<&str>,
) -> Result<MakeRustlsConnect, StoreError> {
    let usual = || Some(env::home_dir()?.join(".postgresql/root.crt")).filter(|it| it.exists());
    let file = roots.map(PathBuf::from).or_else(usual).filter(|_| roots != Some(SYSTEM));
    let refuse = |reason: &str| Err(StoreError(reason.to_owned()));
    let (ssl_mode, roots) = match (mode, file) {
        ("disable", _) => (SslMode::Disable, None),
        ("verify-full", None) => (SslMode::Require, Some(system_roots())),
        ("verify-full" | "verify-ca" | "require", Some(file)) => {
            (SslMode::Require, Some(read_roots(&file)?))
        }
        // Anybody can get a certificate from one of those.
        _ if roots == Some(SYSTEM) => {
            return refuse("sslrootcert=system needs sslmode=verify-full");
        }
        ("verify-ca", None) => return refuse("sslmode=verify-ca needs sslrootcert=FILE"),
        ("require", None) => (SslMode::Require, None),
        ("prefer", file) => (SslMode::Prefer, file.as_deref().map(read_roots).transpose()?),
        _ => return refuse("sslmode must be disable, prefer, require, verify-ca or verify-full"),
    };
    config.ssl_mode(ssl_mode);

    let provider = Arc::new(aws_lc_rs::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let verifier = Verifier { roots, checks_name: mode == "verify-full", algorithms };
    let mut client = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| StoreError(cause.to_string()))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    // `sslnegotiation=direct` needs it.
    client.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(client))
}

pub(super) fn default_mode(config: &Config, roots: Option<&str>) -> &'static str {
    let is_here = |host: &Host| match host {
        Host::Tcp(name) => is_loopback(name),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    let is_local = config.get_hosts().iter().all(is_here)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
    if is_local && roots.is_none() { "prefer" } else { "verify-full" }
}

fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}

fn read_roots(file: &Path) -> Result<RootCertStore, StoreError> {
    pem::authorities(file)
        .map_err(|cause| StoreError(format!("cannot use the root certificates in {cause}")))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(roots) = &self.roots {
            let (own, all) = (ParsedCertificate::try_from(end_entity)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&own, roots, intermediates, now, all)?;
            if self.checks_name {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_only_this_machine_need_not_prove_its_name() {
        for (url, roots, mode) in [
            ("postgres://localhost/acs", None, "prefer"),
            ("postgres://127.0.0.1,[::1]/acs", None, "prefer"),
            ("postgres:///acs?host=/run/postgresql", None, "prefer"),
            ("postgres://localhost/acs", Some("ca.pem"), "verify-full"),
            ("postgres://db.example/acs", None, "verify-full"),
            ("postgres://localhost,192.0.2.1/acs", None, "verify-full"),
            ("postgres://localhost/acs?hostaddr=192.0.2.1", None, "verify-full"),
        ] {
            assert_eq!(default_mode(&url.parse().unwrap(), roots), mode, "{url}");
        }
    }
}
