//! What every request to another service has in common: whom to trust, and when to try again.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ureq::config::ConfigBuilder;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Trusts the certificates that this machine trusts, and leaves a reply's status to the caller.
pub fn client() -> ConfigBuilder<AgentScope> {
    #[expect(deprecated, reason = "the other provider needs a C toolchain")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder().tls_config(tls.build()).http_status_as_error(false)
}

/// The least wait that a refusal asks for; `None` when another try would not help.
pub fn retry_after<B>(refusal: &Response<B>) -> Option<Duration> {
    let status = refusal.status();
    let asked = refusal.headers().get("retry-after").and_then(|value| {
        let text = value.to_str().ok()?;
        let until_date = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    });
    (status.is_server_error() || [408, 429].contains(&status.as_u16())).then(|| asked.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_given_in_seconds_or_as_a_date() {
        let hours = |status: u16, header: &str| {
            let reply = Response::builder().status(status).header("retry-after", header).body(()).unwrap();
            retry_after(&reply).map(|wait| wait.as_secs() / 3600)
        };
        assert_eq!(hours(429, "7200"), Some(2));
        assert_eq!(
            hours(503, &httpdate::fmt_http_date(SystemTime::now() + Duration::from_mins(150))),
            Some(2)
        );
        assert_eq!(hours(503, "Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert_eq!(hours(500, "soon"), Some(0));
        assert_eq!(hours(403, "7200"), None);
    }
}
