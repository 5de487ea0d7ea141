//! Downloads.

use std::fmt::Display;
use std::time::Duration;

use tidemark_diagnostic::{Diagnostic, Result, secrets};
use ureq::{Error, Timeout};

/// As many as dbt makes.
const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct Client(ureq::Agent);

struct Failure {
    error: Box<Diagnostic>,
    /// `None` when another try would not help.
    retry_after: Option<Duration>,
}

impl Client {
    pub fn new() -> Self {
        let config = tidemark_http::client()
            .timeout_connect(Some(Duration::from_secs(15)))
            .timeout_recv_response(Some(Duration::from_secs(30)))
            .timeout_global(Some(Duration::from_mins(10)));
        Self(config.build().new_agent())
    }

    /// What `read` makes of the body, or `None` if the server has nothing at this address. A failure that
    /// may pass is retried. So is one of `read`: the hub is known to send empty replies now and then.
    pub fn get<T>(&self, url: &str, read: impl Fn(Vec<u8>) -> Result<T>) -> Result<Option<T>> {
        let mut retries = 0;
        loop {
            let garbled = |error| Failure { error: Box::new(error), retry_after: Some(Duration::ZERO) };
            match self.body(url).and_then(|body| body.map(&read).transpose().map_err(garbled)) {
                Ok(found) => return Ok(found),
                Err(Failure { error, retry_after: Some(asked) }) if asked > LONGEST_PAUSE => {
                    return Err(error.hint(format!("the server asks to try again in {} s", asked.as_secs())));
                }
                Err(Failure { retry_after: Some(asked), .. }) if retries < RETRIES => {
                    std::thread::sleep(asked.max(FIRST_PAUSE * 2_u32.pow(retries)));
                    retries += 1;
                }
                Err(failure) => return Err(*failure.error),
            }
        }
    }

    fn body(&self, url: &str) -> Result<Option<Vec<u8>>, Failure> {
        let failure = |cause: &dyn Display, retry_after| {
            let address = url.split('?').next().unwrap_or(url);
            let error = Diagnostic::new(format!("cannot download {address}: {cause}"))
                .hint("check the address and the network; HTTPS_PROXY names a proxy");
            Failure { error: Box::new(error), retry_after }
        };
        let broken = |error: Error| failure(&error, may_pass(&error).then_some(Duration::ZERO));
        let mut reply = self.0.get(url).call().map_err(broken)?;
        match reply.status().as_u16() {
            200..300 => {
                reply.body_mut().with_config().limit(MAX_BYTES).read_to_vec().map(Some).map_err(broken)
            }
            404 => Ok(None),
            _ => Err(failure(&reply.status(), tidemark_http::retry_after(&reply))),
        }
    }
}

fn may_pass(error: &Error) -> bool {
    match error {
        Error::Timeout(which) => *which != Timeout::Global,
        Error::Io(_)
        | Error::Protocol(_)
        | Error::Decompress(..)
        | Error::HostNotFound
        | Error::ConnectionFailed => true,
        _ => false,
    }
}

/// A token that is typed into an address must not come back in git's or our messages.
pub(crate) fn hide_credentials(url: &str) {
    let authority = url.strip_prefix("http").and_then(|rest| rest.split('/').nth(2));
    if let Some((credentials, _)) = authority.and_then(|authority| authority.rsplit_once('@')) {
        secrets::register(&format!("{credentials}@"));
    }
}
