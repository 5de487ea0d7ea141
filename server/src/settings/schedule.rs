//! What a schedule runs, and when it fires.

use std::str::FromStr;

use chrono::{DateTime, Utc};
use chrono_tz::{TZ_VARIANTS, Tz};
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use serde::Deserialize;
use tidemark_diagnostic::{Diagnostic, Result};

use super::parsed::Parsed;
use crate::backend::runs::{Asker, QueuedCommand};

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

#[derive(Clone, Debug)]
pub struct CronLine {
    pub text: String,
    cron: Cron,
}

impl FromStr for CronLine {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        // As in Vixie cron, `30 2,14 * * *` names times of day, and so survives a change of the clocks.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser.parse(text).map_err(|error| {
            Diagnostic::new(format!("`{text}` is not a cron expression: {error}"))
                .hint("write minute, hour, day, month and weekday, as in \"0 2 * * *\"")
        })?;
        if cron.find_next_occurrence(&Utc::now(), false).is_err() {
            return Err(Diagnostic::new(format!(
                "the cron expression `{text}` names a day that never comes"
            )));
        }
        Ok(Self { text: text.to_owned(), cron })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Zone(pub Tz);

impl FromStr for Zone {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(text)).copied().map(Self).ok_or_else(
            || {
                Diagnostic::new(format!("`{text}` is not a time zone"))
                    .hint("use a name such as UTC or America/New_York")
                    .suggest(text, TZ_VARIANTS.iter().map(|zone| zone.name()))
            },
        )
    }
}

impl Schedule {
    pub fn next_after(&self, moment: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let local = moment.with_timezone(&self.time_zone.0.0);
        self.cron.0.cron.find_next_occurrence(&local, false).ok().map(|next| next.to_utc())
    }

    /// The last firing after `handled` and not after `now`.
    pub fn last_due(&self, handled: DateTime<Utc>, now: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let first = self.next_after(handled).filter(|first| *first <= now)?;
        let last = self.cron.0.cron.find_previous_occurrence(&now.with_timezone(&self.time_zone.0.0), true);
        Some(last.map_or(first, |last| last.to_utc().max(first)))
    }

    pub fn describe(&self) -> String {
        self.cron.0.cron.describe()
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;
    use crate::settings::Settings;

    fn in_berlin(cron: &str) -> Schedule {
        let text =
            format!("schedules: [{{name: a, cron: '{cron}', time_zone: Europe/Berlin, commands: [run]}}]");
        Settings::parse(&text).unwrap().schedules.remove(0)
    }

    /// What a server that looks every 100 seconds would fire, in UTC.
    fn firings(cron: &str, from: &str, hours: i64) -> Vec<String> {
        let (schedule, start) = (in_berlin(cron), from.parse::<DateTime<Utc>>().unwrap());
        let mut handled = start;
        let looks = (1..hours * 36).map(|look| start + TimeDelta::milliseconds(look * 100_001));
        looks
            .filter_map(|now| schedule.last_due(handled, now).inspect(|due| handled = *due))
            .map(|due| due.format("%d %T%.f").to_string())
            .collect()
    }

    #[test]
    fn a_time_that_the_clocks_skip_fires_when_they_have_jumped() {
        assert_eq!(
            firings("30 2 * * *", "2026-03-28T00:00:00Z", 72),
            ["28 01:30:00", "29 01:00:00", "30 00:30:00"]
        );
    }

    #[test]
    fn a_time_that_comes_twice_fires_once() {
        assert_eq!(firings("30 2,14 * * *", "2026-10-24T22:00:00Z", 20), ["25 00:30:00", "25 13:30:00"]);
    }

    #[test]
    fn an_interval_keeps_its_pace_through_the_repeated_hour() {
        assert_eq!(
            firings("30 * * * *", "2026-10-25T00:00:00Z", 3),
            ["25 00:30:00", "25 01:30:00", "25 02:30:00"]
        );
    }

    #[test]
    fn firings_missed_in_downtime_become_the_last_of_them() {
        let (handled, now) =
            ("2026-01-01T12:00:00Z".parse().unwrap(), "2026-01-09T12:00:00.5Z".parse().unwrap());
        assert_eq!(in_berlin("0 2 * * *").last_due(handled, now), "2026-01-09T01:00:00Z".parse().ok());
    }
}
