//! The semantic layer: read into the graph and the manifest, with dbt's defaults filled in.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;
use tidemark_diagnostic::Diagnostic;

use super::{Parser, Properties};
use crate::config::{Layer, strings};
use crate::document::Yaml;
use crate::problems::Problems;
use crate::{Details, Json, Map, Node, NodeKind, RelationName, Semantic, python};

/// The keys of `defaults`, each with its value in `written` if it has one. A bare string is the `name`.
fn filled(defaults: Json, written: &Json) -> Json {
    let Json::Object(mut fields) = defaults else { return defaults };
    for (key, field) in &mut fields {
        let given = if key == "name" && written.is_string() { Some(written) } else { written.get(key) };
        match given.filter(|given| !given.is_null()) {
            Some(given) if key == "expr" => *field = python::str(given).into(),
            Some(given) if matches!(key.as_str(), "filter" | "where") => *field = filters(given),
            Some(given) if key.ends_with("window") => *field = window(given),
            Some(given) => field.clone_from(given),
            None => {}
        }
    }
    fields.into()
}

fn each(written: &Json, fill: impl Fn(&Json) -> Json) -> Json {
    written.as_array().into_iter().flatten().map(fill).collect()
}

fn optional(written: &Json, fill: impl Fn(&Json) -> Json) -> Json {
    if written.is_null() { Json::Null } else { fill(written) }
}

fn filters(written: &Json) -> Json {
    json!({"where_filters": strings(written).into_iter().map(|sql| json!({
        "where_sql_template": sql})).collect_vec(),
    })
}

/// `7 days` as a count and a granularity.
fn window(written: &Json) -> Json {
    let (count, unit) = written.as_str().and_then(|text| text.split_once(' ')).unwrap_or_default();
    json!({
        "count": count.parse::<u64>().unwrap_or(0),
        "granularity": unit.trim().to_lowercase().trim_end_matches('s'),
    })
}

fn input_measure(written: &Json) -> Json {
    filled(
        json!({
            "name": "", "filter": null, "alias": null, "join_to_timespine": false, "fill_nulls_with": null,
        }),
        written,
    )
}

fn input_metric(written: &Json) -> Json {
    filled(
        json!({"name": "", "filter": null, "alias": null, "offset_window": null, "offset_to_grain": null}),
        written,
    )
}

/// An entity, a measure or a dimension.
fn element(own: Json, written: &Json) -> Json {
    let mut fields =
        object(json!({"name": "", "description": null, "label": null, "expr": null, "config": {"meta": {}}}));
    fields.extend(object(own));
    let mut element = filled(fields.into(), written);
    for key in ["type", "agg"] {
        if let Some(Json::String(word)) = element.get_mut(key) {
            *word = word.to_lowercase();
        }
    }
    element
}

fn object(value: Json) -> Map {
    if let Json::Object(fields) = value { fields } else { Map::new() }
}

/// Filters hold Jinja that only the semantic layer can render.
fn read(written: Yaml) -> Json {
    if matches!(written.key, "filter" | "where" | "description" | "group_by" | "order_by") {
        written.raw()
    } else if written.node.as_mapping().is_some() {
        written.entries().map(|field| (field.key, read(field))).collect()
    } else if written.node.as_sequence().is_some() {
        written.one_or_many().map(read).collect()
    } else {
        written.json()
    }
}

fn semantic_model(written: &Json) -> Json {
    let entity = |entity: &Json| element(json!({"type": "primary", "role": null}), entity);
    let measure = |measure: &Json| {
        let own = json!({
            "agg": "sum", "agg_params": null, "non_additive_dimension": null, "agg_time_dimension": null,
        });
        let mut filled_in = element(own, measure);
        filled_in["non_additive_dimension"] = optional(&measure["non_additive_dimension"], |dimension| {
            filled(json!({"name": "", "window_choice": "min", "window_groupings": []}), dimension)
        });
        filled_in
    };
    let dimension = |dimension: &Json| {
        element(
            json!({"type": "categorical", "is_partition": false, "type_params": null, "metadata": null}),
            dimension,
        )
    };
    json!({
        "model": written["model"], "node_relation": null, "label": written["label"],
        "defaults": written["defaults"],
        "entities": each(&written["entities"], entity), "measures": each(&written["measures"], measure),
        "dimensions": each(&written["dimensions"], dimension), "metadata": null,
        "primary_entity": written["primary_entity"],
    })
}

fn metric(written: &Json) -> Json {
    let given = written.get("type_params").unwrap_or(written);
    let mut parameters = filled(json!({"expr": null, "window": null, "grain_to_date": null}), given);
    parameters["measure"] = optional(&given["measure"], input_measure);
    parameters["numerator"] = optional(&given["numerator"], input_metric);
    parameters["denominator"] = optional(&given["denominator"], input_metric);
    parameters["metrics"] = each(given.get("input_metrics").unwrap_or(&given["metrics"]), input_metric);
    parameters["cumulative_type_params"] = optional(&given["cumulative_type_params"], |cumulative| {
        filled(json!({"window": null, "grain_to_date": null, "period_agg": "first"}), cumulative)
    });
    parameters["conversion_type_params"] = optional(&given["conversion_type_params"], |conversion| {
        let defaults = json!({
            "entity": "", "calculation": "conversion_rate", "window": null, "constant_properties": null,
        });
        let mut fields = filled(defaults, conversion);
        for key in ["base_measure", "conversion_measure"] {
            fields[key] = optional(&conversion[key], input_measure);
        }
        fields
    });
    let conversion = &parameters["conversion_type_params"];
    let measures = [&parameters["measure"], &conversion["base_measure"], &conversion["conversion_measure"]];
    parameters["input_measures"] =
        measures.into_iter().filter(|measure| !measure.is_null()).cloned().collect();
    let defaults =
        json!({"label": written["name"], "type": "simple", "filter": null, "time_granularity": null});
    let mut metric = filled(defaults, written);
    metric["type"] = python::str(&metric["type"]).to_lowercase().into();
    metric["type_params"] = parameters;
    metric["metadata"] = Json::Null;
    metric
}

fn saved_query(written: &Json, home: &RelationName) -> Json {
    let parameters = json!({"metrics": [], "group_by": [], "where": null, "order_by": [], "limit": null});
    let export = |export: &Json| {
        let config = &export["config"];
        let own = json!({
            "export_as": written["config"].get("export_as").unwrap_or(&json!("table")),
            "alias": export["name"],
        });
        let mut filled = filled(own, config);
        filled["schema_name"] = config.get("schema").cloned().unwrap_or_else(|| json!(home.schema));
        filled["database"] = json!(home.database);
        json!({
            "name": export["name"], "config": filled,
            "unrendered_config": config.as_object().cloned().unwrap_or_default(),
        })
    };
    json!({
        "query_params": filled(parameters, &written["query_params"]),
        "exports": each(&written["exports"], export),
        "label": written["label"], "metadata": null,
    })
}

impl Parser {
    pub(super) fn semantic_layer(&self, file: &Properties) -> Vec<Node> {
        let root = file.document.root();
        let mut nodes = Vec::new();
        for (name, entry) in root.named_items("semantic_models") {
            let written = read(entry);
            let mut node =
                self.semantic_node(NodeKind::SemanticModel, file, entry, &name, semantic_model(&written));
            node.mentions = entry.get("model").map_or_default(|model| self.mentions_in(&node, model));
            for (name, measure) in entry
                .named_items("measures")
                .filter(|(_, measure)| measure.parse("create_metric") == Some(true))
            {
                let fields = metric(&json!({
                    "name": name, "label": measure.text("label"), "measure": name,
                    "expr": measure.text("expr"),
                }));
                let mut created = self.semantic_node(NodeKind::Metric, file, measure, &name, fields);
                created.config = created
                    .config
                    .with("enabled", (node.config.enabled() && created.config.enabled()).into());
                if created.description.is_empty() {
                    created.description = format!("Metric created from measure {name}");
                }
                nodes.push(created);
            }
            nodes.push(node);
        }
        for (name, entry) in root.named_items("metrics") {
            nodes.push(self.metric_node(file, entry, &name));
        }
        for (name, entry) in root.named_items("saved_queries") {
            let written = read(entry);
            let mut node = self.semantic_node(
                NodeKind::SavedQuery,
                file,
                entry,
                &name,
                saved_query(&written, &self.home),
            );
            node.mentions.metrics = strings(&written["query_params"]["metrics"])
                .into_iter()
                .map(|name| vec![name.into()])
                .collect();
            nodes.push(node);
        }
        nodes.extend(
            root.named_items("models").flat_map(|(name, entry)| self.inline_semantics(file, &name, entry)),
        );
        nodes
    }

    /// The newer form, in which a model's entry turns on its semantic model and lists its metrics.
    fn inline_semantics(&self, file: &Properties, model: &str, entry: Yaml) -> Vec<Node> {
        let is_on = |switch: &Yaml| switch.node.as_bool().or_else(|| switch.parse("enabled")).unwrap_or(true);
        let Some(switch) = entry.get("semantic_model").filter(is_on) else { return Vec::new() };
        let name = switch.text("name").unwrap_or_else(|| model.into());
        let of_columns = |key: &str| -> Vec<Json> {
            let declared = entry
                .named_items("columns")
                .filter_map(|(column, entry)| Some((column, read(entry.get(key)?))));
            let element = |(column, written): (String, Json)| {
                let given = if written.is_string() { json!({"type": written}) } else { written };
                filled(
                    json!({"name": column, "expr": column, "type": null, "label": null, "description": null}),
                    &given,
                )
            };
            declared.map(element).collect()
        };
        let fields = semantic_model(&json!({
            "model": format!("ref('{model}')"), "entities": of_columns("entity"),
            "dimensions": of_columns("dimension"),
            "defaults": {"agg_time_dimension": entry.text("agg_time_dimension")},
            "primary_entity": entry.text("primary_entity"),
        }));
        let mut node = self.semantic_node(NodeKind::SemanticModel, file, switch, &name, fields);
        node.mentions.refs.push(crate::Ref { name: model.into(), package: None, version: None });
        let metrics = entry.named_items("metrics").map(|(metric, entry)| {
            let mut metric = self.metric_node(file, entry, &metric);
            if let (Details::Semantic(semantic), Some(agg)) = (&mut metric.details, entry.text("agg")) {
                semantic.fields["type_params"]["metric_aggregation_params"] =
                    json!({"semantic_model": name, "agg": agg});
            }
            metric
        });
        metrics.chain([node]).collect()
    }

    fn metric_node(&self, file: &Properties, entry: Yaml, name: &str) -> Node {
        let written = read(entry);
        let fields = metric(&written);
        let parameters = &fields["type_params"];
        let listed = parameters["metrics"].as_array().into_iter().flatten();
        let newer = ["input_metric", "base_metric", "conversion_metric"]
            .map(|key| optional(&written[key], input_metric));
        let inputs = listed.chain([&parameters["numerator"], &parameters["denominator"]]).chain(&newer);
        let metrics = inputs.filter_map(|input| Some(vec![input["name"].as_str()?.to_owned()])).collect();
        let mut node = self.semantic_node(NodeKind::Metric, file, entry, name, fields);
        node.mentions.metrics = metrics;
        node
    }

    fn semantic_node(
        &self,
        kind: NodeKind,
        file: &Properties,
        entry: Yaml,
        name: &str,
        fields: Json,
    ) -> Node {
        let mut node = self.declared_node(kind, file, entry, &[name]);
        self.configure(&mut node, &[&Layer::of_entry(entry, &["meta", "tags", "group"])]);
        node.description = self.describe(entry).text;
        Node { details: Details::Semantic(Box::new(Semantic { fields: object(fields) })), ..node }
    }
}

fn field<'a>(node: &'a Node, key: &str) -> &'a Json {
    let Details::Semantic(semantic) = &node.details else { return &Json::Null };
    semantic.fields.get(key).unwrap_or(&Json::Null)
}

fn names_in(list: &Json) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(|item| item["name"].as_str())
}

/// Makes each metric a child of the semantic models that hold its measures.
pub(super) fn mention_measures(nodes: &mut [Node], problems: &Problems) {
    let models = || nodes.iter().enumerate().filter(|(_, node)| node.kind == NodeKind::SemanticModel);
    let by_name: HashMap<String, usize> =
        models().map(|(position, node)| (node.name.clone(), position)).collect();
    let measures = models().flat_map(|(position, node)| {
        names_in(field(node, "measures")).map(move |name| (name.into(), position))
    });
    let by_measure: HashMap<String, usize> = measures.collect();
    for node in nodes.iter_mut().filter(|node| node.kind == NodeKind::Metric) {
        let parameters = field(node, "type_params");
        let own_model = parameters["metric_aggregation_params"]["semantic_model"]
            .as_str()
            .and_then(|name| by_name.get(name));
        let find = |measure: &str| {
            let missing = || {
                Diagnostic::new(format!("no semantic model has a measure named `{measure}`")).at(node.place())
            };
            problems.keep(
                by_measure
                    .get(measure)
                    .ok_or_else(|| missing().suggest(measure, by_measure.keys().map(String::as_str))),
            )
        };
        let parents = names_in(&parameters["input_measures"]).filter_map(find).chain(own_model);
        node.depends_on = parents.unique().copied().map(crate::NodeId).collect();
    }
}

/// Tells each semantic model where its model is built.
pub(super) fn fill_in_relations(nodes: &mut [Node]) {
    for position in 0..nodes.len() {
        let node = &nodes[position];
        let Some(model) = node.depends_on.first().filter(|_| node.kind == NodeKind::SemanticModel) else {
            continue;
        };
        let relation = &nodes[model.0].relation;
        let place = json!({
            "alias": relation.identifier, "schema_name": relation.schema, "database": relation.database,
            "relation_name": relation.to_string(),
        });
        if let Details::Semantic(semantic) = &mut nodes[position].details {
            semantic.fields.insert("node_relation".into(), place);
        }
    }
}
