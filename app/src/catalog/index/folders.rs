//! The three trees: by folder, by schema and by type.

use std::collections::BTreeMap;

use super::{Entry, Index, Marks};
use crate::catalog::{Branch, BranchRequest, FolderRow, Grouping};
use crate::ui::Tone;

/// Each grouping's root is the folder at its position here.
const GROUPINGS: [Grouping; 3] = [Grouping::Folder, Grouping::Schema, Grouping::Type];

#[derive(Default)]
struct Folder {
    parent: Option<usize>,
    folders: BTreeMap<String, usize>,
    entries: Vec<usize>,
    /// The entries here and below.
    size: usize,
}

pub(super) struct Folders {
    all: Vec<Folder>,
    /// Each entry's folder under each grouping.
    homes: Vec<[Option<usize>; 3]>,
}

fn path(entry: &Entry, grouping: Grouping) -> Option<Vec<&str>> {
    match grouping {
        _ if entry.hidden => None,
        Grouping::Folder => Some(entry.folder.as_ref()?.split('/').filter(|part| !part.is_empty()).collect()),
        Grouping::Schema => Some(vec![entry.schema.as_ref()?]),
        Grouping::Type => Some(vec![entry.kind.plural()]),
    }
}

impl Folders {
    pub fn new(entries: &[Entry]) -> Self {
        let mut folders =
            Self { all: GROUPINGS.map(|_| Folder::default()).into(), homes: vec![[None; 3]; entries.len()] };
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_cached_key(|at| entries[*at].name.to_lowercase());
        for at in order {
            for (root, grouping) in GROUPINGS.into_iter().enumerate() {
                let Some(path) = path(&entries[at], grouping) else { continue };
                let home = path.into_iter().fold(root, |parent, name| folders.enter(parent, name));
                folders.all[home].entries.push(at);
                folders.homes[at][root] = Some(home);
            }
        }
        folders
    }

    /// Finds or makes a subfolder, and counts one more entry in it.
    fn enter(&mut self, parent: usize, name: &str) -> usize {
        let unused = self.all.len();
        let id = *self.all[parent].folders.entry(name.to_owned()).or_insert(unused);
        if id == unused {
            self.all.push(Folder { parent: Some(parent), ..Folder::default() });
        }
        self.all[id].size += 1;
        id
    }

    /// The folders that hold an entry, under every grouping.
    fn around(&self, entry: usize) -> impl Iterator<Item = usize> {
        self.homes[entry].into_iter().flat_map(|home| std::iter::successors(home, |id| self.all[*id].parent))
    }

    pub fn trouble(&self, health: &[Tone]) -> Vec<Option<(Tone, usize)>> {
        let mut trouble = vec![None; self.all.len()];
        for (entry, &tone) in health.iter().enumerate().filter(|(_, tone)| **tone >= Tone::Warn) {
            for folder in self.around(entry) {
                trouble[folder] = match trouble[folder] {
                    Some((worst, count)) if worst >= tone => {
                        Some((worst, count + usize::from(worst == tone)))
                    }
                    _ => Some((tone, 1)),
                };
            }
        }
        trouble
    }

    pub fn branch(&self, index: &Index, request: &BranchRequest, marks: &Marks) -> Branch {
        let id = request.folder.unwrap_or(request.grouping as usize);
        let Some(folder) = self.all.get(id) else { return Branch::default() };
        let revealed = request.reveal.as_ref().and_then(|id| index.position(id));
        let row = |(name, &id): (&String, &usize)| FolderRow {
            id,
            name: name.clone(),
            nodes: self.all[id].size,
            trouble: marks.folders.get(id).copied().flatten(),
            holds_revealed: revealed.is_some_and(|entry| self.around(entry).any(|holder| holder == id)),
        };
        let mut nodes = index.links(&folder.entries, request.limit, marks);
        let is_left_out = |entry: &usize| {
            self.homes[*entry].contains(&Some(id)) && !folder.entries[..nodes.first.len()].contains(entry)
        };
        let extra = revealed.filter(is_left_out).map(|entry| index.link(entry, marks));
        nodes.first.extend(extra);
        Branch { folders: folder.folders.iter().map(row).collect(), nodes }
    }
}
