//! `selectors.yml`.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::json;
use tidemark_diagnostic::{Diagnostic, Result};

use super::spec::{Criterion, Operator, Reach, Spec};
use crate::document::{Document, Yaml};
use crate::{Json, Map};

const CRITERION_KEYS: &[&str] = &[
    "method",
    "value",
    "parents",
    "children",
    "parents_depth",
    "children_depth",
    "childrens_parents",
    "indirect_selection",
    "exclude",
];

#[derive(Debug, Default)]
pub(crate) struct Selectors {
    specs: IndexMap<String, Spec>,
    default: Option<String>,
    /// For the manifest.
    pub written: Map,
}

impl Selectors {
    /// Reads the file beside `project`, which is `dbt_project.yml`, if there is one.
    pub fn read(project: &Document) -> Self {
        let mut selectors = Self::default();
        let (folder, scope) = (project.file.package_root(), project.scope.clone());
        let file = Document::read_if_present(folder, "", "selectors.yml", scope, &project.problems);
        for (name, entry) in file.iter().flat_map(|file| file.root().named_items("selectors")) {
            let Some(definition) = entry.get("definition") else {
                entry.fail(
                    format!("the selector `{name}` has no `definition`"),
                    "add one, such as `definition: tag:nightly`",
                );
                continue;
            };
            if entry.parse("default") == Some(true) && selectors.default.replace(name.clone()).is_some() {
                entry.fail("more than one selector is the default", "keep `default: true` on one of them");
            }
            selectors.specs.extend(spec(definition).map(|spec| (name.clone(), spec)));
            let mut written = entry.json();
            written["definition"] = spelt_out(written["definition"].take());
            selectors.written.insert(name, written);
        }
        selectors
    }

    pub(super) fn default_name(&self) -> Option<&str> {
        self.default.as_deref()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.specs.keys().map(String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> Result<&Spec> {
        self.specs.get(name).ok_or_else(|| {
            let hint = if self.specs.is_empty() {
                "define it in selectors.yml".into()
            } else {
                format!("selectors.yml defines {}", self.names().join(", "))
            };
            Diagnostic::new(format!("there is no selector named `{name}`"))
                .hint(hint)
                .suggest(name, self.names())
        })
    }
}

fn spec(definition: Yaml) -> Option<Spec> {
    if definition.node.as_mapping().is_none() {
        return definition.keep(Criterion::parse(&definition.as_text()?)).map(Spec::Criterion);
    }
    let operators = [("union", Operator::Union), ("intersection", Operator::Intersection)];
    let Some((key, operator)) = operators.into_iter().find(|(key, _)| definition.get(key).is_some()) else {
        return Some(without(Spec::Criterion(criterion(definition)?), [definition]));
    };
    let is_exclusion = |item: &Yaml| item.get("exclude").is_some() && item.entries().count() == 1;
    let (exclusions, parts): (Vec<Yaml>, Vec<Yaml>) = definition.items(key).partition(is_exclusion);
    let combined = Spec::Combined(operator, parts.into_iter().filter_map(spec).collect());
    Some(without(combined, exclusions.into_iter().chain([definition])))
}

/// Takes away what any of `holders` lists under `exclude`.
fn without<'a>(included: Spec, holders: impl IntoIterator<Item = Yaml<'a>>) -> Spec {
    let excluded: Vec<Spec> =
        holders.into_iter().flat_map(|holder| holder.items("exclude")).filter_map(spec).collect();
    if excluded.is_empty() {
        return included;
    }
    Spec::Combined(Operator::Difference, vec![included, Spec::Combined(Operator::Union, excluded)])
}

fn criterion(definition: Yaml) -> Option<Criterion> {
    let text = |value: Yaml| crate::python::str(&value.json());
    if let Some(only) = definition.entries().exactly_one().ok().filter(|only| only.key != "method") {
        return only.keep(Criterion::new(only.key, &text(only)));
    }
    definition.check_keys(CRITERION_KEYS);
    let value = definition.get("value").map(text).or_else(|| definition.required("value"))?;
    let base = definition.keep(Criterion::new(&definition.required("method")?, &value))?;
    let reach = |key: &str| {
        let depth = definition.text(&format!("{key}_depth")).and_then(|depth| depth.parse().ok());
        (definition.parse(key) == Some(true)).then_some(Reach { depth })
    };
    Some(Criterion {
        parents: reach("parents"),
        children: reach("children"),
        childrens_parents: definition.parse("childrens_parents").unwrap_or(false),
        indirect: definition.text("indirect_selection").and_then(|mode| definition.keep(mode.parse())),
        ..base
    })
}

/// The definition with each short form, such as `tag:nightly+`, as a mapping.
fn spelt_out(definition: Json) -> Json {
    match definition {
        Json::String(text) => Criterion::parse(&text).map_or(text.into(), |criterion| {
            let method = [&criterion.method].into_iter().chain(&criterion.arguments).join(".");
            let mut long = json!({"method": method, "value": criterion.value});
            for (key, reach) in [("parents", criterion.parents), ("children", criterion.children)] {
                let Some(Reach { depth }) = reach else { continue };
                long[key] = true.into();
                if let Some(depth) = depth {
                    long[format!("{key}_depth")] = depth.to_string().into();
                }
            }
            if criterion.childrens_parents {
                long["childrens_parents"] = true.into();
            }
            long
        }),
        Json::Array(items) => items.into_iter().map(spelt_out).collect(),
        Json::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| (key, if field.is_array() { spelt_out(field) } else { field }))
            .collect(),
        other => other,
    }
}
