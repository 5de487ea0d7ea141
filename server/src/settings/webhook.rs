//! Where alerts are sent.

use std::str::FromStr;

use serde::Deserialize;
use tidemark_diagnostic::{Context, Diagnostic, Result, secrets};
use tidemark_report::schedules::Trouble;
use url::Url;

use super::parsed::Parsed;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub name: String,
    url: Option<Parsed<WebAddress>>,
    url_env: Option<String>,
    #[serde(default)]
    pub format: Format,
    events: Option<Vec<Trouble>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Slack,
    Json,
}

impl Webhook {
    /// The address is a secret: whoever has it can post.
    pub fn address(&self) -> Result<Url> {
        let WebAddress(url) = match (&self.url, self.url_env.as_deref().unwrap_or_default()) {
            (Some(Parsed(address)), _) => address.clone(),
            (None, name) => std::env::var(name).context(name)?.parse().context(name)?,
        };
        secrets::register(url.as_str());
        Ok(url)
    }

    pub(super) fn has_one_address(&self) -> bool {
        self.url.is_some() != self.url_env.is_some()
    }

    pub fn hears_of(&self, trouble: Trouble) -> bool {
        self.events.as_ref().is_none_or(|events| events.contains(&trouble))
    }
}

#[derive(Clone, Debug)]
pub struct WebAddress(pub Url);

impl FromStr for WebAddress {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        url.map(Self).ok_or_else(|| {
            let error = Diagnostic::new("this is not an address that starts with http:// or https://");
            if text.contains("{{") {
                error.hint("Jinja is not read here; name a variable with `url_env`")
            } else {
                error
            }
        })
    }
}
