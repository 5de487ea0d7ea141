//! A node in the manifest's shape, which is fixed by dbt's schema rather than by [`Node`].

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::{
    Column, Compiled, Constraint, ConstraintKind, Details, Fixture, Freshness, Json, Map, Node, NodeKind,
    Project, Semantic, Source, UnitTest,
};

/// Writes `"key": value` pairs into a map.
macro_rules! put {
    ($map:expr, {$($key:literal: $value:expr),* $(,)?}) => {{
        $($map.serialize_entry($key, &$value)?;)*
    }};
}

const NULL: Option<()> = None;

pub(super) struct Wire<'a> {
    pub node: &'a Node,
    pub compiled: Option<&'a Compiled>,
    /// Absent while the node is being parsed.
    pub project: Option<&'a Project>,
}

#[derive(serde::Serialize)]
struct DependsOn<'a> {
    macros: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<&'a str>>,
}

#[derive(serde::Serialize)]
struct Checksum<'a> {
    name: &'a str,
    checksum: &'a str,
}

#[derive(serde::Serialize)]
struct Docs<'a> {
    show: bool,
    node_color: Option<&'a Json>,
}

#[derive(serde::Serialize)]
struct Contract {
    enforced: bool,
    alias_types: bool,
    checksum: Option<String>,
}

#[derive(serde::Serialize)]
struct TestMetadata<'a> {
    name: &'a str,
    kwargs: &'a Map,
    namespace: Option<&'a str>,
}

#[derive(serde::Serialize)]
struct ColumnConfig<'a> {
    meta: &'a Map,
    tags: &'a [String],
}

impl Serialize for Wire<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let node = self.node;
        let mut map = serializer.serialize_map(None)?;
        put!(map, {
            "name": node.name, "resource_type": node.kind, "package_name": node.package, "path": node.path,
            "original_file_path": node.file.path, "unique_id": node.unique_id, "fqn": node.fqn,
            "config": node.config, "description": node.description,
            "created_at": self.project.map_or(0.0, Project::loaded_at),
        });
        if node.kind != NodeKind::UnitTest {
            put!(map, {"unrendered_config": node.config.unrendered()});
        }
        if node.kind != NodeKind::Source {
            put!(map, {"depends_on": self.depends_on()});
        }
        let mentions = &node.mentions;
        match &node.details {
            Details::Source(source) => self.source(&mut map, source)?,
            Details::UnitTest(test) => self.unit_test(&mut map, test)?,
            Details::Exposure(exposure) => put!(map, {
                "type": exposure.kind, "owner": exposure.owner, "label": exposure.label,
                "maturity": exposure.maturity,
                "url": exposure.url, "meta": node.meta(), "tags": node.tags, "refs": mentions.refs,
                "sources": mentions.sources, "metrics": mentions.metrics,
            }),
            Details::Semantic(semantic) => self.semantic(&mut map, semantic)?,
            _ => self.built(&mut map)?,
        }
        map.end()
    }
}

impl Wire<'_> {
    fn depends_on(&self) -> DependsOn<'_> {
        let parents = self.project.into_iter().flat_map(|project| {
            self.node.depends_on.iter().filter_map(|id| Some(project.nodes().get(id.0)?.unique_id.as_str()))
        });
        DependsOn {
            macros: &self.node.mentions.macros,
            nodes: (self.node.kind != NodeKind::Seed).then(|| parents.collect()),
        }
    }

    fn patch_path(&self) -> Option<String> {
        self.node.patch.as_ref().map(|(file, _)| format!("{}://{}", self.node.package, file.path))
    }

    /// Models, seeds, snapshots, tests, analyses, hooks and functions.
    fn built<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        let (config, relation) = (&node.config, &node.relation);
        let algorithm = match node.checksum.as_str() {
            "" => "none",
            path if path == node.file.path => "path",
            _ => "sha256",
        };
        let is_stored = node.has_relation()
            || node.kind == NodeKind::Function
            || (node.kind == NodeKind::Test
                && config.bool("store_failures").unwrap_or_else(|| {
                    self.project.is_some_and(|project| project.options().flags.store_failures)
                }));
        put!(map, {
            "database": relation.database, "schema": relation.schema, "alias": relation.identifier,
            "relation_name": is_stored.then(|| relation.to_string()),
            "checksum": Checksum { name: algorithm, checksum: &node.checksum },
            "tags": node.tags, "columns": Columns(&node.columns), "meta": node.meta(), "group": node.group,
            "docs": Docs { show: config.is_shown(), node_color: config.map("docs").get("node_color") },
            "patch_path": self.patch_path(), "build_path": NULL, "raw_code": node.raw_code,
            "doc_blocks": node.doc_blocks,
        });
        if node.kind == NodeKind::Seed {
            put!(map, {"root_path": node.file.package_root().to_string_lossy()});
            return Ok(());
        }
        self.code(map)?;
        match &node.details {
            Details::Model(model) => put!(map, {
                "access": config.access(), "version": model.version, "latest_version": model.latest_version,
                "constraints": constraints(&model.constraints, true),
                "deprecation_date": model.deprecation_date,
                "primary_key": model.primary_key, "time_spine": model.time_spine,
            }),
            Details::GenericTest(test) => put!(map, {
                "column_name": test.column_name, "file_key_name": test.file_key_name,
                "attached_node": Some(&test.attached_id).filter(|id| !id.starts_with("source.")),
                "test_metadata": TestMetadata {
                    name: &test.name, kwargs: &test.kwargs, namespace: test.namespace.as_deref(),
                },
            }),
            Details::Function(function) => put!(map, {
                "arguments": function.arguments, "returns": function.returns, "overloads": function.overloads,
            }),
            Details::Operation(hook) => put!(map, {"index": hook.index}),
            _ => {}
        }
        Ok(())
    }

    fn code<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let node = self.node;
        let crate::Contract { enforced, alias_types } = node.config.contract();
        let checksum = enforced.then(|| {
            let columns = node
                .columns
                .iter()
                .map(|column| (&column.name, &column.data_type, constraints(&column.constraints, false)));
            hex::encode(Sha256::digest(
                json!([columns.collect::<Vec<_>>(), constraints(node.constraints(), true)]).to_string(),
            ))
        });
        let compiled_path = self.compiled.zip(self.project).map(|(_, project)| {
            let target = &project.settings().target_path;
            format!("{}/compiled/{}", target.trim_prefix(project.root()).display(), node.artifact_path())
        });
        put!(map, {
            "language": if node.is_python() { "python" } else { "sql" }, "refs": node.mentions.refs,
            "sources": node.mentions.sources, "metrics": node.mentions.metrics,
            "functions": node.mentions.functions,
            "compiled_path": compiled_path, "contract": Contract { enforced, alias_types, checksum },
        });
        if let Some((compiled, project)) = self.compiled.zip(self.project) {
            let ctes = compiled
                .ctes
                .iter()
                .map(|cte| json!({"id": project.node(cte.node).unique_id, "sql": cte.definition()}));
            put!(map, {
                "compiled": true, "compiled_code": compiled.sql, "extra_ctes_injected": true,
                "extra_ctes": ctes.collect::<Vec<_>>(),
            });
        }
        Ok(())
    }

    fn source<M: SerializeMap>(&self, map: &mut M, source: &Source) -> Result<(), M::Error> {
        let node = self.node;
        let quoting = ["database", "schema", "identifier", "column"]
            .map(|part| (part, source.quoting.get(part).cloned()));
        put!(map, {
            "database": node.relation.database, "schema": node.relation.schema,
            "identifier": node.relation.identifier,
            "relation_name": node.relation.to_string(), "source_name": source.source_name,
            "source_description": source.source_description, "source_meta": source.source_meta,
            "loader": source.loader,
            "quoting": quoting.into_iter().collect::<Json>(), "loaded_at_field": source.loaded_at_field,
            "loaded_at_query": source.loaded_at_query,
            "freshness": source.freshness.as_ref().map(Freshness::to_json),
            "external": source.external, "columns": Columns(&node.columns), "meta": node.meta(),
            "tags": node.tags,
            "patch_path": self.patch_path(), "unrendered_database": source.unrendered_database,
            "unrendered_schema": source.unrendered_schema, "doc_blocks": node.doc_blocks,
        });
        Ok(())
    }

    fn unit_test<M: SerializeMap>(&self, map: &mut M, test: &UnitTest) -> Result<(), M::Error> {
        let rows = |fixture: &Fixture| {
            json!({
                "rows": fixture.rows, "format": fixture.format, "fixture": fixture.file,
            })
        };
        let given = test.given.iter().map(|given| {
            let mut written = rows(&given.fixture);
            written["input"] = given.input.as_str().into();
            written
        });
        put!(map, {
            "model": test.model_name, "given": given.collect::<Vec<_>>(), "expect": rows(&test.expect),
            "overrides": test.overrides, "checksum": self.node.checksum, "schema": self.node.relation.schema,
            "versions": test.versions, "version": test.version,
        });
        Ok(())
    }

    fn semantic<M: SerializeMap>(&self, map: &mut M, semantic: &Semantic) -> Result<(), M::Error> {
        let node = self.node;
        put!(map, {"group": node.group, "refs": node.mentions.refs});
        if node.kind != NodeKind::SemanticModel {
            put!(map, {"tags": node.tags});
        }
        if node.kind == NodeKind::Metric {
            put!(map, {"meta": node.meta(), "sources": node.mentions.sources, "metrics": Vec::<Json>::new()});
        }
        semantic.fields.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))
    }
}

struct Columns<'a>(&'a [Column]);

struct OneColumn<'a>(&'a Column);

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|column| (&column.name, OneColumn(column))))
    }
}

impl Serialize for OneColumn<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let column = self.0;
        let mut map = serializer.serialize_map(None)?;
        put!(map, {
            "name": column.name, "description": column.description, "meta": column.meta,
            "data_type": column.data_type,
            "constraints": constraints(&column.constraints, false), "quote": column.quote,
            "tags": column.tags,
            "config": ColumnConfig { meta: &column.meta, tags: &column.tags },
            "doc_blocks": column.doc_blocks,
        });
        for key in
            ["granularity", "dimension", "entity"].into_iter().filter(|key| !column.extra.contains_key(*key))
        {
            map.serialize_entry(key, &NULL)?;
        }
        column.extra.iter().try_for_each(|(key, value)| map.serialize_entry(key, value))?;
        map.end()
    }
}

#[derive(serde::Serialize)]
struct WireConstraint<'a> {
    r#type: ConstraintKind,
    name: &'a Option<String>,
    expression: &'a Option<String>,
    warn_unenforced: bool,
    warn_unsupported: bool,
    to: &'a Option<String>,
    to_columns: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<&'a [String]>,
}

fn constraints(constraints: &[Constraint], are_on_model: bool) -> Vec<WireConstraint<'_>> {
    let wire = constraints.iter().map(|constraint| WireConstraint {
        r#type: constraint.kind,
        name: &constraint.name,
        expression: &constraint.expression,
        warn_unenforced: constraint.warn_unenforced,
        warn_unsupported: constraint.warn_unsupported,
        to: &constraint.to,
        to_columns: &constraint.to_columns,
        columns: are_on_model.then_some(&constraint.columns),
    });
    wire.collect()
}
