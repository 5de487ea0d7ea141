//! Turns a project's files into nodes.
//!
//! Files are read, rendered and joined to their properties in parallel. Only linking is sequential.

mod checks;
mod code;
mod columns;
mod docs;
mod exposures;
mod functions;
mod generic_tests;
mod inventory;
mod link;
mod macros;
mod matching;
mod naming;
mod packages;
mod patches;
mod semantic;
mod sources;
mod test_names;
mod unit_tests;

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_template::{Library, LogLevel, Renderer};

use self::docs::Docs;
use self::inventory::Inventory;
use self::naming::Naming;
use self::packages::{PackageFiles, Packages};
use crate::config::Layer;
use crate::context::{Globals, ParseContext, Recording};
use crate::document::{Document, Yaml};
use crate::manifest::macros_named_in;
use crate::problems::Problems;
use crate::project::Contents;
use crate::select::Selectors;
use crate::settings::Root;
use crate::{
    Config, Details, LoadOptions, Mentions, Node, NodeId, NodeKind, RelationName, Settings, SourceFile,
    Target,
};

/// What every step of parsing shares.
struct Parser {
    settings: Settings,
    packages: Packages,
    globals: Arc<Globals>,
    problems: Arc<Problems>,
    library: Library,
    docs: Docs,
    naming: Naming,
    /// The target's database and schema.
    home: RelationName,
}

/// A properties file.
struct Properties {
    package: usize,
    /// Below its resource folder.
    path: String,
    document: Document,
}

pub(crate) fn project(options: &LoadOptions) -> Result<Contents, Vec<Diagnostic>> {
    let root = Root::find(options)?;
    let target = Target::of(&root, options)?;
    let problems = root.problems().clone();
    let (settings, packages, globals) = Packages::load(root, &target, options)?;
    let inventory = Inventory::read(&packages, &globals, options, &problems);
    let library = macros::library(&packages, &inventory, &problems);
    let docs = Docs::read(&packages, &inventory, &problems);
    let naming = Naming::new(&library, &packages);
    let home = RelationName {
        database: target.database.as_str().into(),
        schema: target.schema.as_str().into(),
        identifier: String::new(),
        quoting: settings.quoting,
    };
    let parser = Parser { settings, packages, globals, problems, library, docs, naming, home };

    let groups = parser.groups(&inventory.properties);
    let macros = parser.macros(&inventory.properties);
    let (mut nodes, mut disabled) =
        parser.nodes(&inventory).into_iter().partition(|node| node.config.enabled());
    let names = parser.link(&mut nodes, &mut disabled, &inventory);
    let graph = parser.graph(&nodes);
    parser.check(&nodes, &groups);
    let selectors = Selectors::read(&parser.packages.root().document);
    parser.problems.check()?;
    parser.packages.root().warn_of_unused_settings();

    Ok(Contents {
        options: options.clone(),
        packages: parser.packages.iter().map(|files| files.package.clone()).collect(),
        warnings: parser.problems.take_warnings(),
        settings: parser.settings,
        globals: parser.globals,
        library: parser.library,
        docs: parser.docs.into_blocks(),
        by_unique_id: OnceLock::new(),
        graph_value: OnceLock::new(),
        target,
        nodes,
        disabled,
        names,
        graph,
        macros,
        groups,
        selectors,
    })
}

impl Parser {
    /// Every node, enabled or not, with its parents still only named.
    fn nodes(&self, inventory: &Inventory) -> Vec<Node> {
        let drafts = self.drafts(inventory);
        let mut nodes = self.patch(drafts, &inventory.properties);
        self.absorb_overloads(&mut nodes);
        nodes.extend(self.sources(&inventory.properties));
        let declared = inventory
            .properties
            .par_iter()
            .flat_map_iter(|file| self.exposures(file).into_iter().chain(self.semantic_layer(file)));
        nodes.par_extend(declared);
        nodes
    }

    /// A node with what its file says about it. Its config has only the project's settings so far.
    fn node(&self, kind: NodeKind, package: &PackageFiles, file: &Arc<SourceFile>, fqn: Vec<String>) -> Node {
        let name = fqn.last().cloned().unwrap_or_default();
        Node {
            id: NodeId::default(),
            unique_id: format!("{kind}.{}.{name}", package.package.name),
            kind,
            package: package.package.name.clone(),
            path: String::new(),
            file: file.clone(),
            line: 1,
            patch: None,
            relation: RelationName { identifier: name.clone(), ..self.home.clone() },
            raw_code: Arc::default(),
            checksum: String::new(),
            config: self.packages.config(kind, package, &fqn, &[]),
            description: String::new(),
            doc_blocks: Vec::new(),
            columns: Vec::new(),
            tags: Vec::new(),
            group: None,
            depends_on: Vec::new(),
            mentions: Mentions::default(),
            details: Details::None,
            name,
            fqn,
        }
    }

    /// A node that an entry of a properties file defines. `names` end its fqn.
    fn declared_node(&self, kind: NodeKind, file: &Properties, entry: Yaml, names: &[&str]) -> Node {
        let package = &self.packages[file.package];
        let mut node = self.node(kind, package, &entry.document.file, package.fqn(&file.path, names));
        node.path.clone_from(&file.path);
        node.line = entry.line();
        node
    }

    /// Gives the node its final config: `layers` go over its package's settings.
    fn configure(&self, node: &mut Node, layers: &[&Layer]) {
        if layers.iter().any(|layer| !layer.is_empty()) {
            node.config = self.config_of(node, layers);
        }
        for tag in node.config.strings("tags") {
            if !node.tags.iter().any(|known| known == tag) {
                node.tags.push(tag.into());
            }
        }
        node.group = node.config.str("group").filter(|group| !group.is_empty()).map(String::from);
    }

    fn config_of(&self, node: &Node, layers: &[&Layer]) -> Config {
        self.packages.config(node.kind, self.packages.of(node), &node.fqn, layers)
    }

    /// Runs Jinja as `node` with `execute` off, and returns what it called.
    fn record(&self, node: &Node, render: impl FnOnce(&Renderer) -> Result<()>) -> Recording {
        let context = Arc::new(ParseContext {
            globals: self.globals.clone(),
            problems: self.problems.clone(),
            node: node.clone(),
            recording: parking_lot::Mutex::default(),
        });
        let renderer = context.renderer(&self.library);
        self.problems.keep(render(&renderer).map_err(|error| error.or_at(|| node.place())));
        for (level, message) in renderer.messages() {
            if level == LogLevel::Warn {
                self.problems.warn("JinjaLogWarning", Diagnostic::new(message).at(node.place()));
            }
        }
        let mut recording = std::mem::take(&mut *context.recording.lock());
        recording.mentions.macros = renderer.macros_called();
        recording
    }

    /// Forgets the macros that were called only by other macros, not by `code` itself.
    fn keep_direct_calls(&self, mentions: &mut Mentions, package: &str, code: &str) {
        if mentions.macros.len() > 1 {
            let named = macros_named_in(code, package, &self.library);
            mentions.macros.retain(|called| named.contains(called));
        }
    }

    /// What an expression such as `ref('orders')` in a properties file names.
    fn mentions_in(&self, node: &Node, written: Yaml) -> Mentions {
        let expression = without_braces(written.node.as_str().unwrap_or_default());
        let source = written.source(&format!("{{{{ {expression} }}}}"));
        let render = |renderer: &Renderer| {
            renderer.render_source(&source).map(drop).map_err(|error| error.at(written.place()))
        };
        let mentions =
            if expression.is_empty() { Mentions::default() } else { self.record(node, render).mentions };
        if mentions.wanted().next().is_none() {
            written.fail(
                format!("`{}` must name a node", written.key),
                "write ref('model') or source('source', 'table')",
            );
        }
        Mentions { macros: Vec::new(), ..mentions }
    }
}

/// A properties file may give an expression with or without `{{ }}` around it.
fn without_braces(expression: &str) -> &str {
    expression.trim().trim_start_matches("{{").trim_end_matches("}}")
}
