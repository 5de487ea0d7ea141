//! From a column's profile to its type.

use itertools::Itertools;
use tidemark_report::seed::{Answer, Question, Remark};

use crate::Options;
use crate::moment::{Moment, Order};
use crate::number::{self, Mark, Width};
use crate::profile::{Example, Profile};

const TIMESTAMP: &str = "timestamp without time zone";
const TIME_WORDS: [&str; 8] = ["date", "day", "time", "timestamp", "on", "at", "since", "until"];

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub data_type: String,
    /// The type was not inferred, so PostgreSQL may yet refuse a cell.
    pub declared: bool,
    /// dbt would give the column of the clean file this same type unasked.
    pub dbt_agrees: bool,
    /// Cells that are not NULL.
    pub filled: u64,
    pub(crate) position: usize,
    pub(crate) spelling: Spelling,
}

/// How a cell becomes PostgreSQL's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Text,
    /// Right as it is, once trimmed.
    Plain,
    Boolean,
    Whole(Mark),
    Decimal(Mark),
    Date(Order),
    Timestamp(Order),
}

/// What the file as a whole says about a column that could be read in two ways.
pub(crate) struct Customs<'a> {
    pub options: &'a Options,
    pub marks: Vec<Mark>,
    pub orders: Vec<Order>,
    /// The separator is one that goes with decimal commas.
    pub may_use_commas: bool,
}

/// Decides one column, and collects what must be said or asked about it.
pub(crate) struct Judge<'a> {
    pub name: &'a str,
    pub profile: &'a Profile,
    pub customs: &'a Customs<'a>,
    pub remarks: &'a mut Vec<Remark>,
    pub questions: &'a mut Vec<Question>,
}

impl<'a> Judge<'a> {
    pub fn column(mut self, position: usize) -> Column {
        let options = self.customs.options;
        let declared = options.types.get(self.name).map(String::as_str).or_else(|| self.kept_type());
        let (data_type, spelling, dbt_agrees) = match declared {
            Some(data_type) => (data_type, self.declared(data_type), false),
            None => self.inferred(),
        };
        if let Some(Example { line, text }) = &self.profile.null_word
            && spelling == Spelling::Text
            && self.customs.options.tidy
        {
            self.info(format!("the word `{text}` on line {line} is read as an empty cell"));
        }
        let (name, data_type, filled) = (self.name.to_owned(), data_type.to_owned(), self.profile.filled);
        Column { name, data_type, declared: declared.is_some(), dbt_agrees, filled, position, spelling }
    }

    /// The present type of a known column, so that one stray cell is reported and changes no type.
    fn kept_type(&self) -> Option<&'a str> {
        const WIDENINGS: [&[&str]; 2] = [
            &["integer", "bigint", "double precision", "numeric"],
            &["date", TIMESTAMP, "timestamp with time zone"],
        ];
        let known = self.customs.options.known_columns.iter().find(|known| known.name == self.name)?;
        let present = known.data_type.as_deref()?;
        let (inferred, ..) =
            Judge { remarks: &mut Vec::new(), questions: &mut Vec::new(), ..*self }.inferred();
        let widens = |types: &[&str]| types.iter().skip_while(|name| **name != present).contains(&inferred);
        let has_codes =
            inferred == "text" && self.profile.numbers.iter().any(|numbers| numbers.code.is_some());
        let is_rounded = present == "double precision"
            && inferred != "text"
            && self
                .profile
                .best_marks()
                .iter()
                .any(|mark| self.profile.numbers[*mark as usize].exceeds_double);
        if is_rounded {
            return (inferred != "numeric").then_some("numeric");
        }
        let changes = self.profile.filled > 0 && (has_codes || WIDENINGS.into_iter().any(widens));
        (inferred != present && !changes).then_some(present)
    }

    fn inferred(&mut self) -> (&'static str, Spelling, bool) {
        let profile = self.profile;
        if profile.filled == 0 {
            return ("integer", Spelling::Plain, true);
        }
        if profile.booleans.first_miss.is_none() {
            return ("boolean", Spelling::Boolean, true);
        }
        let is_number = profile.numbers.iter().any(|numbers| numbers.fit.first_miss.is_none());
        let typed = if is_number && profile.specials < profile.filled {
            self.numbers()
        } else if profile.moments.fits.iter().any(|fit| fit.first_miss.is_none()) {
            self.moments()
        } else {
            self.explain_text();
            None
        };
        typed.unwrap_or(("text", Spelling::Text, profile.wordy))
    }

    fn numbers(&mut self) -> Option<(&'static str, Spelling, bool)> {
        let profile = self.profile;
        let as_written = &profile.numbers[*profile.best_marks().first()? as usize];
        let phone = as_written.respelled.as_ref().filter(|_| profile.phone_like == profile.filled);
        if let Some(Example { line, text }) = as_written.code.as_ref().or(phone) {
            let kept = format!("kept as text, so that `{text}` on line {line} stays as it is written");
            if text.ends_with([')', '-']) {
                self.caution(format!("{kept}; if it is a negative number, give the column a number type"));
            } else {
                self.info(kept);
            }
            return None;
        }
        let name = self.name.to_lowercase();
        let names_time = name.split(|c: char| !c.is_alphabetic()).any(|word| TIME_WORDS.contains(&word));
        if profile.day_counts == profile.filled && names_time {
            self.caution(
                "these numbers look like a spreadsheet's dates; if they are, give the column a date type",
            );
        }
        let mark = self.mark(false);
        let numbers = &profile.numbers[mark as usize];
        Some(match (numbers.scale + usize::from(profile.specials > 0), numbers.width) {
            (0, Width::Integer) => ("integer", Spelling::Whole(mark), true),
            (0, Width::Bigint) => ("bigint", Spelling::Whole(mark), false),
            (0, Width::Numeric) => ("numeric", Spelling::Whole(mark), false),
            _ if numbers.exceeds_double => ("numeric", Spelling::Decimal(mark), false),
            _ => ("double precision", Spelling::Decimal(mark), profile.specials == 0),
        })
    }

    fn moments(&mut self) -> Option<(&'static str, Spelling, bool)> {
        let moments = &self.profile.moments;
        // Packages are full of these, and their models are written for text.
        if let Some(Example { line, text }) = &moments.foreign_to_dbt
            && !(self.customs.options.tidy || moments.has_iso_offset || moments.respelled.is_some())
        {
            self.info(format!(
                "kept as text, as dbt keeps `{text}` on line {line}; `column_types` can make it a timestamp"
            ));
            return None;
        }
        if let (Some(with), Some(without)) = (&moments.with_offset, &moments.without_offset) {
            self.caution(format!(
                "kept as text, since `{}` on line {} has a time zone and `{}` on line {} has none",
                with.text, with.line, without.text, without.line
            ));
            return None;
        }
        let order = self.order();
        Some(match (&moments.with_offset, &moments.with_time) {
            (Some(_), _) => ("timestamp with time zone", Spelling::Timestamp(order), false),
            (None, Some(_)) => (TIMESTAMP, Spelling::Timestamp(order), !moments.has_fraction),
            (None, None) if moments.respelled.is_none() => ("date", Spelling::Plain, true),
            (None, None) => ("date", Spelling::Date(order), true),
        })
    }

    /// Points at the cell that keeps a column of mostly numbers, dates or booleans from being one.
    fn explain_text(&mut self) {
        let profile = self.profile;
        let numbers = profile.numbers.iter().filter(|n| n.code.is_none()).map(|n| (&n.fit, "numbers"));
        let dates = profile.moments.fits.iter().map(|fit| (fit, "dates"));
        let fits = numbers.chain(dates).chain([(&profile.booleans, "true or false")]);
        if let Some((fit, kind)) = fits.rev().max_by_key(|(fit, _)| fit.hits)
            && let Some(Example { line, text }) = &fit.first_miss
            && fit.hits * 2 >= profile.filled
        {
            let (hits, filled) = (fit.hits, profile.filled);
            self.caution(format!(
                "read as text because of `{text}` on line {line}, though {hits} of its {filled} values are {kind}"
            ));
        } else if let Some(Example { text, .. }) = &profile.numbers[0].fit.first_miss
            && profile.measures == profile.filled
        {
            self.caution(format!(
                "kept as text, since values like `{text}` would lose their unit as numbers"
            ));
        }
    }

    /// A declared type is PostgreSQL's to enforce; only the spellings that it would misread are rewritten.
    fn declared(&mut self, data_type: &str) -> Spelling {
        let written = data_type.to_lowercase();
        let (before, rest) = written.split_once('(').unwrap_or((&written, ""));
        let (size, after) = rest.split_once(')').unwrap_or_default();
        let moments = &self.profile.moments;
        match before.split_whitespace().chain(after.split_whitespace()).join(" ").as_str() {
            "smallint" | "int" | "integer" | "bigint" | "int2" | "int4" | "int8" => {
                Spelling::Whole(self.declared_mark(data_type, true))
            }
            "real" | "float" | "float4" | "float8" | "double precision" => {
                let mark = self.declared_mark(data_type, false);
                if self.customs.options.tidy && self.profile.numbers[mark as usize].exceeds_double {
                    self.caution(format!("some values have more digits than `{data_type}`, and are rounded"));
                }
                Spelling::Decimal(mark)
            }
            "numeric" | "decimal" => {
                let mark = self.declared_mark(data_type, false);
                let kept = size.split_once(',').map_or(Ok(0), |(_, scale)| scale.trim().parse());
                if !size.is_empty() && kept.is_ok_and(|kept| self.profile.numbers[mark as usize].scale > kept)
                {
                    self.caution(format!(
                        "some values have more decimals than `{data_type}`, and are rounded"
                    ));
                }
                Spelling::Decimal(mark)
            }
            "date" => {
                self.caution_dropped("time of day", moments.with_time.as_ref(), data_type);
                Spelling::Date(self.order())
            }
            "timestamp" | TIMESTAMP => {
                self.caution_dropped("time zone", moments.with_offset.as_ref(), data_type);
                Spelling::Timestamp(self.order())
            }
            "timestamptz" | "timestamp with time zone" => Spelling::Timestamp(self.order()),
            "boolean" | "bool" => Spelling::Boolean,
            _ => Spelling::Text,
        }
    }

    /// Whoever uploads may not know what type the project declares.
    fn declared_mark(&mut self, data_type: &str, is_whole: bool) -> Mark {
        let mark = self.mark(is_whole);
        let code = self.profile.numbers[mark as usize]
            .code
            .as_ref()
            .filter(|code| code.text.starts_with(['0', '+']));
        self.caution_dropped("leading zeros or plus", code.filter(|_| self.customs.options.tidy), data_type);
        mark
    }

    fn caution_dropped(&mut self, part: &str, example: Option<&Example>, data_type: &str) {
        if let Some(Example { line, text }) = example {
            self.caution(format!("`{data_type}` drops the {part} of values like `{text}` on line {line}"));
        }
    }

    fn mark(&mut self, is_whole: bool) -> Mark {
        let (profile, customs) = (self.profile, self.customs);
        let doubt = profile.comma_doubt.as_ref().or(profile.point_doubt.as_ref());
        let mark = match (&profile.best_marks()[..], doubt, customs.options.decimal_mark) {
            ([mark], ..) => *mark,
            (_, None, _) => Mark::Point,
            (_, Some(_), Some(mark)) => mark,
            (_, Some(example), None) => {
                let settled = match (&profile.comma_doubt, &profile.point_doubt, &customs.marks[..]) {
                    (Some(_), None, _) if is_whole => Some(Mark::Point),
                    (Some(_), None, [mark]) => Some(*mark),
                    (None, Some(_), [Mark::Point]) => Some(Mark::Point),
                    (None, Some(_), _) if !customs.may_use_commas => Some(Mark::Point),
                    _ => None,
                };
                let Some(mark) = settled else {
                    let answers = Mark::ALL.map(|mark| (mark.name(), number_under(mark, &example.text)));
                    self.ask("decimal_mark", example, "can be read as two different numbers", answers);
                    return Mark::Point;
                };
                mark
            }
        };
        if let Some(Example { text, .. }) = &profile.numbers[mark as usize].respelled {
            self.info(format!("`{text}` is read as {}", number_under(mark, text).unwrap_or_default()));
        }
        mark
    }

    fn order(&mut self) -> Order {
        let (moments, customs) = (&self.profile.moments, self.customs);
        let best = self.profile.best_orders();
        let set = customs.options.date_order;
        let answers = |example: &Example| {
            best.iter().map(|order| (order.name(), date_under(*order, &example.text))).collect_vec()
        };
        let order = match (&best[..], set, &moments.short_year, &moments.doubt) {
            // Under a declared type, PostgreSQL then refuses any day-first cell among them.
            (_, _, None, _) if moments.has_month_first => Order::Month,
            (_, Some(order), ..) if best.contains(&order) => order,
            ([order], Some(_), ..) | ([order], _, None, _) => *order,
            (_, _, Some(example), _) => {
                self.ask("date_order", example, "has a year of two digits", answers(example));
                return best.first().copied().unwrap_or(Order::Day);
            }
            (_, _, None, Some(example)) if !moments.doubt_is_dotted => {
                let [order] = customs.orders[..] else {
                    self.ask("date_order", example, "can be read as two different dates", answers(example));
                    return Order::Day;
                };
                order
            }
            _ => Order::Day,
        };
        if let Some(Example { text, .. }) = moments.doubt.as_ref().or(moments.respelled.as_ref())
            && let Some(date) = date_under(order, text)
        {
            self.info(format!("`{text}` is read as {date}"));
        }
        order
    }

    fn ask(
        &mut self,
        setting: &str,
        Example { line, text }: &Example,
        trouble: &str,
        answers: impl IntoIterator<Item = (&'static str, Option<String>)>,
    ) {
        if self.questions.iter().any(|question| question.setting == setting) {
            return;
        }
        let answers = answers.into_iter().filter_map(|(value, meaning)| Some((value.to_owned(), meaning?)));
        self.questions.push(Question {
            setting: setting.to_owned(),
            line: Some(*line),
            column: Some(self.name.to_owned()),
            text: format!("`{text}` in column `{}` on line {line} {trouble}", self.name),
            answers: answers.map(|(value, meaning)| Answer { value, meaning }).collect(),
        });
    }

    fn info(&mut self, text: impl std::fmt::Display) {
        self.remarks.push(Remark::info(format!("Column `{}`: {text}.", self.name)));
    }

    fn caution(&mut self, text: impl std::fmt::Display) {
        self.remarks.push(Remark::caution(format!("Column `{}`: {text}.", self.name)));
    }
}

fn number_under(mark: Mark, text: &str) -> Option<String> {
    let mut plain = String::new();
    number::read(text, mark, &mut plain)?;
    Some(match number::parts(&plain) {
        (whole, "") => whole.to_owned(),
        (whole, fraction) => format!("{whole}.{fraction}"),
    })
}

fn date_under(order: Order, text: &str) -> Option<String> {
    Some(Moment::read(text)?.dates[order as usize]?.format("%-d %B %Y").to_string())
}
