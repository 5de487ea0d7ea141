//! The `flags:` of `dbt_project.yml` that must be known before a command starts.

use clap::parser::ValueSource;
use clap::{ArgMatches, ValueEnum};
use tidemark_project::{Json, Settings};

use super::{GlobalFlags, LogFormat};

/// Fills in what neither the command line nor a variable gave. A project that does not load is left
/// for the command to report.
pub fn adopt(flags: &mut GlobalFlags, matches: &ArgMatches) {
    let Some(settings) = flags.load_options().ok().and_then(|options| Settings::load(&options).ok()) else {
        return;
    };
    let fallback = |name| {
        let is_unsaid = matches.value_source(name).is_none_or(|source| source == ValueSource::DefaultValue);
        settings.flags.get(name).filter(|_| is_unsaid)
    };
    for (name, switch) in [
        ("debug", &mut flags.debug),
        ("use_colors", &mut flags.use_colors),
        ("version_check", &mut flags.version_check),
        ("write_json", &mut flags.write_json),
    ] {
        *switch = fallback(name).and_then(Json::as_bool).unwrap_or(*switch);
    }
    if let Some(format) = fallback("log_format").and_then(Json::as_str) {
        flags.log_format = LogFormat::from_str(format, true).unwrap_or_default();
    }
    if let Some(level) = fallback("log_level").and_then(Json::as_str) {
        flags.log_level = Some(level.to_owned());
    }
}
