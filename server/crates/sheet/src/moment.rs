//! Dates and times as people write them.

use std::fmt::Write;
use std::time::Duration;

use chrono::{FixedOffset, Month, NaiveDate, NaiveTime, TimeDelta, Timelike, Weekday};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Day,
    Month,
    Year,
}

impl Order {
    pub const ALL: [Self; 3] = [Self::Day, Self::Month, Self::Year];

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day-first",
            Self::Month => "month-first",
            Self::Year => "year-first",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moment {
    /// The date under each [`Order`].
    pub dates: [Option<NaiveDate>; 3],
    pub time: Option<NaiveTime>,
    pub offset: Option<FixedOffset>,
    /// The year has two digits, and is taken to be between 1970 and 2069.
    pub short_year: bool,
    /// Written as 31.01.2024, which nobody writes month first.
    pub dotted: bool,
}

impl Moment {
    pub fn read(text: &str) -> Option<Self> {
        if !(6..=64).contains(&text.len()) {
            return None;
        }
        let mut cursor = Cursor(text);
        let mut moment = cursor.date()?;
        if !cursor.0.is_empty() {
            (cursor.eat("T") || cursor.eat(", ") || cursor.spaces()).then_some(())?;
            moment.time = Some(cursor.time()?);
            cursor.spaces();
            moment.offset = if cursor.0.is_empty() { None } else { Some(cursor.offset()?) };
        }
        (cursor.0.is_empty() && moment.dates.iter().any(Option::is_some)).then_some(moment)
    }

    /// Appends the ISO spelling, with a time if there is one or `with_time` is set.
    pub fn write(&self, order: Order, with_time: bool, out: &mut String) -> Option<()> {
        write!(out, "{}", self.dates[order as usize]?).ok()?;
        if let Some(time) = self.time.or(with_time.then_some(NaiveTime::MIN)) {
            write!(out, " {time}").ok()?;
        }
        self.offset.map_or(Ok(()), |offset| write!(out, "{offset}")).ok()
    }

    pub fn has_fraction(&self) -> bool {
        self.time.is_some_and(|time| time.nanosecond() > 0)
    }

    fn on(year: Digits, month: u32, day: u32) -> Self {
        Self { dates: [date(year, month, day); 3], short_year: year.count == 2, ..Self::default() }
    }
}

fn date(year: Digits, month: u32, day: u32) -> Option<NaiveDate> {
    let year = match (year.count, year.value) {
        (4, year @ 1..) => year,
        (2, year @ 70..) => 1900 + year,
        (2, year) => 2000 + year,
        _ => return None,
    };
    NaiveDate::from_ymd_opt(year.try_into().ok()?, month, day)
}

#[derive(Clone, Copy)]
struct Digits {
    value: u32,
    count: usize,
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    fn eat(&mut self, token: &str) -> bool {
        // Tokens are a byte or two, for which this is much quicker than `strip_prefix`.
        let is_next = self.0.bytes().take(token.len()).eq(token.bytes());
        if is_next {
            self.0 = &self.0[token.len()..];
        }
        is_next
    }

    fn take(&mut self, most: usize, wanted: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.bytes().take(most).take_while(wanted).count());
        self.0 = rest;
        taken
    }

    fn spaces(&mut self) -> bool {
        let before = self.0.len();
        self.0 = self.0.trim_start();
        self.0.len() < before
    }

    fn digits(&mut self, most: usize) -> Option<Digits> {
        let text = self.take(most, u8::is_ascii_digit);
        let value = text.bytes().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        (!text.is_empty()).then_some(Digits { value, count: text.len() })
    }

    fn word(&mut self) -> &'a str {
        self.take(10, u8::is_ascii_alphabetic)
    }

    /// What stands between the parts of a date that names its month.
    fn gap(&mut self) {
        self.take(3, |byte| b" -/.,".contains(byte));
    }

    fn ordinal(&mut self) {
        let _ = ["st", "nd", "rd", "th"].iter().any(|suffix| self.eat(suffix));
    }

    fn date(&mut self) -> Option<Moment> {
        let Some(first) = self.digits(4) else { return self.date_after_word() };
        if first.count == 4 {
            return self.date_after_year(first);
        }
        (first.count < 3).then_some(())?;
        let mut numeric = Cursor(self.0);
        if let Some(moment) = numeric.numeric_date(first) {
            self.0 = numeric.0;
            return Some(moment);
        }
        self.ordinal();
        self.gap();
        let month = month_named(self.word())?;
        self.gap();
        Some(Moment::on(self.digits(4)?, month, first.value))
    }

    /// `Jan 5, 2024`, or any date after the name of a weekday.
    fn date_after_word(&mut self) -> Option<Moment> {
        if !self.0.ends_with(|c: char| c.is_ascii_digit() || "mMZCT".contains(c)) {
            return None;
        }
        let word = self.word();
        self.gap();
        let Some(month) = month_named(word) else {
            return word.parse::<Weekday>().ok().and_then(|_| self.date());
        };
        let day = self.digits(2)?;
        self.ordinal();
        // Without a gap, `Jan 2024` would be the 20th of January 24.
        self.0.starts_with([' ', '-', '/', ',']).then(|| self.gap())?;
        Some(Moment::on(self.digits(4)?, month, day.value))
    }

    fn date_after_year(&mut self, year: Digits) -> Option<Moment> {
        const MARKS: [[&str; 3]; 7] = [
            ["-", "-", ""],
            ["/", "/", ""],
            [". ", ". ", "."],
            [".", ".", "."],
            ["年", "月", "日"],
            ["년 ", "월 ", "일"],
            ["", "", ""],
        ];
        let [first, second, last] = MARKS.into_iter().find(|[first, ..]| self.eat(first))?;
        let month = self.digits(2)?;
        self.eat(second).then_some(())?;
        let day = self.digits(2)?;
        self.eat(last);
        let is_padded = month.count + day.count == 4;
        let is_date = match first {
            // 2024.1.5 is a version, and 20240105 a number.
            "." => is_padded,
            "" => is_padded && self.0.starts_with('T'),
            _ => true,
        };
        is_date.then(|| Moment::on(year, month.value, day.value))
    }

    fn numeric_date(&mut self, first: Digits) -> Option<Moment> {
        let mark = ["/", ". ", ".", "-"].into_iter().find(|mark| self.eat(mark))?;
        let second = self.digits(2)?;
        self.eat(mark).then_some(())?;
        let third = self.digits(4)?;
        let short_year = third.count == 2;
        // 12-05-24 is a bank's sort code, and 1.2.10 a version.
        if short_year && mark != "/" && (mark != "." || first.count + second.count < 4) {
            return None;
        }
        let dates = [
            date(third, second.value, first.value),
            date(third, first.value, second.value),
            date(first, second.value, third.value).filter(|_| short_year),
        ];
        Some(Moment { dates, short_year, dotted: mark.starts_with('.'), ..Moment::default() })
    }

    fn time(&mut self) -> Option<NaiveTime> {
        let mut hour = self.digits(2)?.value;
        let has_colons = self.eat(":");
        let minute = self.digits(2).filter(|minute| has_colons || minute.count == 2)?.value;
        let has_seconds = !has_colons || self.eat(":");
        let second = if has_seconds { self.digits(2)?.value } else { 0 };
        let mut microsecond = 0;
        if has_seconds && (self.eat(".") || self.eat(",")) {
            // Further digits are more than PostgreSQL keeps, and leave the cell unread.
            let fraction = self.digits(6)?;
            microsecond = (fraction.count..6).fold(fraction.value, |value, _| value * 10);
            self.take(usize::MAX, |byte| *byte == b'0');
        }
        self.spaces();
        if let Some(half) = ["AM", "am", "PM", "pm"].into_iter().position(|half| self.eat(half)) {
            (1..=12).contains(&hour).then_some(())?;
            hour = hour % 12 + if half < 2 { 0 } else { 12 };
        }
        NaiveTime::from_hms_micro_opt(hour, minute, second, microsecond)
    }

    fn offset(&mut self) -> Option<FixedOffset> {
        if ["Z", "UTC", "GMT"].into_iter().any(|zone| self.eat(zone)) {
            return FixedOffset::east_opt(0);
        }
        let sign = if self.eat("+") { 1 } else { self.eat("-").then_some(-1)? };
        let hours = self.digits(2).filter(|hours| hours.count == 2 && hours.value < 16)?.value;
        self.eat(":");
        let minutes =
            Some(self.digits(2).map_or(0, |minutes| minutes.value)).filter(|minutes| *minutes < 60)?;
        FixedOffset::east_opt(sign * i32::try_from(hours * 3600 + minutes * 60).ok()?)
    }
}

fn month_named(word: &str) -> Option<u32> {
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

/// The moment that a spreadsheet stores as this five-digit count of days, to the second.
pub(crate) fn from_serial(text: &str) -> Option<Moment> {
    let (days, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let days = days.parse().ok().filter(|count| (10_000..80_000).contains(count) && days.len() == 5)?;
    let seconds = (format!("0.{fraction}").parse::<f64>().ok()? * 86_400.0).round();
    let since =
        TimeDelta::days(days) + TimeDelta::from_std(Duration::try_from_secs_f64(seconds).ok()?).ok()?;
    let moment = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_time(NaiveTime::MIN).checked_add_signed(since)?;
    let time = Some(moment.time()).filter(|time| *time != NaiveTime::MIN);
    Some(Moment { dates: [Some(moment.date()); 3], time, ..Moment::default() })
}
