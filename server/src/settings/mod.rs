//! `tidemark.yml`: what dbt has no place for.

mod live;
mod parsed;
mod schedule;
mod webhook;

use std::io::ErrorKind;
use std::path::Path;

use itertools::Itertools;
pub use live::LiveSettings;
pub use schedule::{Missed, Schedule};
use serde::{Deserialize, Deserializer};
use tidemark_diagnostic::{Diagnostic, Place, Result};
use tidemark_store::runs::Retention;
pub use webhook::{Format, Webhook};

use self::parsed::Parsed;
use self::webhook::WebAddress;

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

impl Default for History {
    fn default() -> Self {
        Self { keep_days: 30, keep_runs: 100, audit_days: 365 }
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
        match self.alerts.iter().find(|webhook| !webhook.has_one_address()) {
            Some(Webhook { name, .. }) => {
                Err(Diagnostic::new(format!("the alert `{name}` needs one address"))
                    .hint("give either `url`, or `url_env` with the name of a variable that holds it"))
            }
            None => Ok(()),
        }
    }
}

/// `None` while the file has a mistake, since the defaults might remove what it means to keep.
pub fn retention(root: &Path) -> Option<Retention> {
    Some(Settings::read(root).and_then(|text| Settings::parse(&text)).ok()?.history.retention())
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
