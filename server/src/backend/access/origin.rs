//! Where a request comes from: this machine or another, this site or another.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderName, Version, header};
use tidemark_diagnostic::{Diagnostic, Result};
use url::Url;

/// Beside `Forwarded`, `Via` and all that start with `X-Forwarded-`.
const PROXY_HEADERS: [&str; 6] = [
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "tailscale-user-login",
    "x-envoy-external-address",
];

/// How the server can be reached.
pub struct Exposure<'a> {
    pub listens_on_loopback: bool,
    pub public_url: Option<&'a Url>,
}

impl Exposure<'_> {
    /// Whether the request is from the person at this machine. One that reaches loopback under a foreign
    /// name and through no proxy is refused: that is how a web page would rebind its own name to it.
    pub fn is_local(&self, request: &Parts) -> Result<bool> {
        if !self.listens_on_loopback || is_proxied(request) {
            return Ok(false);
        }
        let name = host_name(request);
        if !names_loopback(request) && self.public_url.and_then(Url::host_str) != Some(&name) {
            return Err(Diagnostic::new(format!("this server does not answer to the host `{name}`"))
                .hint("open it as localhost, or name its public address as `server.url` in tidemark.yml"));
        }
        // Left to its defaults, nginx rewrites the host and adds no header, but speaks HTTP/1.0.
        Ok(self.public_url.is_none() && request.version >= Version::HTTP_11)
    }

    /// Refuses what a page of another site made the browser send. `has_cookie` demands proof to the
    /// contrary for a write, which every browser gives.
    pub fn check_same_site(&self, request: &Parts, has_cookie: bool) -> Result<()> {
        let (origin, site) = (request.headers.get(header::ORIGIN), text(request, "sec-fetch-site"));
        let is_trusted = match (origin, site) {
            (Some(origin), _) if !origin.to_str().is_ok_and(|origin| self.is_own(origin, request)) => false,
            _ if request.method.is_safe() => true,
            (_, Some(site)) => ["same-origin", "none"].contains(&site),
            (origin, None) => origin.is_some() || !has_cookie,
        };
        if is_trusted {
            return Ok(());
        }
        Err(Diagnostic::new("this request seems to come from another site, and is refused")
            .hint("behind a proxy, pass the Host header on, or set `server.url` in tidemark.yml"))
    }

    fn is_own(&self, origin: &str, request: &Parts) -> bool {
        let Ok(origin) = Url::parse(origin) else { return false };
        let mut hosts = host(request).into_iter().chain(text(request, "x-forwarded-host"));
        let is_at = |host| {
            Url::parse(&format!("{}://{host}", origin.scheme()))
                .is_ok_and(|own| own.origin() == origin.origin())
        };
        self.public_url.is_some_and(|url| url.origin() == origin.origin()) || hosts.any(is_at)
    }
}

fn is_proxied(request: &Parts) -> bool {
    let tells = |name: &HeaderName| {
        [header::FORWARDED, header::VIA].contains(name)
            || name.as_str().starts_with("x-forwarded-")
            || PROXY_HEADERS.contains(&name.as_str())
    };
    request.headers.keys().any(tells)
}

fn host_name(request: &Parts) -> String {
    let authority = host(request).and_then(|host| host.parse::<Authority>().ok());
    authority.as_ref().map_or("", Authority::host).to_ascii_lowercase()
}

/// Whether the request's `Host` is this machine's own name for itself.
pub fn names_loopback(request: &Parts) -> bool {
    let name = host_name(request);
    name == "localhost" || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn host(request: &Parts) -> Option<&str> {
    text(request, "host").or_else(|| request.uri.authority().map(Authority::as_str))
}

pub fn text<'a>(request: &'a Parts, header: &str) -> Option<&'a str> {
    request.headers.get(header)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOOPBACK: Exposure = Exposure { listens_on_loopback: true, public_url: None };

    fn post(headers: &[(&str, &str)]) -> Parts {
        let request = headers
            .iter()
            .fold(axum::http::Request::post("/"), |request, (name, value)| request.header(*name, *value));
        request.body(()).unwrap().into_parts().0
    }

    #[test]
    fn only_a_direct_request_to_loopback_is_local() {
        let direct = post(&[("host", "localhost:8080")]);
        assert_eq!(LOOPBACK.is_local(&direct), Ok(true));
        assert_eq!(LOOPBACK.is_local(&post(&[("host", "[::1]:8080")])), Ok(true));
        assert_eq!(LOOPBACK.is_local(&post(&[("host", "localhost"), ("x-forwarded-for", "")])), Ok(false));
        assert_eq!(Exposure { listens_on_loopback: false, ..LOOPBACK }.is_local(&direct), Ok(false));
        let url = "https://data.example".parse().unwrap();
        assert_eq!(Exposure { public_url: Some(&url), ..LOOPBACK }.is_local(&direct), Ok(false));
        let mut old = direct;
        old.version = Version::HTTP_10;
        assert_eq!(LOOPBACK.is_local(&old), Ok(false));
        assert!(LOOPBACK.is_local(&post(&[("host", "localhost.example")])).is_err());
    }

    #[test]
    fn a_write_must_come_from_this_very_origin() {
        let passes = |header, has_cookie| {
            LOOPBACK.check_same_site(&post(&[("host", "a.example"), header]), has_cookie).is_ok()
        };
        assert!(
            passes(("origin", "https://a.example"), true) && passes(("sec-fetch-site", "same-origin"), true)
        );
        assert!(passes(("accept", "*/*"), false) && !passes(("accept", "*/*"), true));
        for header in [
            ("origin", "https://a.example:81"),
            ("origin", "https://b.a.example"),
            ("origin", "null"),
            ("sec-fetch-site", "same-site"),
        ] {
            assert!(!passes(header, false), "{header:?}");
        }
    }
}
