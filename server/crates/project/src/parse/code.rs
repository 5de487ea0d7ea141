//! The first render of each node that has code, which reveals its `config()` calls and its parents.

use std::sync::Arc;

use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tidemark_diagnostic::Diagnostic;
use tidemark_template::{BlockKind, has_jinja, scan_blocks};

use super::inventory::{Found, Inventory, Role};
use super::packages::PackageFiles;
use super::{Parser, Properties};
use crate::config::Layer;
use crate::document::Yaml;
use crate::{Details, Node, NodeKind, Operation, RunPhase, SourceFile};

/// dbt does not hash a larger seed, and gives its path as its checksum.
const HASHED_SEED_MIB: u64 = 1;

/// A node that has yet to meet its properties.
pub(super) struct Draft {
    pub node: Node,
    pub calls: Layer,
}

impl Parser {
    pub(super) fn drafts(&self, inventory: &Inventory) -> Vec<Draft> {
        let from_files = inventory.files().par_iter().flat_map_iter(|found| match found.role {
            Role::Code(NodeKind::Seed) => vec![self.seed(found)],
            Role::Code(NodeKind::Snapshot) => self.snapshots(found),
            Role::Code(kind) => vec![self.whole_file(kind, found)],
            _ => Vec::new(),
        });
        let from_yaml = inventory.properties.par_iter().flat_map_iter(|file| self.yaml_snapshots(file));
        let mut drafts: Vec<Draft> = from_files.collect();
        drafts.par_extend(from_yaml);
        drafts.extend(self.packages.iter().flat_map(|package| self.hooks(package)));
        drafts
    }

    fn file_node(&self, kind: NodeKind, found: &Found, names: &[&str]) -> Node {
        let package = &self.packages[found.package];
        let has_prefix = kind == NodeKind::Analysis && !self.packages.corrects_analyses;
        let path = if has_prefix { format!("analysis/{}", found.path) } else { found.path.clone() };
        let node = self.node(kind, package, &found.file, package.fqn(&path, names));
        Node { path, checksum: text_checksum(&found.file.text), ..node }
    }

    fn whole_file(&self, kind: NodeKind, found: &Found) -> Draft {
        let mut node = self.file_node(kind, found, &[found.stem()]);
        node.details = match kind {
            NodeKind::Model => Details::Model(Box::default()),
            NodeKind::Function => Details::Function(Box::default()),
            _ => Details::None,
        };
        let text = &*found.file.text;
        node.line = text.split_at(text.len() - text.trim_start().len()).0.matches('\n').count() + 1;
        node.raw_code = text.trim().into();
        if node.is_python() {
            let mut calls = Layer::default();
            calls.put("materialized", "table".into());
            return Draft { node, calls };
        }
        self.draft(node)
    }

    fn draft(&self, mut node: Node) -> Draft {
        if !has_jinja(&node.raw_code) {
            return Draft { node, calls: Layer::default() };
        }
        let mut recording = self.record(&node, |renderer| renderer.render_source(&node.jinja()).map(drop));
        self.keep_direct_calls(&mut recording.mentions, &node.package, &node.raw_code);
        node.mentions = recording.mentions;
        Draft { node, calls: recording.config }
    }

    fn seed(&self, found: &Found) -> Draft {
        let node = self.file_node(NodeKind::Seed, found, &[found.stem()]);
        let flags = [&self.globals.runtime.flags.other, &self.settings.flags];
        let limit = flags.iter().find_map(|flags| flags.get("maximum_seed_size_mib")?.as_u64());
        let checksum = seed_checksum(&found.file, limit.unwrap_or(HASHED_SEED_MIB));
        Draft { node: Node { checksum, ..node }, calls: Layer::default() }
    }

    /// A file without a block that calls `config` is one snapshot, named after the file.
    fn snapshots(&self, found: &Found) -> Vec<Draft> {
        let Some(blocks) = self.problems.keep(scan_blocks(&found.file.source(), &[BlockKind::Snapshot]))
        else {
            return Vec::new();
        };
        if blocks.is_empty() && found.file.text.contains("config") {
            let draft = self.whole_file(NodeKind::Snapshot, found);
            return if draft.calls.is_empty() { Vec::new() } else { vec![draft] };
        }
        let draft = |block: tidemark_template::Block| {
            let node = self.file_node(NodeKind::Snapshot, found, &[found.stem(), &block.name]);
            self.draft(Node { line: block.body.line(), raw_code: block.body.text().into(), ..node })
        };
        blocks.into_iter().map(draft).collect()
    }

    fn yaml_snapshots(&self, file: &Properties) -> Vec<Draft> {
        let draft = |(name, entry): (String, Yaml)| {
            let relation = entry.get("relation")?;
            let mut node = self.declared_node(NodeKind::Snapshot, file, entry, &[&name]);
            self.mentions_in(&node, relation).wanted().next()?;
            let expression = super::without_braces(relation.node.as_str()?);
            let sql = format!("select * from {{{{ {expression} }}}}");
            node.path = format!("{name}.sql");
            node.checksum = text_checksum(&node.file.text);
            node.raw_code = sql.as_str().into();
            Some(self.draft(node))
        };
        file.document.root().named_items("snapshots").filter_map(draft).collect()
    }

    fn hooks(&self, package: &PackageFiles) -> Vec<Draft> {
        let mut file = SourceFile::clone(&package.document.file);
        file.path = format!("./{}", file.path);
        let file = Arc::new(file);
        let mut drafts = Vec::new();
        for phase in [RunPhase::Start, RunPhase::End] {
            let hooks = package.document.root().get(phase.as_str()).into_iter().flat_map(Yaml::one_or_many);
            for (index, hook) in hooks.enumerate() {
                let Some(sql) = hook.get("sql").unwrap_or(hook).node.as_str() else {
                    hook.report(
                        Diagnostic::new("a hook must be text")
                            .hint("if it starts with `{{`, put it in quotes"),
                    );
                    continue;
                };
                let name = format!("{}-{}-{index}", package.package.name, phase.as_str());
                let path = format!("hooks/{name}.sql");
                let node = Node {
                    line: hook.line(),
                    raw_code: sql.into(),
                    checksum: text_checksum(&file.text),
                    tags: vec![phase.as_str().into()],
                    details: Details::Operation(Operation { phase, index }),
                    ..self.node(NodeKind::Operation, package, &file, package.fqn(&path, &[&name]))
                };
                drafts.push(self.draft(Node { path, ..node }));
            }
        }
        drafts
    }
}

/// A change of white space alone leaves it the same.
fn text_checksum(text: &str) -> String {
    hex::encode(Sha256::digest(text.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// A file that cannot be read is reported when it is loaded.
fn seed_checksum(file: &SourceFile, limit_mib: u64) -> String {
    let size = fs_err::metadata(file.absolute_path()).map_or(0, |metadata| metadata.len());
    if limit_mib != 0 && size > limit_mib.saturating_mul(1 << 20) {
        return file.path.clone();
    }
    let bytes = fs_err::read(file.absolute_path()).unwrap_or_default();
    match std::str::from_utf8(&bytes) {
        Ok(text) => hex::encode(Sha256::digest(text.replace("\r\n", "\n").trim())),
        Err(_) => hex::encode(Sha256::digest(&bytes)),
    }
}
