//! Unit tests, which are read once the nodes that they name can be found.

use itertools::Itertools;
use sha2::{Digest, Sha256};
use tidemark_diagnostic::{Context, Diagnostic, Result};

use super::inventory::{Inventory, Role};
use super::{Parser, Properties};
use crate::config::Layer;
use crate::document::Yaml;
use crate::lookup::{Lookup, Miss, Wanted};
use crate::{
    Details, Fixture, FixtureFormat, FixtureRows, Given, Json, Map, Node, NodeId, NodeKind, Ref, UnitTest,
    Version,
};

const KEYS: &[&str] = &["name", "model", "description", "given", "expect", "overrides", "config", "versions"];

struct Reader<'a> {
    parser: &'a Parser,
    lookup: Lookup<'a>,
    inventory: &'a Inventory,
    file: &'a Properties,
}

impl Parser {
    /// One node for each test and version of its model.
    pub(super) fn unit_tests(&self, file: &Properties, lookup: Lookup, inventory: &Inventory) -> Vec<Node> {
        let reader = Reader { parser: self, lookup, inventory, file };
        let entries = file.document.root().named_items("unit_tests");
        entries.flat_map(|(name, entry)| reader.read(&name, entry).unwrap_or_default()).collect()
    }
}

impl Reader<'_> {
    fn read(&self, name: &str, entry: Yaml) -> Option<Vec<Node>> {
        entry.check_keys(KEYS);
        let model_name = entry.required("model")?;
        let mut node = self.parser.declared_node(NodeKind::UnitTest, self.file, entry, &[&model_name, name]);
        node.unique_id = format!("unit_test.{}.{model_name}.{name}", node.package);
        node.description = self.parser.describe(entry).text;
        self.parser.configure(&mut node, &[&Layer::of_entry(entry, &[])]);
        let mut test = UnitTest {
            versions: entry.get("versions").map(Yaml::json),
            overrides: entry.parse("overrides"),
            model_name,
            ..UnitTest::default()
        };

        let models = if node.config.enabled() { self.models(&node, &test, entry)? } else { Vec::new() };
        if models.is_empty() {
            node.config = node.config.with("enabled", false.into());
            return Some(vec![Node { details: Details::UnitTest(Box::new(test)), ..node }]);
        }
        let Some(expect) = entry.section("expect") else {
            entry.fail("this unit test has no `expect`", "add `expect: {rows: […]}`");
            return None;
        };
        test.expect = self.fixture(expect, None)?;
        test.given = entry.items("given").filter_map(|given| self.given(&node, given)).collect();
        let contents = (
            &test.versions,
            &test.overrides,
            &test.expect.rows,
            test.given.iter().map(|given| (&given.input, &given.fixture.rows)).collect_vec(),
        );
        node.checksum = hex::encode(Sha256::digest(serde_json::json!(contents).to_string()));
        Some(
            models
                .into_iter()
                .map(|model| self.for_model(node.clone(), test.clone(), model, entry))
                .collect(),
        )
    }

    /// Empty if the model is disabled.
    fn models(&self, node: &Node, test: &UnitTest, entry: Yaml) -> Option<Vec<NodeId>> {
        let wanted =
            Ref { name: test.model_name.clone(), package: Some(node.package.to_string()), version: None };
        match self.lookup.find(Wanted::Ref(&wanted), &node.package) {
            Ok(_) => {}
            Err(Miss::Disabled(_)) => return Some(Vec::new()),
            Err(miss) => {
                entry.get("model")?.report(self.lookup.explain(Wanted::Ref(&wanted), &miss, Some(node)));
                return None;
            }
        }
        let listed = |key| entry.get("versions").and_then(|versions| versions.parse::<Vec<Version>>(key));
        let (included, excluded) = (listed("include"), listed("exclude").unwrap_or_default());
        let is_tested = |model: &Node| {
            let is_listed = |list: &[Version]| model.version().is_some_and(|version| list.contains(version));
            model.package == node.package
                && model.kind == NodeKind::Model
                && included.as_deref().is_none_or(is_listed)
                && !is_listed(&excluded)
        };
        let models = self.lookup.named(&test.model_name).filter(|(_, model)| is_tested(model));
        let models: Vec<NodeId> = models.map(|(position, _)| NodeId(position)).collect();
        if models.is_empty() {
            let message =
                format!("this unit test applies to no version of a model named `{}`", test.model_name);
            entry.fail(message, "check `model` and `versions`; only models can have unit tests");
            return None;
        }
        Some(models)
    }

    fn for_model(&self, mut node: Node, mut test: UnitTest, id: NodeId, entry: Yaml) -> Node {
        let model = &self.lookup.nodes[id.0];
        let is_incremental =
            test.overrides.as_ref().and_then(|overrides| overrides.macros.get("is_incremental"));
        if model.mentions.macros.iter().any(|called| called == "macro.dbt.is_incremental") {
            match is_incremental.and_then(Json::as_bool) {
                None => entry.fail(
                    format!(
                        "`{}` calls is_incremental(), so its unit test must say what that returns",
                        model.name
                    ),
                    "add `overrides: {macros: {is_incremental: false}}`",
                ),
                Some(true) if !test.given.iter().any(Given::is_this) => entry.fail(
                    "a unit test of an incremental run needs the rows that are already there",
                    "add `- input: this` with its rows under `given`",
                ),
                Some(_) => {}
            }
        }
        for given in test.given.iter_mut().filter(|given| given.is_this()) {
            given.node = id;
        }
        test.model = id;
        test.version = model.version().cloned();
        if let Some(version) = &test.version {
            node.unique_id = format!("{}_v{version}", node.unique_id);
        }
        node.relation.schema = model.relation.schema.clone();
        Node { depends_on: vec![id], details: Details::UnitTest(Box::new(test)), ..node }
    }

    fn given(&self, test: &Node, entry: Yaml) -> Option<Given> {
        let input = entry.is_mapping().then(|| entry.required("input"))??;
        let mut given = Given { input, ..Given::default() };
        if !given.is_this() {
            let written = entry.get("input")?;
            let mentions = self.parser.mentions_in(test, written);
            let wanted = mentions.wanted().next()?;
            // The input may be one that a var has disabled, and that the model then does not read.
            let warn = |miss| written.warn("Note", self.lookup.explain(wanted, &miss, Some(test)));
            given.node = NodeId(self.lookup.find(wanted, &test.package).map_err(warn).ok()?);
        }
        let seed = self
            .lookup
            .nodes
            .get(given.node.0)
            .filter(|node| node.kind == NodeKind::Seed && !given.is_this());
        Some(Given { fixture: self.fixture(entry, seed)?, ..given })
    }

    /// An input that is a seed may leave out its rows, and then has the seed's.
    fn fixture(&self, entry: Yaml, seed: Option<&Node>) -> Option<Fixture> {
        entry.check_keys(&["input", "rows", "format", "fixture"]);
        let format = entry.parse("format").unwrap_or_default();
        let file = entry.text("fixture");
        let text = || match &file {
            Some(name) => entry.keep(self.fixture_text(name)),
            None => entry.required("rows"),
        };
        let mut rows = match (format, seed) {
            (FixtureFormat::Sql, _) => FixtureRows::Sql(text()?.trim().into()),
            (FixtureFormat::Csv, _) => FixtureRows::Rows(entry.keep(csv_rows(text()?.as_bytes(), b','))?),
            (FixtureFormat::Dict, Some(seed)) if entry.get("rows").is_none() && file.is_none() => {
                FixtureRows::Rows(entry.keep(seed_rows(seed))?)
            }
            (FixtureFormat::Dict, _)
                if entry.get("rows").is_none_or(|rows| rows.node.as_sequence().is_none()) =>
            {
                entry.fail(
                    "`rows` must be a list of mappings",
                    "for text or a fixture file, add `format: csv` or `format: sql`",
                );
                return None;
            }
            (FixtureFormat::Dict, _) => FixtureRows::Rows(entry.parse("rows")?),
        };
        // dbt puts a row without nulls first, and `state:` compares the rows with dbt's.
        if let FixtureRows::Rows(rows) = &mut rows
            && let Some(full) = rows.iter().position(|row| !row.values().any(Json::is_null))
        {
            rows.swap(0, full);
        }
        Some(Fixture { rows, format, file })
    }

    fn fixture_text(&self, name: &str) -> Result<String> {
        let files = self.inventory.files().iter();
        let fixtures =
            files.filter(|found| found.role == Role::Fixture && found.package == self.file.package);
        match fixtures.clone().filter(|found| found.stem() == name).at_most_one() {
            Ok(Some(found)) => Ok(found.file.text.to_string()),
            Ok(None) => Err(Diagnostic::new(format!("there is no fixture named `{name}`"))
                .hint(format!("add tests/fixtures/{name}.csv"))
                .suggest(name, fixtures.map(super::inventory::Found::stem))),
            Err(namesakes) => Err(Diagnostic::new(format!("several fixtures are named `{name}`"))
                .note(namesakes.map(|found| &found.file.shown_path).join(", "))
                .hint("rename all but one of them")),
        }
    }
}

fn seed_rows(seed: &Node) -> Result<Vec<Map>> {
    let delimiter = seed.config.str("delimiter").and_then(|delimiter| delimiter.bytes().next());
    csv_rows(&fs_err::read(seed.file.absolute_path())?, delimiter.unwrap_or(b','))
}

fn csv_rows(text: &[u8], delimiter: u8) -> Result<Vec<Map>> {
    const ATTEMPT: &str = "cannot read the fixture's CSV";
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).flexible(true).from_reader(text.trim_ascii());
    let header = reader.headers().context(ATTEMPT)?.clone();
    let row = |record: csv::Result<csv::StringRecord>| {
        let record = record.context(ATTEMPT)?;
        if record.len() > header.len() {
            let line = record.position().map_or(0, csv::Position::line);
            return Err(Diagnostic::new(format!(
                "line {line} of the fixture has more values than the header has names"
            ))
            .hint("put a value that holds a comma in double quotes"));
        }
        let cell = |position| Json::from(record.get(position).filter(|cell: &&str| !cell.is_empty()));
        Ok(header.iter().enumerate().map(|(position, name)| (name.to_owned(), cell(position))).collect())
    };
    reader.records().map(row).collect()
}
