//! The context in which a node is first rendered, to learn its config and its parents.

use std::sync::Arc;

use parking_lot::Mutex;
use tidemark_diagnostic::Result;
use tidemark_template::{Call, Context, Library, Mode, Renderer, Value, value};

use super::config::Recorder;
use super::{Globals, Stage, arguments, model_value, node_name};
use crate::config::Layer;
use crate::problems::Problems;
use crate::{Mentions, Node, manifest};

/// What the template did.
#[derive(Default)]
pub(crate) struct Recording {
    pub config: Layer,
    pub mentions: Mentions,
}

pub(crate) struct ParseContext {
    pub globals: Arc<Globals>,
    pub problems: Arc<Problems>,
    /// The node as far as it is known.
    pub node: Node,
    pub recording: Mutex<Recording>,
}

struct Shared(Arc<ParseContext>);

impl ParseContext {
    pub fn renderer(self: &Arc<Self>, library: &Library) -> Renderer {
        library.renderer(self.globals.scope(&self.node.package, Mode::Parse, Shared(self.clone())))
    }
}

impl Shared {
    /// Other nodes are not known yet, so each of these functions gives the node's own relation.
    fn recorder(&self, name: &'static str, record: fn(&Call, &mut Mentions) -> Result<()>) -> Value {
        let context = self.0.clone();
        value::function(name, move |call: &Call| {
            record(call, &mut context.recording.lock().mentions)?;
            Ok(value::object(context.node.relation.to_relation()))
        })
    }
}

impl Context for Shared {
    fn get(&self, name: &str) -> Option<Value> {
        let ParseContext { globals, node, .. } = &*self.0;
        Some(match name {
            "ref" => globals.ref_object(
                self.recorder("ref", |call, seen| arguments::reference(call).map(|to| seen.refs.push(to))),
                &globals.runtime,
            ),
            "source" => {
                self.recorder("source", |call, seen| arguments::source(call).map(|to| seen.sources.push(to)))
            }
            "metric" => self.recorder("metric", |call, seen| {
                arguments::names(call, "metric").map(|to| seen.metrics.push(to))
            }),
            "function" => self.recorder("function", |call, seen| {
                arguments::names(call, "function").map(|to| seen.functions.push(to))
            }),
            "config" => value::object(Recorder(self.0.clone())),
            "model" => model_value(manifest::unlinked_json(node)),
            "graph" => value::from_json(&serde_json::json!({})),
            "selected_resources" => value::list(Vec::<Value>::new()),
            _ => {
                let own = node_name(name, node);
                return own.or_else(|| globals.get(name, &node.package, &globals.runtime, Stage::Parse));
            }
        })
    }
}
