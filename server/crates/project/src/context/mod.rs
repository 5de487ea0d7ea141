//! The names that Jinja sees: in YAML, while a node is parsed, and while it is compiled.

mod arguments;
mod config;
mod node_object;
mod parse;
mod reference;
mod run;
mod vars;

use std::sync::{Arc, OnceLock};

pub(crate) use node_object::unlinked_object;
pub(crate) use parse::{ParseContext, Recording};
pub(crate) use run::RunContext;
use tidemark_template::{Context, Library, Mode, Policy, Relation, Renderer, Scope, Value, value};
pub(crate) use vars::Vars;
use vars::{Stage, Var};

use crate::{Json, Node, NodeKind, Package, Quoting, RelationName, Runtime, Settings, Target};

/// What is the same for every template of one load.
pub(crate) struct Globals {
    project_name: Arc<str>,
    quoting: Quoting,
    package_versions: Vec<(Arc<str>, Option<String>)>,
    /// The invocation that loaded the project.
    pub runtime: Runtime,
    pub vars: Vars,
    /// Absent while the profile itself is being read.
    target: Option<Target>,
    target_value: OnceLock<Value>,
}

impl Globals {
    pub fn new(runtime: Runtime, vars: Vars) -> Self {
        let (project_name, quoting, package_versions) = Default::default();
        Self {
            project_name,
            quoting,
            package_versions,
            runtime,
            vars,
            target: None,
            target_value: OnceLock::new(),
        }
    }

    pub fn with_target(self, target: &Target) -> Self {
        Self { target: Some(target.clone()), ..self }
    }

    pub fn with_settings<'a>(self, settings: &Settings, packages: impl Iterator<Item = &'a Package>) -> Self {
        let package_versions =
            packages.map(|package| (package.name.clone(), package.version.clone())).collect();
        Self {
            project_name: settings.package.name.clone(),
            quoting: settings.quoting,
            package_versions,
            ..self
        }
    }

    fn ref_object(self: &Arc<Self>, function: Value, runtime: &Runtime) -> Value {
        value::object(reference::RefFunction { function, globals: self.clone(), runtime: runtime.clone() })
    }

    fn scope(&self, package: &str, mode: Mode, context: impl Context) -> Scope {
        let quoting = self.quoting.into();
        Scope { package: package.into(), mode, context: Arc::new(context), quoting, ..Scope::default() }
    }

    /// The names that need no node.
    fn get(
        self: &Arc<Self>,
        name: &str,
        package: &Arc<str>,
        runtime: &Runtime,
        stage: Stage,
    ) -> Option<Value> {
        Some(match name {
            "var" => value::object(Var {
                globals: self.clone(),
                package: package.clone(),
                overrides: runtime.overrides.clone(),
                stage,
            }),
            "target" => {
                let target = self.target.as_ref()?;
                self.target_value.get_or_init(|| value::from_json(&target.to_json())).clone()
            }
            "project_name" => Value::from(&*self.project_name),
            "invocation_id" => Value::from(&*runtime.invocation_id),
            "run_started_at" => value::timestamp(runtime.started_at),
            "thread_id" => Value::from(std::thread::current().name().unwrap_or("MainThread")),
            "flags" => {
                let flags =
                    runtime.flags.to_map().into_iter().map(|(name, flag)| (name.to_uppercase(), flag));
                value::from_json(&flags.collect())
            }
            "invocation_args_dict" => {
                let mut arguments = runtime.flags.to_map();
                arguments.insert("vars".into(), self.vars.command_line.clone().into());
                value::from_json(&arguments.into())
            }
            _ => return None,
        })
    }
}

/// Renders the Jinja in a YAML file, where macros and nodes are out of reach.
#[derive(Clone)]
pub(crate) struct YamlScope {
    pub globals: Arc<Globals>,
    pub package: Arc<str>,
    /// Such a file may read secret variables, and errors never quote it.
    pub holds_secrets: bool,
    /// The `doc` function, in descriptions.
    pub doc: Option<Value>,
}

impl YamlScope {
    pub fn new(globals: &Arc<Globals>, package: &Arc<str>) -> Self {
        Self { globals: globals.clone(), package: package.clone(), holds_secrets: false, doc: None }
    }

    pub fn renderer(&self) -> Renderer {
        let scope = self.globals.scope(&self.package, Mode::Execute, self.clone());
        Library::empty().renderer(Scope { allow_secrets: self.holds_secrets, ..scope })
    }
}

impl Context for YamlScope {
    fn get(&self, name: &str) -> Option<Value> {
        match name {
            "doc" => self.doc.clone(),
            "execute" => Some(Value::UNDEFINED),
            _ => self.globals.get(name, &self.package, &self.globals.runtime, Stage::Yaml),
        }
    }
}

impl From<Quoting> for Policy {
    fn from(Quoting { database, schema, identifier }: Quoting) -> Self {
        Self { database, schema, identifier }
    }
}

impl RelationName {
    /// The object that Jinja sees.
    pub fn to_relation(&self) -> Relation {
        let mut relation = Relation::new(
            Some(&*self.database).filter(|name| !name.is_empty()),
            Some(&self.schema),
            Some(&self.identifier),
        );
        relation.quote = self.quoting.into();
        relation
    }
}

/// The names that describe the node being rendered, apart from `model` and `config`.
fn node_name(name: &str, node: &Node) -> Option<Value> {
    let hooks = |key| node.config.get(key).map_or_else(|| value::list(Vec::<Value>::new()), value::from_json);
    Some(match name {
        "this" if node.kind == NodeKind::Operation => Value::from(()),
        "this" => value::object(node.relation.to_relation()),
        "database" => Value::from(&*node.relation.database),
        "schema" => Value::from(&*node.relation.schema),
        "pre_hooks" => hooks("pre-hook"),
        "post_hooks" => hooks("post-hook"),
        "sql" | "compiled_code" | "defer_relation" => Value::from(()),
        _ => return None,
    })
}

/// `model` is a node's JSON less its nulls, so that `model.version is defined` tells.
fn model_value(mut node: Json) -> Value {
    let drop_nulls = |fields: Option<&mut Json>| {
        if let Some(Json::Object(fields)) = fields {
            fields.retain(|_, field| !field.is_null());
        }
    };
    drop_nulls(node.get_mut("config"));
    drop_nulls(Some(&mut node));
    value::from_json(&node)
}
