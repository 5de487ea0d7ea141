//! Sources, whose tables inherit settings from them and may be overridden from another package.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;
use tidemark_diagnostic::Diagnostic;

use super::columns::without_repeats;
use super::generic_tests::Subject;
use super::{Parser, Properties};
use crate::config::{Layer, strings};
use crate::document::{Yaml, typed};
use crate::{Details, Freshness, Json, Map, Mentions, Node, NodeKind, Period, Quoting, Source, Threshold};

const SHARED_KEYS: [&str; 10] = [
    "name",
    "description",
    "config",
    "meta",
    "tags",
    "quoting",
    "freshness",
    "loaded_at_field",
    "loaded_at_query",
    "docs",
];
const SOURCE_KEYS: [&str; 5] = ["database", "schema", "loader", "tables", "overrides"];
const TABLE_KEYS: [&str; 5] = ["identifier", "columns", "tests", "data_tests", "external"];

/// A source or a table, and the entry of another package that overrides it.
#[derive(Clone, Copy)]
struct Entry<'a> {
    own: Yaml<'a>,
    replacement: Option<Yaml<'a>>,
}

impl<'a> Entry<'a> {
    /// The mapping whose value for any of `keys` counts.
    fn with_key(self, keys: &[&str]) -> Yaml<'a> {
        self.replacement
            .filter(|entry| keys.iter().any(|key| entry.written(key).is_some()))
            .unwrap_or(self.own)
    }

    fn text(self, key: &str) -> Option<String> {
        self.with_key(&[key]).text(key).filter(|text| !text.is_empty())
    }

    fn map(self, key: &str) -> Map {
        self.with_key(&[key]).map(key)
    }

    /// The values written for `key`, beside `config:` and then under it.
    fn settings(self, key: &str) -> Vec<Yaml<'a>> {
        let under_config =
            self.with_key(&["config"]).section("config").and_then(|config| config.written(key));
        self.with_key(&[key]).written(key).into_iter().chain(under_config).collect()
    }
}

impl Parser {
    /// Each table, followed by its tests.
    pub(super) fn sources(&self, properties: &[Properties]) -> Vec<Node> {
        let all = properties.iter().flat_map(|file| {
            file.document.root().named_items("sources").map(move |(name, entry)| (file, name, entry))
        });
        let (replacements, sources): (Vec<_>, Vec<_>) =
            all.partition(|(_, _, entry)| entry.get("overrides").is_some());
        let mut tables = Vec::new();
        for (file, name, own) in &sources {
            own.check_keys(&[SHARED_KEYS.as_slice(), &SOURCE_KEYS].concat());
            let package = &*self.packages[file.package].package.name;
            let replaces =
                |entry: &Yaml| entry.text("overrides").is_some_and(|overridden| overridden == package);
            let mut rivals = replacements.iter().filter(|(_, other, entry)| other == name && replaces(entry));
            let replacement = rivals.next();
            for (_, _, second) in rivals {
                second
                    .fail(format!("the source `{name}` is overridden twice"), "keep one of the two entries");
            }
            let source = Entry { own: *own, replacement: replacement.map(|(_, _, entry)| *entry) };
            let new_tables: Vec<(String, Yaml)> =
                source.replacement.iter().flat_map(|entry| entry.named_items("tables")).collect();
            for (table_name, own) in own.named_items("tables") {
                let replacement =
                    new_tables.iter().find(|(other, _)| *other == table_name).map(|(_, entry)| *entry);
                tables.push((*file, [name.clone(), table_name], source, Entry { own, replacement }));
            }
        }
        tables
            .into_par_iter()
            .flat_map_iter(|(file, names, source, table)| self.table(file, &names, source, table))
            .collect()
    }

    fn table(&self, file: &Properties, names: &[String; 2], source: Entry, table: Entry) -> Vec<Node> {
        table.own.check_keys(&[SHARED_KEYS.as_slice(), &TABLE_KEYS].concat());
        let [source_name, table_name] = names;
        let mut node = self.declared_node(NodeKind::Source, file, table.own, &[source_name, table_name]);
        node.unique_id = format!("source.{}.{source_name}.{table_name}", node.package);
        node.path.clone_from(&node.file.path);
        node.patch = source.replacement.map(|entry| (entry.document.file.clone(), entry.line()));
        let description = self.describe(table.with_key(&["description"]));
        (node.description, node.doc_blocks) = (description.text, description.blocks);

        let (layer, freshness) = settings(&node, source, table);
        self.configure(&mut node, &[&layer]);
        let quoting: Map = source.map("quoting").into_iter().chain(table.map("quoting")).collect();
        let is_quoted = |part| quoting.get(part).and_then(Json::as_bool);
        node.relation.quoting = Quoting {
            database: is_quoted("database").unwrap_or(true),
            schema: is_quoted("schema").unwrap_or(true),
            identifier: is_quoted("identifier").unwrap_or(true),
        };
        node.relation.schema = source.text("schema").unwrap_or_else(|| source_name.clone()).into();
        node.relation.identifier = table.text("identifier").unwrap_or_else(|| table_name.clone());
        if let Some(database) = source.text("database") {
            node.relation.database = database.into();
            self.warn_of_other_database(&node, source_name, source);
        }

        let columns = self.columns(table.with_key(&["columns"]).items("columns"));
        let own_tags =
            [source, table].into_iter().flat_map(|entry| entry.with_key(&["tags"]).strings("tags"));
        let subject = Subject {
            package: file.package,
            entry: table.with_key(&["data_tests", "tests"]),
            name: names.join("_"),
            mention: Mentions { sources: vec![names.clone()], ..Mentions::default() },
            file_key_name: format!("sources.{source_name}"),
            unique_id: node.unique_id.clone(),
            group: None,
            tags: own_tags.collect(),
            quotes_columns: is_quoted("column").unwrap_or(false),
        };
        let tests = self.generic_tests(&subject, &columns);
        let unrendered = |key| Some(source.with_key(&[key]).get(key)?.node.as_str()?.to_owned());
        node.columns = without_repeats(columns);
        node.details = Details::Source(Box::new(Source {
            source_name: source_name.clone(),
            source_description: self.describe(source.with_key(&["description"])).text,
            source_meta: merged_meta(source.settings("meta")),
            loader: source.text("loader").unwrap_or_default(),
            loaded_at_field: node.config.str("loaded_at_field").map(String::from),
            loaded_at_query: node.config.str("loaded_at_query").map(String::from),
            freshness,
            external: table.with_key(&["external"]).get("external").map(Yaml::json),
            unrendered_database: unrendered("database"),
            unrendered_schema: unrendered("schema"),
            quoting,
        }));
        [node].into_iter().chain(tests).collect()
    }

    fn warn_of_other_database(&self, node: &Node, source_name: &str, source: Entry) {
        let (theirs, ours) = (&node.relation.database, &self.home.database);
        let is_other = !theirs.eq_ignore_ascii_case(ours) && node.config.enabled();
        let Some(written) = source.with_key(&["database"]).get("database").filter(|_| is_other) else {
            return;
        };
        let message = format!(
            "the source `{source_name}` is in the database `{theirs}`, which a session on `{ours}` cannot read"
        );
        let hint = format!(
            "remove `database:` and name the place with `schema: {}`; tables of another database must first be \
             imported into a schema with postgres_fdw",
            node.relation.schema
        );
        written.warn("Note", Diagnostic::new(message).hint(hint));
    }
}

fn merged_meta(written: Vec<Yaml>) -> Map {
    written.into_iter().filter_map(Yaml::deserialize::<Map>).flatten().collect()
}

/// The table's config over its source's. `node` still has only the project's.
fn settings(node: &Node, source: Entry, table: Entry) -> (Layer, Option<Freshness>) {
    const INHERITED: [&str; 5] = ["freshness", "loaded_at_field", "loaded_at_query", "meta", "tags"];
    let mut layer = Layer::default();
    for entry in [source, table] {
        let written = entry.with_key(&["config"]).section("config").into_iter().flat_map(Yaml::entries);
        written.filter(|setting| !INHERITED.contains(&setting.key)).for_each(|setting| layer.read(setting));
    }
    let both = |key| [source.settings(key), table.settings(key)].concat();
    let tags = both("tags").into_iter().map(Yaml::json).collect_vec();
    layer.put("tags", tags.iter().flat_map(strings).sorted().dedup().collect());
    layer.put("meta", merged_meta(both("meta")).into());

    // The nearest entry that says how to find the load time replaces whatever is said further out.
    let says_how = |entry: &Entry| {
        ["loaded_at_field", "loaded_at_query"].iter().any(|key| !entry.settings(key).is_empty())
    };
    if let Some(entry) = [table, source].into_iter().find(says_how) {
        let field = entry.settings("loaded_at_field").into_iter().find_map(Yaml::as_text);
        let query = entry.settings("loaded_at_query").into_iter().find_map(|query| query.node.as_str());
        if field.is_some() && query.is_some() {
            entry.own.fail("`loaded_at_field` and `loaded_at_query` are both given", "keep one of them");
        }
        layer.put("loaded_at_field", field.into());
        layer.put("loaded_at_query", query.into());
    }

    let mut rules = Some(Rules::default());
    if let Some(from_project) = node.config.explicit().get("freshness") {
        rules = table.own.keep(Rules::apply(rules, from_project)).flatten();
    }
    for written in both("freshness") {
        written.check_keys(&["warn_after", "error_after", "filter"]);
        rules = written.keep(Rules::apply(rules, &written.json())).flatten();
    }
    if rules.as_ref().is_some_and(Rules::has_half_a_limit) {
        let warning = Diagnostic::new(
            "a freshness limit of this table lacks its `count` or `period`, so it is not checked",
        );
        table.own.warn("FreshnessConfigProblem", warning.hint("write {count: 12, period: hour}"));
    }
    let freshness = rules.map(Rules::finish);
    layer.put("freshness", freshness.as_ref().map(Freshness::to_json).into());
    (layer, freshness)
}

/// Freshness rules that may still be incomplete: a table can change a count and inherit the period.
#[derive(Default)]
struct Rules {
    warn_after: Limit,
    error_after: Limit,
    filter: Option<String>,
}

#[derive(Default, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Limit {
    count: Option<u64>,
    period: Option<Period>,
}

impl Rules {
    /// A null switches off all the rules, or one of them.
    fn apply(rules: Option<Self>, written: &Json) -> tidemark_diagnostic::Result<Option<Self>> {
        let Some(written) = typed::<Option<Map>>(written.clone(), "freshness")? else { return Ok(None) };
        let mut rules = rules.unwrap_or_default();
        for (key, limit) in [("warn_after", &mut rules.warn_after), ("error_after", &mut rules.error_after)] {
            let Some(mut value) = written.get(key).cloned() else { continue };
            if let Some(count) =
                value.get("count").and_then(Json::as_str).and_then(|count| count.parse::<u64>().ok())
            {
                value["count"] = count.into();
            }
            let hint = "write {count: 12, period: hour}; the periods are minute, hour and day";
            *limit = match typed::<Option<Limit>>(value, key).map_err(|error| error.hint(hint))? {
                Some(new) => Limit { count: new.count.or(limit.count), period: new.period.or(limit.period) },
                None => Limit::default(),
            };
        }
        if let Some(filter) = written.get("filter").filter(|filter| !filter.is_null()) {
            rules.filter = Some(crate::python::str(filter));
        }
        Ok(Some(rules))
    }

    fn has_half_a_limit(&self) -> bool {
        [self.warn_after, self.error_after]
            .iter()
            .any(|limit| limit.count.is_some() != limit.period.is_some())
    }

    fn finish(self) -> Freshness {
        let threshold = |limit: Limit| Some(Threshold { count: limit.count?, period: limit.period? });
        Freshness {
            warn_after: threshold(self.warn_after),
            error_after: threshold(self.error_after),
            filter: self.filter,
        }
    }
}

impl Freshness {
    /// As dbt's artifacts have it.
    pub fn to_json(&self) -> Json {
        let unset = || json!({"count": null, "period": null});
        let limit = |threshold: Option<Threshold>| threshold.map_or_else(unset, |limit| json!(limit));
        let (warn_after, error_after) = (limit(self.warn_after), limit(self.error_after));
        json!({"warn_after": warn_after, "error_after": error_after, "filter": self.filter})
    }
}
