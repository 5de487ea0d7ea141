//! One node's page, at a cost that depends on that node alone.

use itertools::Itertools;
use tidemark_app::catalog::{Code, ColumnDetail, Inherited, Links, NodeDetail, TestDetail};
use tidemark_app::links::Venue;
use tidemark_diagnostic::secrets::mask;
use tidemark_engine::catalog::{self, Table};
use tidemark_engine::columns::ColumnLineage;
use tidemark_engine::{Engine, relation_of};
use tidemark_project::{Column, Macro, Node, NodeKind};

use super::directory::{Directory, kind_of, macro_path};
use super::health::Health;
use super::highlight::{Mention, highlight};
use super::{markdown, properties};

const NEIGHBOURS_LISTED: usize = 30;

#[derive(Clone, Copy)]
pub struct Describer<'a> {
    pub directory: &'a Directory,
    pub venue: Venue,
}

impl<'a> Describer<'a> {
    pub fn detail(self, position: usize, table: Option<&Table>, health: &Health) -> NodeDetail {
        let detail = match (self.directory.node(position), self.directory.macro_at(position)) {
            (Some(node), _) => self.node(node, table, health),
            (_, Some(found)) => NodeDetail {
                children: self.links(self.directory.callers(position), health),
                ..self.of_macro(found)
            },
            _ => NodeDetail::default(),
        };
        NodeDetail { node: self.directory.index.link(position, &health.marks), ..detail }
    }

    fn links(self, positions: &[usize], health: &Health) -> Links {
        self.directory.index.links(positions, NEIGHBOURS_LISTED, &health.marks)
    }

    fn node(self, node: &Node, table: Option<&Table>, health: &Health) -> NodeDetail {
        let Directory { project, index, .. } = self.directory;
        let parents = node.depends_on.iter().map(|parent| parent.0).collect_vec();
        let children = project.graph().children(node.id).filter(|child| !project.node(*child).kind.is_test());
        let macros = node.mentions.macros.iter().filter_map(|id| index.position(id)).collect_vec();
        let columns = self.columns(node, table);
        let description = match node.source() {
            Some(source) if node.description.trim().is_empty() => &source.source_description,
            _ => &node.description,
        };
        let url = node.exposure().and_then(|exposure| url::Url::parse(exposure.url.as_ref()?).ok());
        NodeDetail {
            path: node.file.shown_path.clone(),
            selector: Some(project.ls_selector(node)),
            materialized: (node.kind == NodeKind::Model).then(|| node.config.materialized().to_owned()),
            relation: node.has_relation().then(|| mask(&relation_of(node).label()).into_owned()),
            owner: properties::owner(project, node),
            tags: node.tags.clone(),
            url: url
                .filter(|url| ["http", "https"].contains(&url.scheme()))
                .map(|url| mask(url.as_str()).into_owned()),
            html: markdown::to_html(description, self.venue),
            properties: properties::properties(node),
            config: properties::config(node),
            tests: project.tests_of(node.id).map(|test| test_detail(test, node, &columns, health)).collect(),
            columns,
            code: (!node.raw_code.trim().is_empty()).then(|| self.source(node)),
            parents: self.links(&parents, health),
            children: self.links(&children.map(|child| child.0).sorted().collect_vec(), health),
            macros: self.links(&macros, health),
            last: health.last(node.id),
            freshness: health.freshness(node.id),
            concerns: health.concerns(node.id),
            ..NodeDetail::default()
        }
    }

    fn of_macro(self, found: &Macro) -> NodeDetail {
        let arguments = found.arguments.iter().map(|argument| ColumnDetail {
            name: argument.name.clone(),
            data_type: argument.data_type.clone(),
            html: markdown::to_html(&argument.description, self.venue),
            ..ColumnDetail::default()
        });
        let address = |mention: Mention<'_>| {
            let Mention::Macro(name) = mention else { return None };
            let id = if name.contains('.') {
                format!("macro.{name}")
            } else {
                format!("macro.{}.{name}", found.package)
            };
            (*id != *found.unique_id && self.directory.index.position(&id).is_some())
                .then(|| self.venue.node(&id))
        };
        NodeDetail {
            path: macro_path(&self.directory.project, found),
            html: markdown::to_html(&found.description, self.venue),
            properties: vec![
                ("Package".into(), found.package.to_string()),
                ("Unique id".into(), found.unique_id.clone()),
            ],
            columns: arguments.collect(),
            code: Some(highlight(&found.sql, &address)),
            ..NodeDetail::default()
        }
    }

    /// The table's columns in their order, then those that are only declared.
    fn columns(self, node: &Node, table: Option<&Table>) -> Vec<ColumnDetail> {
        let declared = |column: &Column| ColumnDetail {
            name: column.name.clone(),
            data_type: column.data_type.clone(),
            html: markdown::to_html(&column.description, self.venue),
            tags: column.tags.clone(),
            undocumented: false,
            absent: table.is_some(),
        };
        let mut unmatched = node.columns.iter().collect_vec();
        let mut columns = Vec::new();
        for real in table.iter().flat_map(|table| &table.columns) {
            let column = node.column(&real.name).or_else(|| node.column(&format!("\"{}\"", real.name)));
            unmatched.retain(|other| column.is_none_or(|column| column.name != other.name));
            columns.push(ColumnDetail {
                name: real.name.clone(),
                data_type: Some(real.data_type.clone()),
                undocumented: column.is_none(),
                absent: false,
                ..column.map_or_default(declared)
            });
        }
        columns.extend(unmatched.into_iter().map(declared));
        columns
    }

    fn parents(self, node: &Node) -> impl Iterator<Item = &'a Node> {
        node.depends_on.iter().map(move |parent| self.directory.project.node(*parent))
    }

    fn source(self, node: &Node) -> Code {
        let is_called = |parent: &Node, names: &[&str]| match parent.source() {
            Some(source) => names == [&source.source_name, &parent.name],
            None => {
                names.first() == Some(&&*parent.name) || names.starts_with(&[&parent.package, &parent.name])
            }
        };
        highlight(&node.raw_code, &|mention| {
            let id = match mention {
                Mention::Call(names) => {
                    &self.parents(node).find(|parent| is_called(parent, &names))?.unique_id
                }
                Mention::Macro(name) => {
                    let is_named =
                        |id: &&String| id.strip_suffix(name).is_some_and(|package| package.ends_with('.'));
                    node.mentions
                        .macros
                        .iter()
                        .find(is_named)
                        .filter(|id| self.directory.index.position(id).is_some())?
                }
                Mention::Relation(_) => return None,
            };
            Some(self.venue.node(id))
        })
    }

    pub fn compiled(self, node: &Node, sql: &str) -> Code {
        let relations = self.parents(node).map(|parent| (parent.relation.to_string(), parent)).collect_vec();
        highlight(sql, &|mention| {
            let Mention::Relation(name) = mention else { return None };
            relations
                .iter()
                .find(|(relation, _)| relation == name)
                .map(|(_, parent)| self.venue.node(&parent.unique_id))
        })
    }

    pub fn compiled_offline(self, engine: &Engine, node: &Node) -> Option<Code> {
        let sql = node.has_code().then(|| catalog::compile_offline(engine, node).ok())??;
        Some(self.compiled(node, &sql))
    }

    pub fn inherited(self, lineage: &ColumnLineage, unique_id: &str) -> Vec<Inherited> {
        let node = lineage.project().by_unique_id(unique_id);
        let descriptions = node.into_iter().flat_map(|node| lineage.inherited_descriptions(node));
        let inherited = descriptions.map(|(column, from)| Inherited {
            column,
            html: markdown::to_html(&from.description, self.venue),
            from_id: from.unique_id,
            from_node: from.node,
            from_column: from.column,
        });
        inherited.collect()
    }
}

fn test_detail(test: &Node, tested: &Node, columns: &[ColumnDetail], health: &Health) -> TestDetail {
    // A relationships test also depends on the node that it points at, whose columns it does not name.
    let own = test.generic_test().filter(|generic| generic.attached_to == Some(tested.id));
    let column = own.and_then(|generic| generic.column_name.as_deref()).map(|written| {
        let name = written.trim_matches('"');
        let names = || columns.iter().map(|column| column.name.as_str());
        names()
            .find(|known| *known == name)
            .or_else(|| names().find(|known| known.eq_ignore_ascii_case(name)))
            .unwrap_or(written)
    });
    TestDetail {
        id: test.unique_id.clone(),
        kind: kind_of(test.kind),
        label: own.map_or(&test.name, |generic| &generic.name).clone(),
        column: column.map(str::to_owned),
        last: health.last(test.id),
    }
}
