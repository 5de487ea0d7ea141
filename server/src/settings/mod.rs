//! `tidemark.yml`: what dbt has no place for.

mod live;
mod timing;

use std::fmt::{self, Display};
use std::io::ErrorKind;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;

use itertools::Itertools;
pub use live::LiveSettings;
use serde::{Deserialize, Deserializer, de};
use tidemark_diagnostic::{Context, Diagnostic, Place, Result, secrets};
use tidemark_report::schedules::Trouble;
use tidemark_store::runs::Retention;
pub use timing::{CronLine, Zone};
use url::Url;

use crate::backend::runs::{Asker, QueuedCommand};

const FILE: &str = "tidemark.yml";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The only target on which schedules fire, alerts are sent and `server.url` holds.
    target: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub server: Server,
    #[serde(deserialize_with = "or_default")]
    pub history: History,
    #[serde(deserialize_with = "or_default")]
    pub schedules: Vec<Schedule>,
    #[serde(deserialize_with = "or_default")]
    pub alerts: Vec<Webhook>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    /// Where people reach the server, which tells that it stands behind a proxy.
    pub url: Option<Parsed<WebAddress>>,
    pub workers: u8,
    pub session_days: u16,
    pub request_seconds: u16,
    pub shutdown_seconds: u16,
}

impl Default for Server {
    fn default() -> Self {
        Self { url: None, workers: 2, session_days: 14, request_seconds: 300, shutdown_seconds: 30 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct History {
    pub keep_days: u16,
    pub keep_runs: u32,
    pub audit_days: u16,
}

impl History {
    pub fn retention(&self) -> Retention {
        Retention { days: self.keep_days, runs: self.keep_runs }
    }
}

/// `None` while the file has a mistake, since the defaults might remove what it means to keep.
pub fn retention(root: &Path) -> Option<Retention> {
    Some(Settings::read(root).and_then(|text| Settings::parse(&text)).ok()?.history.retention())
}

impl Default for History {
    fn default() -> Self {
        Self { keep_days: 30, keep_runs: 100, audit_days: 365 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub name: String,
    pub cron: Parsed<CronLine>,
    #[serde(default, alias = "timezone")]
    pub time_zone: Parsed<Zone>,
    pub commands: Vec<Parsed<Step>>,
    #[serde(default)]
    pub missed: Missed,
}

/// What becomes of firings that came while no server was running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missed {
    #[default]
    RunOnce,
    Skip,
}

/// A schedule's command line, known to be one that the queue runs.
#[derive(Clone, Debug)]
pub struct Step(pub String);

impl FromStr for Step {
    type Err = Diagnostic;

    fn from_str(line: &str) -> Result<Self> {
        Ok(Self(QueuedCommand::parse(line, Asker::Schedule)?.line()))
    }
}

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

impl Settings {
    /// The file's text, which is empty if there is none.
    fn read(root: &Path) -> Result<String> {
        match fs_err::read_to_string(root.join(FILE)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            read => Ok(read?),
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let settings: Option<Self> = serde_yaml::from_str(text).map_err(|error| locate(&error, text))?;
        let settings = settings.unwrap_or_default();
        settings.check().map_err(|error| error.at(Place::file(FILE)))?;
        Ok(settings)
    }

    /// Whether this is the target that the file is meant for.
    pub fn is_active_on(&self, target: &str) -> bool {
        self.target.as_ref().is_none_or(|only| only == target)
    }

    fn check(&self) -> Result<()> {
        let Server { workers, session_days, request_seconds, .. } = self.server;
        let counts = [
            ("workers", workers.into()),
            ("session_days", session_days),
            ("request_seconds", request_seconds),
        ];
        if let Some((key, _)) = counts.iter().find(|(_, count)| *count == 0) {
            return Err(Diagnostic::new(format!("`server.{key}` must be at least 1")));
        }
        let schedules = self.schedules.iter().map(|schedule| ("schedule", &schedule.name));
        let mut names = schedules.chain(self.alerts.iter().map(|webhook| ("alert", &webhook.name)));
        if let Some((kind, name)) = names.clone().duplicates().next() {
            return Err(Diagnostic::new(format!("two {kind}s are named `{name}`")).hint("rename one"));
        }
        if let Some((kind, _)) = names.find(|(_, name)| name.trim().is_empty()) {
            return Err(Diagnostic::new(format!("one {kind} has an empty name")));
        }
        if let Some(Schedule { name, .. }) =
            self.schedules.iter().find(|schedule| schedule.commands.is_empty())
        {
            return Err(Diagnostic::new(format!("the schedule `{name}` has no commands"))
                .hint("write `commands: [build]`"));
        }
        match self.alerts.iter().find(|webhook| webhook.url.is_some() == webhook.url_env.is_some()) {
            Some(Webhook { name, .. }) => {
                Err(Diagnostic::new(format!("the alert `{name}` needs one address"))
                    .hint("give either `url`, or `url_env` with the name of a variable that holds it"))
            }
            None => Ok(()),
        }
    }
}

fn locate(error: &serde_yaml::Error, text: &str) -> Diagnostic {
    let Some(at) = error.location() else { return Diagnostic::new(error).at(Place::file(FILE)) };
    let message =
        error.to_string().replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
    let mut place = Place::at_line(FILE, text, at.line()).column(at.column());
    place.excerpt.take_if(|line| line.contains("url"));
    Diagnostic::new(message).at(place)
}

/// A key with nothing after it, as when its entries are commented out, is the same as none.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(source: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(source)?.unwrap_or_default())
}

/// A value that is parsed while its text is read, so that a mistake is reported on its own line.
#[derive(Clone, Debug, Default)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err = Diagnostic>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_str(Parser(PhantomData))
    }
}

struct Parser<T>(PhantomData<T>);

impl<T: FromStr<Err = Diagnostic>> de::Visitor<'_> for Parser<T> {
    type Value = Parsed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        "text".fmt(f)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        let explain = |error: Diagnostic| E::custom([error.message].into_iter().chain(error.hint).join("; "));
        text.trim().parse().map(Parsed).map_err(explain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mistake(text: &str) -> String {
        Settings::parse(text).unwrap_err().to_string()
    }

    #[test]
    fn a_file_with_nothing_in_it_gives_the_defaults() {
        for text in ["", "# soon\n", "\u{feff}schedules:\r\nalerts:\r\nserver:\r\n"] {
            let settings = Settings::parse(text).unwrap();
            assert!(settings.schedules.is_empty() && settings.server.workers == 2, "{text:?}");
        }
    }

    #[test]
    fn a_mistake_is_reported_on_its_line() {
        let schedule = |rest: &str| mistake(&format!("schedules:\n  - name: a\n    {rest}\n"));
        for (rest, cause) in [
            ("cron: 0 25 * * *", "cron"),
            ("time_zone: Europe/Berln", "Europe/Berlin"),
            ("commands: [biuld]", "biuld"),
            ("commands: [build --project-dir /tmp]", "--project-dir"),
            ("comands: [build]", "unknown field `comands`"),
        ] {
            let shown = schedule(rest);
            assert!(shown.contains("tidemark.yml:3") && shown.contains(cause), "{shown}");
        }
    }

    #[test]
    fn a_mistake_never_quotes_a_webhook() {
        let shown = mistake("alerts:\n  - {name: a, url: 'https://example.com/T0/s3cret', format: xml}\n");
        assert!(shown.contains("xml") && !shown.contains("s3cret"), "{shown}");
    }
}
