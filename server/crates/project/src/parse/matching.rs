//! Decides which node each entry of a properties file describes.

use std::collections::HashMap;

use itertools::Itertools;
use tidemark_diagnostic::Diagnostic;

use super::Parser;
use super::code::Draft;
use super::patches::Patch;
use crate::Node;

#[derive(Clone, Copy)]
pub(super) struct Assigned<'a> {
    pub patch: &'a Patch<'a>,
    /// Of several disabled namesakes, only the first gets the entry's tests.
    pub has_tests: bool,
}

pub(super) struct Matching<'a> {
    /// For each draft.
    pub assigned: Vec<Option<Assigned<'a>>>,
    /// Entries under the wrong section, each with the unique id of the node that has its name.
    pub misplaced: Vec<(&'a Patch<'a>, String)>,
}

/// The drafts of the right kind and name, by their positions.
#[derive(Default)]
struct Namesakes {
    own_enabled: Option<usize>,
    own_disabled: Vec<usize>,
    foreign_enabled: Option<usize>,
}

impl Parser {
    pub(super) fn match_up<'a>(&self, drafts: &[Draft], patches: &'a [Patch<'a>]) -> Matching<'a> {
        let by_name: HashMap<&str, Vec<usize>> = drafts
            .iter()
            .zip(0..)
            .map(|(draft, position)| (draft.node.name.as_str(), position))
            .into_group_map();
        let named = |stem: &String| by_name.get(stem.as_str()).map_or(&[][..], Vec::as_slice);
        let mut matching = Matching { assigned: vec![None; drafts.len()], misplaced: Vec::new() };
        let mut unsettled = Vec::new();
        for patch in patches {
            let stems = patch.file_stems();
            match stems.iter().find_map(|stem| self.namesakes(patch, named(stem), drafts)) {
                Some(Namesakes { own_enabled: Some(position), .. }) => matching.assign(patch, &[position]),
                Some(namesakes) => unsettled.push((patch, namesakes)),
                None => {
                    let mut others = stems.iter().flat_map(named).map(|position| &drafts[*position].node);
                    let other = others.find(|node| node.kind.is_refable() && node.kind != patch.kind);
                    warn_of_stray(patch, other, drafts);
                    matching.misplaced.extend(other.map(|node| (patch, node.unique_id.clone())));
                }
            }
        }
        // A project may disable a package's node and supply its own, which then takes the package's
        // entry unless it has one itself.
        for (patch, Namesakes { own_disabled, foreign_enabled, .. }) in unsettled {
            match foreign_enabled
                .filter(|position| matching.assigned[*position].is_none() || own_disabled.is_empty())
            {
                Some(position) => matching.assign(patch, &[position]),
                None => matching.assign(patch, &own_disabled),
            }
        }
        matching
    }

    fn namesakes(&self, patch: &Patch, named: &[usize], drafts: &[Draft]) -> Option<Namesakes> {
        let package = &self.packages[patch.file.package].package.name;
        let mut found: Option<Namesakes> = None;
        for &position in named.iter().filter(|position| drafts[**position].node.kind == patch.kind) {
            let Draft { node, calls } = &drafts[position];
            let is_enabled = || self.config_of(node, &[calls]).enabled();
            if node.package != *package {
                if is_enabled() {
                    found.get_or_insert_default().foreign_enabled.get_or_insert(position);
                }
            } else if named.len() == 1 || is_enabled() {
                found.get_or_insert_default().own_enabled.get_or_insert(position);
            } else {
                found.get_or_insert_default().own_disabled.push(position);
            }
        }
        found
    }
}

impl<'a> Matching<'a> {
    fn assign(&mut self, patch: &'a Patch<'a>, positions: &[usize]) {
        for (order, position) in positions.iter().enumerate() {
            if let Some(first) = self.assigned[*position].replace(Assigned { patch, has_tests: order == 0 }) {
                let error =
                    Diagnostic::new(format!("the {} `{}` is described twice", patch.kind, patch.name));
                let error = error.note(format!("it is also described at {}", first.patch.entry.place()));
                patch.entry.report(error.hint("keep one of the two entries"));
            }
        }
    }
}

fn warn_of_stray(patch: &Patch, other: Option<&Node>, drafts: &[Draft]) {
    let Patch { kind, name, entry, .. } = patch;
    if let Some(other) = other {
        let warning =
            Diagnostic::new(format!("`{name}` is a {}, and is listed under `{}`", other.kind, entry.key));
        entry
            .warn("WrongResourceSchemaFile", warning.hint(format!("move the entry under `{}s`", other.kind)));
        return;
    }
    let stem = patch.file_stems().into_iter().next().unwrap_or_default();
    let peers = drafts.iter().filter(|draft| draft.node.kind == *kind).map(|draft| draft.node.name.as_str());
    let warning =
        Diagnostic::new(format!("there is no {kind} named `{stem}`, so this entry and its tests do nothing"));
    entry.warn("NoNodeForYamlKey", warning.suggest(&stem, peers));
}
