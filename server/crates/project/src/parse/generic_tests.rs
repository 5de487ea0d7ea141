//! The tests that properties files declare on nodes and columns.

use itertools::Itertools;

use super::Parser;
use super::columns::{Declared, is_primary_key};
use super::packages::PackageFiles;
use super::patches::Patch;
use super::test_names::{self, TestNames};
use crate::config::{Layer, strings};
use crate::context::Recording;
use crate::document::Yaml;
use crate::{Column, Details, GenericTest, Json, Map, Mentions, Node, NodeKind, Ref, python};

/// Configs that may stand beside the test's arguments.
const CONFIG_KEYS: &[&str] = &[
    "severity",
    "tags",
    "enabled",
    "where",
    "limit",
    "warn_if",
    "error_if",
    "fail_calc",
    "store_failures",
    "store_failures_as",
    "sql_header",
    "meta",
    "database",
    "schema",
    "alias",
];

/// What tests are declared on.
pub(super) struct Subject<'a> {
    pub package: usize,
    /// Holds the tests that belong to no column.
    pub entry: Yaml<'a>,
    /// `orders`, `orders_v2` or `raw_orders`.
    pub name: String,
    /// One ref or one source.
    pub mention: Mentions,
    pub file_key_name: String,
    pub unique_id: String,
    pub group: Option<String>,
    pub tags: Vec<String>,
    pub quotes_columns: bool,
}

impl<'a> Subject<'a> {
    pub fn of_patch(patch: &Patch<'a>, unique_id: String, group: Option<String>) -> Self {
        let version = patch.version.as_ref().map(|version| version.version.clone());
        Self {
            package: patch.file.package,
            entry: patch.with_key(&["data_tests", "tests"]),
            name: version.as_ref().map_or(patch.name.clone(), |version| format!("{}_v{version}", patch.name)),
            mention: Mentions {
                refs: vec![Ref { name: patch.name.clone(), package: None, version }],
                ..Mentions::default()
            },
            file_key_name: format!("{}.{}", patch.entry.key, patch.name),
            unique_id,
            group,
            tags: Vec::new(),
            quotes_columns: patch.entry.parse("quote_columns").unwrap_or(false),
        }
    }

    fn is_source(&self) -> bool {
        !self.mention.sources.is_empty()
    }

    fn model_argument(&self) -> String {
        let call = match (self.mention.refs.first(), self.mention.sources.first()) {
            (Some(Ref { name, version: Some(version), .. }), _) => {
                format!("ref('{name}', version='{version}')")
            }
            (Some(Ref { name, .. }), _) => format!("ref('{name}')"),
            (None, source) => format!("source('{}')", source.into_iter().flatten().join("', '")),
        };
        format!("{{{{ get_where_subquery({call}) }}}}")
    }
}

/// One item of a list of tests, taken apart.
#[derive(Default)]
struct Written {
    test: GenericTest,
    config: Layer,
    custom_name: Option<String>,
    description: String,
}

impl Parser {
    pub(super) fn generic_tests(&self, subject: &Subject, columns: &[Declared]) -> Vec<Node> {
        let on_columns =
            columns.iter().flat_map(|(column, entry)| tests_in(*entry).map(move |item| (item, Some(column))));
        let all = on_columns.chain(tests_in(subject.entry).map(|item| (item, None)));
        all.filter_map(|(item, column)| self.generic_test(subject, item, column)).collect()
    }

    fn read_test(&self, item: Yaml, column_name: Option<String>) -> Option<Written> {
        let (full_name, body) =
            match (item.node.as_str(), item.get("test_name"), item.entries().exactly_one()) {
                (Some(name), ..) => (name.to_owned(), item),
                (_, Some(name), _) => (name.as_text()?, item),
                (_, _, Ok(only)) if only.node.is_null() || only.is_mapping() => (only.key.to_owned(), only),
                (_, _, Ok(_)) => return None,
                (_, _, Err(_)) => {
                    item.fail(
                        "a test is a name, or a name with its settings below it",
                        "indent the settings further than the name",
                    );
                    return None;
                }
            };
        let mut written = Written::default();
        (written.test.namespace, written.test.name) = match full_name.trim().split_once('.') {
            Some((namespace, name)) => (Some(namespace.into()), name.into()),
            None => (None, full_name.trim().into()),
        };
        let beside = body.entries().filter(|field| !matches!(field.key, "test_name" | "arguments"));
        beside.for_each(|field| self.read_test_field(&mut written, field, body));
        written.test.kwargs.extend(column_name.clone().map(|name| ("column_name".into(), name.into())));
        if let Some(arguments) = body.section("arguments") {
            arguments.entries().for_each(|field| self.read_test_field(&mut written, field, arguments));
        }
        written.test.column_name = column_name;
        Some(written)
    }

    fn read_test_field(&self, written: &mut Written, field: Yaml, parent: Yaml) {
        match field.key {
            "name" => written.custom_name = field.as_text(),
            "description" => written.description = self.describe(parent).text,
            "model" => {
                field.fail("a test cannot be given `model`", "it is the node that the test is listed under");
            }
            // As in dbt, a config that is or gives none is left unset.
            "config" => {
                let settings = parent.section("config").into_iter().flat_map(Yaml::entries);
                settings
                    .filter(|setting| !setting.json().is_null())
                    .for_each(|setting| written.config.read(setting));
            }
            key if CONFIG_KEYS.contains(&key) && field.json().is_null() => {}
            key if CONFIG_KEYS.contains(&key) => written.config.read(field),
            key => drop(written.test.kwargs.insert(key.into(), field.raw())),
        }
    }

    fn generic_test(&self, subject: &Subject, item: Yaml, column: Option<&Column>) -> Option<Node> {
        let is_quoted = |column: &Column| column.quote.unwrap_or(subject.quotes_columns);
        let column_name =
            column.map(
                |column| if is_quoted(column) { format!("\"{}\"", column.name) } else { column.name.clone() },
            );
        let Written { mut test, mut config, custom_name, description } = self.read_test(item, column_name)?;
        test.kwargs.insert("model".into(), subject.model_argument().into());
        test.file_key_name.clone_from(&subject.file_key_name);
        test.attached_id.clone_from(&subject.unique_id);

        let names = custom_name.map_or_else(
            || {
                let source = subject.is_source().then_some("source");
                let parts =
                    test.namespace.as_deref().into_iter().chain(source).chain([&*test.name, &*subject.name]);
                test_names::synthesize(&parts.collect_vec().join("_"), &test.kwargs)
            },
            |name| TestNames { full: name.clone(), short: name },
        );
        if names.short != names.full && config.get("alias").is_none() {
            config.put("alias", names.short.as_str().into());
        }

        let package = &self.packages[subject.package];
        let file = &item.document.file;
        let below_top_folder = file.path.split_once('/').map_or("", |(_, rest)| rest);
        let mut node =
            self.node(NodeKind::Test, package, file, package.fqn(below_top_folder, &[&names.full]));
        node.unique_id = format!("{}.{}", node.unique_id, test_names::suffix(&names.full, &test));
        node.path = format!("{}.sql", names.short);
        node.line = item.line();
        node.description = description;
        node.raw_code = raw_code(&test, &config).into();
        let own_tags = config.get("tags").map_or_default(strings).into_iter().map(String::from);
        let column_tags = column.into_iter().flat_map(|column| column.tags.clone());
        node.tags =
            subject.tags.iter().cloned().chain(column_tags).chain(own_tags).sorted().dedup().collect();
        node.details = Details::GenericTest(Box::new(test));

        let called = self.record_test(&mut node, package, subject);
        self.configure(&mut node, &[&called, &config]);
        node.group = subject.group.clone().or(node.group);
        self.name_relation(&mut node);
        Some(node)
    }

    /// Learns the test's parents, and returns the config that its macro sets.
    fn record_test(&self, node: &mut Node, package: &PackageFiles, subject: &Subject) -> Layer {
        let Some(test) = node.generic_test() else { return Layer::default() };
        let package = &*package.package.name;
        let called = match test.find_macro(&self.library, package) {
            Ok(called) => called,
            Err(error) => {
                // As in dbt, only this test fails, when it runs.
                self.problems.warn("Note", error.at(node.place()));
                node.mentions = subject.mention.clone();
                return Layer::default();
            }
        };
        let is_builtin = called.is_built_in() && self.naming.keeps_builtin_test(package, called.name());
        // A built-in macro sets no config and names no node, so only Jinja in the arguments can.
        let mut recording = Recording::default();
        if is_builtin && !test.has_jinja() {
            recording.mentions = subject.mention.clone();
        } else {
            recording = self.record(node, |renderer| {
                let arguments = test.arguments(node, renderer)?;
                if is_builtin { Ok(()) } else { renderer.call(called, arguments).map(drop) }
            });
            self.keep_direct_calls(&mut recording.mentions, package, &test.kwargs.values().join(" "));
        }

        node.mentions.macros = vec![called.unique_id()];
        node.mentions.extend(recording.mentions);
        if let Details::GenericTest(test) = &mut node.details {
            test.is_builtin = is_builtin;
        }
        recording.config
    }
}

fn tests_in(entry: Yaml) -> impl Iterator<Item = Yaml> {
    let older = entry.get("tests");
    if let (Some(older), Some(_)) = (older, entry.get("data_tests")) {
        older.fail("`tests` and `data_tests` are both given", "move every test under `data_tests`");
    }
    entry.items(if older.is_some() { "tests" } else { "data_tests" })
}

/// What dbt shows as the test's code.
fn raw_code(test: &GenericTest, config: &Layer) -> String {
    let namespace = test.namespace.as_ref().map_or_default(|namespace| format!("{namespace}."));
    let call = format!("{{{{ {namespace}test_{}(**_dbt_generic_test_kwargs) }}}}", test.name);
    if config.is_empty() {
        return call;
    }
    let position = |key: &str| CONFIG_KEYS.iter().position(|known| *known == key).unwrap_or(usize::MAX);
    let mut settings =
        config.iter().sorted_by_key(|(key, _)| position(key)).map(|(key, value)| match value {
            Json::String(words) => format!("{key}=\"{}\"", words.replace('"', "\\\"")),
            other => format!("{key}={}", python::str(other)),
        });
    format!("{call}{{{{ config({}) }}}}", settings.join(","))
}

/// From a constraint, or else from the columns that are tested as unique, preferring those that are never null.
pub(super) fn infer_primary_key(node: &mut Node, tests: &[Node]) {
    let tested = |names: &[&str], is_wanted: fn(&Node) -> bool| -> Vec<String> {
        let tests = tests.iter().filter(|test| is_wanted(test)).filter_map(Node::generic_test);
        let arguments = tests.filter(|test| names.contains(&test.name.as_str())).map(|test| &test.kwargs);
        let columns = |kwargs: &Map| {
            let given = kwargs.get("column_name").or_else(|| kwargs.get("combination_of_columns"));
            given.map_or_default(strings).into_iter().map(String::from).collect_vec()
        };
        arguments.flat_map(columns).sorted().dedup().collect()
    };
    let Details::Model(model) = &mut node.details else { return };
    let unique = ["unique", "unique_combination_of_columns"];
    let on_model = model.constraints.iter().find(|constraint| is_primary_key(constraint));
    let on_column = node.columns.iter().find(|column| column.constraints.iter().any(is_primary_key));
    let declared =
        on_model.map(|key| key.columns.clone()).or(on_column.map(|column| vec![column.name.clone()]));
    model.primary_key = declared.unwrap_or_else(|| {
        let (ever_unique, never_null) = (tested(&unique, |_| true), tested(&["not_null"], |_| true));
        let both = ever_unique.iter().filter(|column| never_null.contains(column)).cloned().collect();
        let choices: [Vec<String>; 3] = [both, tested(&unique, |test| test.config.enabled()), ever_unique];
        choices.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
    });
}
