//! What all the cells of one column have in common.

use itertools::Itertools;

use crate::moment::{self, Moment, Order};
use crate::number::{self, Form, Mark, Width};

/// A cell to name in a message.
#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub line: u64,
    pub text: String,
}

#[derive(Clone, Copy)]
struct Cell<'a> {
    line: u64,
    text: &'a str,
}

impl Cell<'_> {
    /// Keeps the first cell for which `condition` holds.
    fn keep(self, slot: &mut Option<Example>, condition: bool) {
        if condition && slot.is_none() {
            *slot = Some(Example { line: self.line, text: crate::excerpt(self.text) });
        }
    }
}

/// How many cells one way of reading accepts.
#[derive(Clone, Default)]
pub(crate) struct Fit {
    pub hits: u64,
    pub first_miss: Option<Example>,
}

impl Fit {
    fn record(&mut self, cell: Cell, fits: bool) {
        self.hits += u64::from(fits);
        cell.keep(&mut self.first_miss, !fits);
    }
}

/// The column as numbers with one decimal mark.
#[derive(Clone, Default)]
pub(crate) struct Numbers {
    pub fit: Fit,
    pub width: Width,
    /// The most decimals in a cell, not counting trailing zeros.
    pub scale: usize,
    pub exceeds_double: bool,
    pub code: Option<Example>,
    /// A cell with thousands marks, a decimal comma or an odd sign.
    pub respelled: Option<Example>,
}

impl Numbers {
    fn record(&mut self, cell: Cell, mark: Mark, form: Option<Form>, plain: &str) {
        self.fit.record(cell, form.is_some());
        let Some(form) = form else { return };
        let (whole, fraction) = number::parts(plain);
        self.width = self.width.max(number::width(whole));
        self.scale = self.scale.max(fraction.len());
        self.exceeds_double = self.exceeds_double || !number::fits_double(plain);
        cell.keep(&mut self.code, form.code_like);
        cell.keep(
            &mut self.respelled,
            form.grouped || form.odd_sign || (form.has_decimals && mark == Mark::Comma),
        );
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum DbtSpelling {
    Date,
    SpaceAndSeconds,
    WithT,
}

/// The column as dates.
#[derive(Clone, Default)]
pub(crate) struct Moments {
    pub fits: [Fit; 3],
    /// A cell that is two different dates.
    pub doubt: Option<Example>,
    pub doubt_is_dotted: bool,
    /// Some cell can only be month first.
    pub has_month_first: bool,
    pub short_year: Option<Example>,
    pub with_time: Option<Example>,
    pub with_offset: Option<Example>,
    pub without_offset: Option<Example>,
    pub has_fraction: bool,
    /// A cell for which dbt leaves the column as text, since it knows three spellings and never mixes them.
    pub foreign_to_dbt: Option<Example>,
    dbt_spelling: Option<DbtSpelling>,
    /// Some cell ends in `Z` or an offset in digits.
    pub has_iso_offset: bool,
    /// A cell that does not start as `2024-01-31`.
    pub respelled: Option<Example>,
}

impl Moments {
    fn record(&mut self, cell: Cell, moment: Option<&Moment>) {
        for order in Order::ALL {
            self.fits[order as usize].record(cell, moment.is_some_and(|m| m.dates[order as usize].is_some()));
        }
        let Some(moment) = moment else { return };
        if let [Some(day_first), Some(month_first), _] = moment.dates
            && day_first != month_first
        {
            self.doubt_is_dotted = moment.dotted && (self.doubt.is_none() || self.doubt_is_dotted);
            cell.keep(&mut self.doubt, true);
        }
        let is_iso = matches!(
            cell.text.as_bytes(),
            [b'0'..=b'9', _, b'0'..=b'9', _, b'-', _, _, b'-', _, b'0'..=b'9', ..]
        );
        cell.keep(&mut self.respelled, !is_iso);
        cell.keep(&mut self.short_year, moment.short_year);
        cell.keep(&mut self.with_time, moment.time.is_some());
        cell.keep(&mut self.with_offset, moment.offset.is_some());
        cell.keep(&mut self.without_offset, moment.offset.is_none());
        self.has_month_first |= matches!(moment.dates, [None, Some(_), _]);
        let spelling = match (cell.text.as_bytes().get(10), cell.text.len()) {
            (None, _) => Some(DbtSpelling::Date),
            (Some(b'T'), _) => Some(DbtSpelling::WithT),
            (_, 18 | 19) => Some(DbtSpelling::SpaceAndSeconds),
            _ => None,
        };
        self.dbt_spelling = self.dbt_spelling.or(spelling);
        cell.keep(&mut self.foreign_to_dbt, spelling.is_none() || spelling != self.dbt_spelling);
        self.has_iso_offset |= moment.offset.is_some() && !cell.text.ends_with(['C', 'T']);
        self.has_fraction |= moment.has_fraction();
    }
}

#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// Cells that are not NULL.
    pub filled: u64,
    pub null_word: Option<Example>,
    pub booleans: Fit,
    pub numbers: [Numbers; 2],
    /// `NaN` and `Infinity`.
    pub specials: u64,
    /// A cell like `1,500`, and one like `1.500`, which are numbers under either mark.
    pub comma_doubt: Option<Example>,
    pub point_doubt: Option<Example>,
    /// Cells like `555 123 456`.
    pub phone_like: u64,
    /// Cells like `45321`, and like `$7` or `5 kg`. Each is counted only while every cell has been one.
    pub day_counts: u64,
    pub measures: u64,
    pub moments: Moments,
    /// Some cell is text to dbt too, whatever else the column holds.
    pub wordy: bool,
    plain: String,
}

pub(crate) fn is_null(trimmed: &str) -> bool {
    trimmed.is_empty() || trimmed.eq_ignore_ascii_case("null")
}

pub(crate) fn as_boolean(text: &str) -> Option<&'static str> {
    ["true", "false"].into_iter().find(|word| text.eq_ignore_ascii_case(word))
}

pub(crate) fn as_number(text: &str) -> Option<f64> {
    Mark::ALL.into_iter().find_map(|mark| {
        let mut plain = String::new();
        number::read(text, mark, &mut plain).and_then(|_| plain.parse().ok())
    })
}

/// Whether a cell is a number, a date or a boolean, and so not a heading.
pub(crate) fn is_value(text: &str) -> bool {
    as_boolean(text).is_some() || as_number(text).is_some() || Moment::read(text).is_some()
}

/// A number, perhaps with a currency, a percent sign or a short unit.
fn is_measure(text: &str) -> bool {
    let bare =
        text.split_once(' ').filter(|(_, unit)| unit.len() <= 4 && unit.chars().all(char::is_alphabetic));
    as_number(
        bare.map_or(text, |(number, _)| number).replace(['$', '€', '£', '¥', '₩', '₫', '₽', '%'], "").trim(),
    )
    .is_some()
}

impl Profile {
    pub fn observe(&mut self, line: u64, raw: &str) {
        let cell = Cell { line, text: raw.trim() };
        if is_null(cell.text) {
            cell.keep(&mut self.null_word, !cell.text.is_empty());
            return;
        }
        self.filled += 1;
        let is_boolean = as_boolean(cell.text).is_some();
        self.booleans.record(cell, is_boolean);
        let is_number = self.observe_number(cell);
        let moment = if is_number || is_boolean { None } else { Moment::read(cell.text) };
        self.moments.record(cell, moment.as_ref());
        self.day_counts +=
            u64::from(self.day_counts + 1 == self.filled && moment::from_serial(cell.text).is_some());
        self.measures += u64::from(self.measures + 1 == self.filled && is_measure(cell.text));
        if !(self.wordy || is_boolean || is_number || moment.is_some()) {
            self.wordy =
                cell.text.bytes().any(|byte| byte.is_ascii_alphabetic() && !b"eETWZ".contains(&byte));
        }
    }

    fn observe_number(&mut self, cell: Cell) -> bool {
        if number::special(cell.text).is_some() {
            self.specials += 1;
            self.numbers.iter_mut().for_each(|numbers| numbers.fit.hits += 1);
            return true;
        }
        let is_digits = cell.text.bytes().all(|byte| byte.is_ascii_digit());
        let mut forms = [None; 2];
        for mark in Mark::ALL {
            forms[mark as usize] = if is_digits && mark == Mark::Comma {
                forms[Mark::Point as usize]
            } else {
                self.plain.clear();
                number::read(cell.text, mark, &mut self.plain)
            };
            self.numbers[mark as usize].record(cell, mark, forms[mark as usize], &self.plain);
        }
        if let [Some(point), Some(comma)] = forms {
            cell.keep(&mut self.comma_doubt, comma.has_decimals);
            cell.keep(&mut self.point_doubt, point.has_decimals);
            self.phone_like += u64::from(point.grouped && cell.text.len() == 11 && cell.text.contains(' '));
        }
        forms.iter().any(Option::is_some)
    }

    /// The decimal marks under which the most cells are numbers.
    pub fn best_marks(&self) -> Vec<Mark> {
        Mark::ALL.into_iter().max_set_by_key(|mark| self.numbers[*mark as usize].fit.hits)
    }

    /// The orders under which the most cells are dates.
    pub fn best_orders(&self) -> Vec<Order> {
        Order::ALL.into_iter().max_set_by_key(|order| self.moments.fits[*order as usize].hits)
    }

    /// The mark that the column proves the file to use.
    pub fn proven_mark(&self) -> Option<Mark> {
        let [mark] = self.best_marks()[..] else { return None };
        let numbers = &self.numbers[mark as usize];
        (numbers.fit.first_miss.is_none() && numbers.code.is_none()).then_some(mark)
    }

    /// The order that the column proves the file to use.
    pub fn proven_order(&self) -> Option<Order> {
        let [order] = self.best_orders()[..] else { return None };
        (self.moments.fits[order as usize].first_miss.is_none() && self.moments.short_year.is_none())
            .then_some(order)
    }
}
