//! Finds nodes by id, by folder and by their words. The server and the static site both use it.

mod folders;
mod words;

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use self::folders::Folders;
use self::words::{Search, Words};
use super::{Branch, BranchRequest, Hit, Kind, Links, NodeLink};
use crate::ui::Tone;

/// What can be searched and listed of one node or macro.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub name: String,
    pub kind: Kind,
    /// The folder of its file; `None` for a test that a properties file declares.
    pub folder: Option<String>,
    pub schema: Option<String>,
    /// The description and the tags, as plain text.
    pub text: String,
    /// Each column's name and description.
    pub columns: Vec<(String, String)>,
    pub code: String,
    /// Left out of the tree and of search.
    pub hidden: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Index {
    entries: Vec<Entry>,
    #[serde(skip)]
    positions: OnceLock<HashMap<String, usize>>,
    #[serde(skip)]
    folders: OnceLock<Folders>,
    #[serde(skip)]
    words: OnceLock<Words>,
}

/// The columns that a table has and no properties file names, by the position of its entry.
///
/// They are kept apart from the index, since they change with each run and the index only with the files.
#[derive(Default, Serialize, Deserialize)]
pub struct StoredColumns {
    names: BTreeMap<usize, Vec<String>>,
    #[serde(skip)]
    words: OnceLock<Words>,
}

impl StoredColumns {
    pub fn new(names: BTreeMap<usize, Vec<String>>) -> Self {
        Self { names, words: OnceLock::new() }
    }

    fn of(&self, position: usize) -> &[String] {
        self.names.get(&position).map_or(&[], Vec::as_slice)
    }
}

/// The health of each entry and folder. The default knows nothing.
#[derive(Default, PartialEq)]
pub struct Marks {
    entries: Vec<Tone>,
    folders: Vec<Option<(Tone, usize)>>,
}

impl Marks {
    pub fn of(&self, position: usize) -> Tone {
        self.entries.get(position).copied().unwrap_or_default()
    }
}

impl Index {
    pub fn new(entries: Vec<Entry>) -> Self {
        Self { entries, positions: OnceLock::new(), folders: OnceLock::new(), words: OnceLock::new() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        let by_id = || self.entries.iter().enumerate().map(|(at, entry)| (entry.id.clone(), at)).collect();
        self.positions.get_or_init(by_id).get(id).copied()
    }

    pub fn link(&self, position: usize, marks: &Marks) -> NodeLink {
        let Entry { id, name, kind, .. } = &self.entries[position];
        NodeLink { id: id.clone(), name: name.clone(), kind: *kind, health: marks.of(position) }
    }

    pub fn links(&self, positions: &[usize], limit: usize, marks: &Marks) -> Links {
        Links {
            first: positions.iter().take(limit).map(|at| self.link(*at, marks)).collect(),
            total: positions.len(),
        }
    }

    /// Sums the entries' health up into their folders.
    pub fn marks(&self, entries: Vec<Tone>) -> Marks {
        Marks { folders: self.folders().trouble(&entries), entries }
    }

    pub fn branch(&self, request: &BranchRequest, marks: &Marks) -> Branch {
        self.folders().branch(self, request, marks)
    }

    /// The best matches. The first call builds the word list, so an empty search is a way to prepare.
    pub fn search(&self, text: &str, stored: &StoredColumns, marks: &Marks) -> Vec<Hit> {
        let search = Search([
            self.words.get_or_init(|| Words::of_entries(&self.entries)),
            stored.words.get_or_init(|| Words::of_columns(&stored.names)),
        ]);
        let hit = |at: usize| Hit {
            node: self.link(at, marks),
            folder: self.entries[at].folder.clone().unwrap_or_default(),
            found: words::explain(&self.entries[at], stored.of(at), text),
        };
        search.best(&self.entries, text).into_iter().map(hit).collect()
    }

    fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| Folders::new(&self.entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Found;

    fn index() -> Index {
        let model = |name: &str, folder: &str| Entry {
            id: name.into(),
            name: name.into(),
            folder: Some(folder.into()),
            ..Entry::default()
        };
        Index::new(vec![
            Entry { code: "select 1\nfrom läger".into(), ..model("stg_orders", "models/staging") },
            Entry {
                columns: vec![("order_total".into(), "In euros.".into())],
                ..model("orders", "models/marts")
            },
            Entry { text: "People who place orders.".into(), ..model("customers", "models/marts") },
            Entry { hidden: true, ..model("orders_secret", "models/marts") },
        ])
    }

    fn found(text: &str) -> Vec<(String, Found)> {
        let stored = StoredColumns::new([(2, vec!["postal_code".into()])].into());
        index()
            .search(text, &stored, &Marks::default())
            .into_iter()
            .map(|hit| (hit.node.name, hit.found))
            .collect()
    }

    #[test]
    fn an_exact_name_comes_first_and_a_description_last() {
        let names: Vec<String> = found("Orders").into_iter().map(|(name, _)| name).collect();
        assert_eq!(names, ["orders", "stg_orders", "customers"]);
    }

    #[test]
    fn a_hit_says_where_it_matched() {
        assert_eq!(found("order_total"), [("orders".into(), Found::Column("order_total".into()))]);
        assert_eq!(found("euros"), [("orders".into(), Found::Column("order_total".into()))]);
        assert_eq!(found("postal code"), [("customers".into(), Found::Column("postal_code".into()))]);
        assert_eq!(found("LÄGER"), [("stg_orders".into(), Found::Code("from läger".into()))]);
    }

    #[test]
    fn abbreviations_and_slips_find_a_name() {
        for text in ["cstmrs", "custmoers", "customerz"] {
            assert_eq!(found(text), [("customers".into(), Found::Name)], "{text}");
        }
        assert_eq!((found("zebra"), found(" .* ")), (vec![], vec![]));
    }

    #[test]
    fn folders_sum_up_trouble_and_reveal_a_node_past_the_limit() {
        let index = index();
        let marks = index.marks(vec![Tone::Warn, Tone::Bad, Tone::Good, Tone::Bad]);
        let branch = |folder| {
            index.branch(
                &BranchRequest { folder, limit: 1, reveal: Some("orders".into()), ..Default::default() },
                &marks,
            )
        };
        let models = branch(None).folders.remove(0);
        assert_eq!((models.nodes, models.trouble, models.holds_revealed), (3, Some((Tone::Bad, 1)), true));
        let subfolder = branch(Some(models.id)).folders.remove(0);
        let names: Vec<String> =
            branch(Some(subfolder.id)).nodes.first.into_iter().map(|node| node.name).collect();
        assert_eq!(names, ["customers", "orders"]);
    }
}
