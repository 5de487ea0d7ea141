//! Downloads.

use std::sync::Arc;
use std::time::Duration;

use tidemark_diagnostic::{Diagnostic, Result};
use ureq::tls::{RootCerts, TlsConfig};

const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(300);
const MAX_BYTES: u64 = 256 << 20;

/// Trusts the certificates that this machine trusts.
pub fn tls_config() -> TlsConfig {
    #[expect(deprecated, reason = "sqlx uses ring, and the other provider needs a C toolchain")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::PlatformVerifier)
        .build()
}

pub(crate) struct Client(ureq::Agent);

impl Client {
    pub fn new() -> Self {
        let config = ureq::Agent::config_builder()
            .tls_config(tls_config())
            .timeout_connect(Some(Duration::from_secs(15)))
            .timeout_recv_response(Some(Duration::from_secs(30)))
            .timeout_global(Some(Duration::from_mins(10)));
        Self(config.build().new_agent())
    }

    /// The body, or `None` if the server has nothing at this address. A failure that may pass is retried.
    pub fn get(&self, url: &str) -> Result<Option<Vec<u8>>> {
        let mut attempt = 1;
        loop {
            let body = self
                .0
                .get(url)
                .call()
                .and_then(|mut reply| reply.body_mut().with_config().limit(MAX_BYTES).read_to_vec());
            match body {
                Ok(body) => return Ok(Some(body)),
                Err(ureq::Error::StatusCode(404)) => return Ok(None),
                Err(ureq::Error::StatusCode(429 | 500..) | ureq::Error::Io(_)) if attempt < ATTEMPTS => {
                    std::thread::sleep(PAUSE * attempt);
                    attempt += 1;
                }
                Err(error) => {
                    let address = url.split('?').next().unwrap_or(url);
                    return Err(Diagnostic::new(format!("cannot download {address}: {error}"))
                        .hint("check the address and the network; HTTPS_PROXY names a proxy"));
                }
            }
        }
    }
}
