//! A snapshot's config, checked and resolved.

use itertools::Itertools;
use serde::Deserialize;
use tidemark_diagnostic::{Context, Diagnostic, Result};
use tidemark_project::{Config, Json};
use tidemark_warehouse::Ident;

use crate::Job;
use crate::model::column_named;

/// One part of the `unique_key`.
#[derive(Clone)]
pub(super) struct Key {
    /// Its column, or the name that an expression's value goes by in our queries.
    pub name: Ident,
    pub expression: Option<String>,
}

impl Key {
    fn new(position: usize, written: &str) -> Self {
        match column_named(written) {
            Some(name) => Self { name, expression: None },
            None => Self {
                name: Ident::new(format!("tidemark_key_{position}")),
                expression: Some(format!("({written}\n)")),
            },
        }
    }

    /// Its value in a query over the source or the table.
    pub fn sql(&self) -> String {
        self.expression.clone().unwrap_or_else(|| self.name.to_string())
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Strategy {
    Timestamp,
    /// The columns as written; none stands for `all`.
    Check(Vec<String>),
    /// What a `snapshot_<name>_strategy` macro of the project returned.
    Custom {
        row_changed: String,
        scd_id: String,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deletes {
    Ignore,
    Invalidate,
    NewRecord,
}

impl Deletes {
    const NAMES: [(&str, Self); 3] =
        [("ignore", Self::Ignore), ("invalidate", Self::Invalidate), ("new_record", Self::NewRecord)];

    pub fn name_in(config: &Config) -> &str {
        let is_legacy = config.bool("invalidate_hard_deletes") == Some(true);
        config.str("hard_deletes").unwrap_or(if is_legacy { "invalidate" } else { "ignore" })
    }

    fn parse(name: &str) -> Result<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, deletes)| *deletes).ok_or_else(|| {
            Diagnostic::new(format!("`hard_deletes` cannot be `{name}`"))
                .hint("use `ignore`, `invalidate` or `new_record`")
        })
    }
}

/// The columns that a snapshot adds to its source's.
#[derive(Clone)]
pub(super) struct MetaColumns {
    pub id: Ident,
    pub updated_at: Ident,
    pub valid_from: Ident,
    pub valid_to: Ident,
    pub is_deleted: Ident,
}

impl MetaColumns {
    fn of(config: &Config) -> Self {
        let renamed = config.map("snapshot_meta_column_names");
        let name = |usual| Ident::from_sql(renamed.get(usual).and_then(Json::as_str).unwrap_or(usual));
        Self {
            id: name("dbt_scd_id"),
            updated_at: name("dbt_updated_at"),
            valid_from: name("dbt_valid_from"),
            valid_to: name("dbt_valid_to"),
            is_deleted: name("dbt_is_deleted"),
        }
    }

    pub fn times(&self) -> [&Ident; 3] {
        [&self.updated_at, &self.valid_from, &self.valid_to]
    }

    /// Those that every snapshot table has.
    pub fn required(&self) -> impl Iterator<Item = &Ident> {
        std::iter::once(&self.id).chain(self.times())
    }

    pub fn contains(&self, name: &Ident) -> bool {
        *name == self.is_deleted || self.required().contains(&name)
    }
}

#[derive(Clone)]
pub(super) struct Settings {
    pub keys: Vec<Key>,
    pub strategy: Strategy,
    pub updated_at: Option<String>,
    pub deletes: Deletes,
    pub meta: MetaColumns,
    pub valid_to_current: Option<String>,
    /// Columns whose changes alone make no version.
    pub ignored: Vec<String>,
}

impl Settings {
    pub fn of(job: &Job<'_>) -> Result<Self> {
        let config = &job.node.config;
        let text = |key| config.str(key).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        let mut settings = Self {
            keys: keys(config.unique_key()),
            strategy: Strategy::Timestamp,
            updated_at: text("updated_at"),
            deletes: Deletes::parse(Deletes::name_in(config))?,
            meta: MetaColumns::of(config),
            valid_to_current: text("dbt_valid_to_current"),
            ignored: names(config.tidemark("check_cols_except"), "meta.tidemark.check_cols_except")?,
        };
        let strategy = config.str("strategy").ok_or_else(|| missing("strategy", "`timestamp` or `check`"))?;
        let (package, name) =
            strategy.rsplit_once('.').map_or((String::new(), strategy), |(p, n)| (format!("{p}."), n));
        let own_macro = format!("snapshot_{name}_strategy");
        match name {
            _ if defines(job, &own_macro) => settings.adopt(job, &format!("{package}{own_macro}"))?,
            "timestamp" if settings.updated_at.is_none() => {
                return Err(missing("updated_at", "the column that says when a row last changed"));
            }
            "timestamp" => {}
            "check" => settings.strategy = Strategy::Check(check_cols(config)?),
            _ => {
                return Err(Diagnostic::new(format!("there is no snapshot strategy `{strategy}`"))
                    .hint(format!("use `timestamp` or `check`, or define the macro `{own_macro}`")));
            }
        }
        if settings.keys.is_empty() {
            return Err(missing("unique_key", "the column or columns that identify a row"));
        }
        Ok(settings)
    }

    fn adopt(&mut self, job: &Job<'_>, strategy_macro: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Returned {
            unique_key: Json,
            updated_at: String,
            row_changed: String,
            scd_id: String,
            hard_deletes: Option<String>,
            invalidate_hard_deletes: Option<bool>,
        }
        let exists = job.session.kind_of(&job.relation())?.is_some();
        let arguments = format!("model, 'snapshotted_data', 'source_data', model.config, {exists}");
        let json = job.render(&format!("{{{{ tojson({strategy_macro}({arguments})) }}}}"))?;
        let returned: Returned =
            serde_json::from_str(&json).context(format!("cannot use what `{strategy_macro}` returned"))?;
        self.keys =
            keys(names(Some(&returned.unique_key), "unique_key")?.iter().map(String::as_str).collect());
        self.updated_at = Some(returned.updated_at);
        self.strategy = Strategy::Custom { row_changed: returned.row_changed, scd_id: returned.scd_id };
        if let Some(name) = returned.hard_deletes {
            self.deletes = Deletes::parse(&name)?;
        } else if returned.invalidate_hard_deletes == Some(true) {
            self.deletes = Deletes::Invalidate;
        }
        Ok(())
    }
}

/// Whether the project or one of its packages has a macro called `name`.
fn defines(job: &Job<'_>, name: &str) -> bool {
    job.project()
        .macros()
        .iter()
        .any(|found| found.name == name && !matches!(&*found.package, "dbt" | "dbt_postgres"))
}

/// `"a, b"` is two columns.
fn split_columns(written: &str) -> Vec<&str> {
    let parts: Vec<&str> = written.split(',').collect();
    if parts.iter().all(|part| column_named(part).is_some()) { parts } else { vec![written] }
}

fn keys(written: Vec<&str>) -> Vec<Key> {
    let parts = written.into_iter().flat_map(split_columns).enumerate();
    parts.map(|(position, part)| Key::new(position, part)).unique_by(|key| key.name.clone()).collect()
}

fn check_cols(config: &Config) -> Result<Vec<String>> {
    match config.strings("check_cols") {
        _ if config.str("check_cols") == Some("all") => Ok(Vec::new()),
        listed if listed.is_empty() => Err(missing("check_cols", "a list of columns, or `all`")),
        listed => Ok(listed.into_iter().flat_map(split_columns).map(str::to_owned).collect()),
    }
}

fn names(value: Option<&Json>, setting: &str) -> Result<Vec<String>> {
    match value {
        None => Ok(Vec::new()),
        Some(Json::String(name)) => Ok(vec![name.clone()]),
        Some(list) => Vec::deserialize(list).context(format!("`{setting}` must be a list of columns")),
    }
}

fn missing(setting: &str, value: &str) -> Diagnostic {
    Diagnostic::new(format!("the snapshot has no `{setting}`")).hint(format!("set it to {value}"))
}
