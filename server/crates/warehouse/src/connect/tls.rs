//! libpq's `sslmode` and certificate files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::variable;
use super::verifier::{Trusted, Verifier};
use crate::Settings;
use crate::error::refusal;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encryption {
    Off,
    IfOffered,
    Required,
}

#[derive(Clone)]
pub(super) struct Tls {
    /// What to try, in turn, until the server agrees.
    pub attempts: &'static [Encryption],
    trust: Trust,
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
}

#[derive(Clone)]
enum Trust {
    Anyone,
    System,
    File { path: PathBuf, checks_name: bool },
}

impl Tls {
    pub fn new(settings: &Settings) -> Result<Self> {
        use Encryption::{IfOffered, Off, Required};
        let mode = given(settings.sslmode.as_deref(), "PGSSLMODE").unwrap_or_else(|| "prefer".into());
        let root = file(settings.sslrootcert.as_deref(), "PGSSLROOTCERT", "root.crt");
        let is_system = root.as_deref() == Some(Path::new("system"));
        let (attempts, trust): (&[_], _) = match (mode.to_ascii_lowercase().as_str(), root) {
            ("disable", _) => (&[Off], Trust::Anyone),
            ("allow" | "prefer" | "require" | "verify-ca" | "verify-full", _) if is_system => {
                (&[Required], Trust::System)
            }
            ("allow", _) => (&[Off, IfOffered], Trust::Anyone),
            ("prefer", _) => (&[IfOffered, Off], Trust::Anyone),
            ("require", None) => (&[Required], Trust::Anyone),
            ("require" | "verify-ca", Some(path)) => (&[Required], Trust::File { path, checks_name: false }),
            ("verify-full", Some(path)) => (&[Required], Trust::File { path, checks_name: true }),
            ("verify-ca" | "verify-full", None) => (&[Required], Trust::System),
            _ => {
                return Err(Diagnostic::new(format!("there is no sslmode `{mode}`")).hint(
                    "set `sslmode`, or PGSSLMODE, to disable, allow, prefer, require, verify-ca or verify-full",
                ));
            }
        };
        let certificate = file(settings.sslcert.as_deref(), "PGSSLCERT", "postgresql.crt");
        let key = file(settings.sslkey.as_deref(), "PGSSLKEY", "postgresql.key");
        Ok(Self { attempts, trust, certificate, key })
    }

    pub async fn shake_hands(&self, host: &str, socket: TcpStream) -> Result<TlsStream<TcpStream>> {
        let connector = TlsConnector::from(Arc::new(self.client_config()?));
        let name = ServerName::try_from(host.to_owned()).context("`host` is not a name or an address")?;
        connector.connect(name, socket).await.map_err(refusal)
    }

    /// Reads the files each time, so that a server which runs for months takes up renewed ones.
    fn client_config(&self) -> Result<ClientConfig> {
        let trusted = match &self.trust {
            Trust::Anyone => None,
            // Anyone can have a public authority sign some name, so only the right name proves anything.
            Trust::System => Some(Trusted::new(rustls_native_certs::load_native_certs().certs, true)),
            Trust::File { path, checks_name } => Some(Trusted::new(certificates(path)?, *checks_name)),
        };
        #[expect(deprecated, reason = "the other provider needs a C toolchain")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider.clone());
        let builder = builder.with_safe_default_protocol_versions().context("cannot use TLS")?;
        let verifier = Verifier { trusted, algorithms: provider.signature_verification_algorithms };
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let Some(certificate) = &self.certificate else { return Ok(builder.with_no_client_auth()) };
        let Some(path) = &self.key else {
            return Err(Diagnostic::new(format!("{} has no `sslkey`", certificate.display())));
        };
        let unusable = format!("{} holds no private key that can be used without a password", path.display());
        let key = PrivateKeyDer::from_pem_slice(&fs_err::read(path)?).context(&unusable)?;
        let key = provider.key_provider.load_private_key(key).context(&unusable)?;
        // Judging the certificate is left to the server, which takes older kinds than rustls does.
        let identity = SingleCertAndKey::from(CertifiedKey::new(certificates(certificate)?, key));
        Ok(builder.with_client_cert_resolver(Arc::new(identity)))
    }
}

fn given(setting: Option<&str>, variable_name: &str) -> Option<String> {
    setting.filter(|value| !value.is_empty()).map(str::to_owned).or_else(|| variable(variable_name))
}

/// The file that is named, or else the one in `~/.postgresql` if it exists.
fn file(setting: Option<&str>, variable_name: &str, usual_name: &str) -> Option<PathBuf> {
    let usual =
        || Some(std::env::home_dir()?.join(".postgresql").join(usual_name)).filter(|path| path.exists());
    given(setting, variable_name).map(PathBuf::from).or_else(usual)
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&fs_err::read(path)?).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| Diagnostic::new(format!("{} holds no certificate in PEM form", path.display())))
}
