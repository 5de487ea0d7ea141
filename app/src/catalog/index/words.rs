//! Search, through a sorted list of every word and where it occurs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::Entry;
use crate::catalog::{Found, Kind};

const MOST_HITS: usize = 50;
const MOST_TERMS: usize = 8;
const SNIPPET_CHARACTERS: usize = 120;

// What a word is worth in each part of a node.
const WHOLE_NAME: u32 = 400;
const NAME: u32 = 100;
const WHOLE_COLUMN: u32 = 70;
const COLUMN: u32 = 30;
const DESCRIPTION: u32 = 15;
const CODE: u32 = 5;

/// For each word, the entries that have it, with its greatest worth in each.
pub(super) struct Words(BTreeMap<String, Vec<(usize, u32)>>);

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// `stg_orders` as the one word `stgorders`.
fn joined(text: &str) -> String {
    words(text).collect()
}

/// Gathers the words of one entry after another.
#[derive(Default)]
struct Gathered(HashMap<String, Vec<(usize, u32)>>);

impl Gathered {
    fn add(&mut self, at: usize, word: String, worth: u32) {
        let places = self.0.entry(word).or_default();
        match places.last_mut() {
            Some((last, best)) if *last == at => *best = worth.max(*best),
            _ => places.push((at, worth)),
        }
    }

    fn add_text(&mut self, at: usize, text: &str, worth: u32) {
        words(text).for_each(|word| self.add(at, word, worth));
    }

    fn add_column(&mut self, at: usize, name: &str) {
        self.add(at, joined(name), WHOLE_COLUMN);
        self.add_text(at, name, COLUMN);
    }

    fn sorted(self) -> Words {
        Words(self.0.into_iter().collect())
    }
}

impl Words {
    pub fn of_entries(entries: &[Entry]) -> Self {
        let mut all = Gathered::default();
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.hidden) {
            all.add(at, joined(&entry.name), WHOLE_NAME);
            all.add_text(at, &entry.name, NAME);
            for (name, description) in &entry.columns {
                all.add_column(at, name);
                all.add_text(at, description, DESCRIPTION);
            }
            all.add_text(at, &entry.text, DESCRIPTION);
            all.add_text(at, &entry.code, CODE);
        }
        all.sorted()
    }

    pub fn of_columns(columns: &BTreeMap<usize, Vec<String>>) -> Self {
        let mut all = Gathered::default();
        for (at, names) in columns {
            for name in names {
                all.add_column(*at, name);
            }
        }
        all.sorted()
    }
}

/// Looks in the words of the project's files and in those of the database at once.
pub(super) struct Search<'a>(pub [&'a Words; 2]);

impl Search<'_> {
    /// The entries that have every word of `text`, best first.
    pub fn best(&self, entries: &[Entry], text: &str) -> Vec<usize> {
        let terms: Vec<String> = words(text).take(MOST_TERMS).collect();
        let each = terms.iter().map(|term| self.scores(term, true));
        let Some(mut scores) = each.reduce(|mut all, next| {
            all.retain(|at, score| next.get(at).inspect(|more| *score += *more).is_some());
            all
        }) else {
            return Vec::new();
        };
        if terms.len() > 1 {
            for (at, bonus) in self.scores(&terms.concat(), false) {
                *scores.entry(at).or_default() += bonus;
            }
        }
        // A test's name repeats those of its model and column, which are likelier to be wanted.
        let rank = |(at, score): (usize, u32)| {
            let Entry { kind, name, .. } = &entries[at];
            (
                Reverse(if kind.is_test() || *kind == Kind::Macro { score / 4 } else { score }),
                *kind,
                name.len(),
                at,
            )
        };
        let mut ranked: Vec<_> = scores.into_iter().map(rank).collect();
        if ranked.len() > MOST_HITS {
            ranked.select_nth_unstable(MOST_HITS);
            ranked.truncate(MOST_HITS);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(.., at)| at).collect()
    }

    fn starting_with(&self, start: &str) -> impl Iterator<Item = (&String, &Vec<(usize, u32)>)> {
        self.0.iter().flat_map(move |list| {
            list.0.range(start.to_owned()..).take_while(move |(word, _)| word.starts_with(start))
        })
    }

    /// Words that start with the term or, when there are none, names that resemble it.
    fn scores(&self, term: &str, allows_slips: bool) -> HashMap<usize, u32> {
        let mut scores: HashMap<usize, u32> = HashMap::new();
        for (word, places) in self.starting_with(term) {
            let closeness = if word == term { 10 } else { 4 };
            // The start of a whole name counts for little more than the start of one of its words.
            let most = if word == term { WHOLE_NAME } else { NAME + COLUMN };
            for &(at, worth) in places {
                raise(&mut scores, at, worth.min(most) * closeness);
            }
        }
        if scores.is_empty() && allows_slips {
            let initial: String = term.chars().take(1).collect();
            for (_, places) in self.starting_with(&initial).filter(|(word, _)| resembles(term, word)) {
                let in_names = places.iter().filter(|(_, worth)| *worth >= COLUMN);
                in_names.for_each(|&(at, worth)| raise(&mut scores, at, worth));
            }
        }
        scores
    }
}

fn raise(scores: &mut HashMap<usize, u32>, at: usize, score: u32) {
    let best = scores.entry(at).or_default();
    *best = score.max(*best);
}

/// The term abbreviates the word, or misspells it by one letter.
fn resembles(term: &str, word: &str) -> bool {
    let mut letters = word.chars();
    term.chars().all(|wanted| letters.any(|letter| letter == wanted))
        || (term.len() > 3 && term.len().abs_diff(word.len()) <= 1 && strsim::osa_distance(term, word) <= 1)
}

/// The part of the entry that has the most of the words, preferring names to prose and prose to code.
pub(super) fn explain(entry: &Entry, stored_columns: &[String], text: &str) -> Found {
    let terms: Vec<String> = words(text).take(MOST_TERMS).collect();
    let whole = terms.concat();
    let matched = |part: &str| {
        let part = part.to_lowercase();
        terms.iter().filter(|term| part.contains(*term)).count()
    };
    let in_name = |name: &str| if joined(name).contains(&whole) { terms.len() } else { matched(name) };
    let snippet = |line: &str| line.trim().chars().take(SNIPPET_CHARACTERS).collect();

    let mut best = (in_name(&entry.name), Found::Name);
    let mut offer = |count: usize, found: &dyn Fn() -> Found| {
        if count > best.0 {
            best = (count, found());
        }
    };
    let columns = entry.columns.iter().map(|(name, _)| name).chain(stored_columns);
    let exact = columns.clone().find(|name| joined(name) == whole);
    exact.into_iter().chain(columns).for_each(|name| offer(in_name(name), &|| Found::Column(name.clone())));
    entry.text.lines().for_each(|line| offer(matched(line), &|| Found::Description(snippet(line))));
    entry.columns.iter().for_each(|(name, about)| offer(matched(about), &|| Found::Column(name.clone())));
    entry.code.lines().for_each(|line| offer(matched(line), &|| Found::Code(snippet(line))));
    best.1
}
