//! What properties files say about functions.

use std::sync::Arc;

use itertools::Itertools;
use tidemark_diagnostic::Diagnostic;

use super::Parser;
use crate::document::Yaml;
use crate::{Argument, Details, Function, Node, NodeKind, Overload, Returns};

impl Parser {
    pub(super) fn function(&self, entry: Yaml) -> Function {
        if entry.get("returns").is_none() {
            entry.fail("this function does not say what it returns", "add `returns: {data_type: …}`");
        }
        let overload = |item: Yaml| {
            Some(Overload {
                defined_in: item.required("defined_in")?,
                arguments: self.arguments(item),
                returns: self.returns(item),
                description: self.optional_description(item),
                raw_body: Arc::default(),
            })
        };
        Function {
            arguments: self.arguments(entry),
            returns: self.returns(entry).unwrap_or_default(),
            overloads: entry
                .items("overloads")
                .filter(|item| item.is_mapping())
                .filter_map(overload)
                .collect(),
        }
    }

    fn arguments(&self, entry: Yaml) -> Vec<Argument> {
        let argument = |(name, item): (String, Yaml)| {
            Some(Argument {
                name,
                data_type: item.required("data_type")?,
                description: self.optional_description(item),
                default_value: item.parse("default_value"),
            })
        };
        entry.named_items("arguments").filter_map(argument).collect()
    }

    fn returns(&self, entry: Yaml) -> Option<Returns> {
        let returns = entry.section("returns")?;
        Some(Returns {
            data_type: returns.required("data_type")?,
            description: self.optional_description(returns),
        })
    }

    fn optional_description(&self, entry: Yaml) -> Option<String> {
        entry.get("description").map(|_| self.describe(entry).text)
    }

    /// An overload's file is no node of its own: its body and its parents go to the function that lists it.
    pub(super) fn absorb_overloads(&self, nodes: &mut Vec<Node>) {
        let is_bare = |node: &mut Node| node.kind == NodeKind::Function && node.patch.is_none();
        let mut bare = nodes.extract_if(.., is_bare).collect_vec();
        for node in nodes.iter_mut() {
            let Details::Function(function) = &mut node.details else { continue };
            for overload in &mut function.overloads {
                let name = &overload.defined_in;
                let is_body = |file: &mut Node| file.package == node.package && file.name == *name;
                if let Some(body) = bare.extract_if(.., is_body).next() {
                    overload.raw_body = body.raw_code;
                    node.mentions.extend(body.mentions);
                } else if let Some((file, line)) = &node.patch {
                    let error = Diagnostic::new(format!("the overload `{name}` has no file of its own"));
                    let hint = format!("put its body in `{name}.sql`, and name that file in no other entry");
                    self.problems.error(error.at(file.place(*line)).hint(hint));
                }
            }
        }
        nodes.extend(bare);
    }
}
