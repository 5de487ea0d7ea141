//! Numbers and times as people read them.

use chrono::{DateTime, Datelike, Timelike, Utc};

/// `1,234,567`, for any integer.
pub fn count(number: impl ToString) -> String {
    let text = number.to_string();
    let mut grouped = String::new();
    for (position, character) in text.char_indices() {
        if (text.len() - position).is_multiple_of(3) && grouped.ends_with(|last: char| last.is_ascii_digit())
        {
            grouped.push(',');
        }
        grouped.push(character);
    }
    grouped
}

/// `1 row` or `2,000 rows`, for a noun whose plural adds an s.
pub fn plural(number: impl ToString, noun: &str) -> String {
    let number = count(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `and 1,200 more`, if a list of `total` is cut after `shown`.
pub fn more(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("and {} more", count(total - shown)))
}

/// `48 kB` or `1.5 GB`, in PostgreSQL's units of 1024.
pub fn bytes(size: u64) -> String {
    let mut amount = size as f64;
    let mut unit = "B";
    for larger in ["kB", "MB", "GB", "TB"] {
        if amount >= 1024.0 {
            amount /= 1024.0;
            unit = larger;
        }
    }
    let decimals = usize::from(amount < 10.0 && amount.fract() > 0.0);
    format!("{amount:.decimals$} {unit}")
}

/// A share that reads 100% only when it is all, and 0% only when it is none.
pub fn percent(part: u64, whole: u64) -> String {
    if whole == 0 {
        return "–".to_owned();
    }
    match u128::from(part) * 1000 / u128::from(whole) {
        0 if part > 0 => "<0.1%".to_owned(),
        tenths if tenths.is_multiple_of(10) => format!("{}%", tenths / 10),
        tenths => format!("{}.{}%", tenths / 10, tenths % 10),
    }
}

/// How long work took: `42 ms`, `3.2 s` or `4 min 10 s`.
pub fn duration(seconds: f64) -> String {
    if seconds < 0.9995 {
        return format!("{:.0} ms", seconds.max(0.0) * 1000.0);
    }
    if seconds < 59.95 {
        return format!("{seconds:.1} s");
    }
    let seconds = seconds.round();
    if seconds < 3600.0 {
        format!("{} min {} s", (seconds / 60.0).floor(), seconds % 60.0)
    } else {
        format!("{} h {} min", (seconds / 3600.0).floor(), (seconds % 3600.0 / 60.0).floor())
    }
}

/// How old something is, in its largest unit: `45 s`, `12 min`, `30 h` or `3 days`.
pub fn age(seconds: i64) -> String {
    match seconds.unsigned_abs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => plural(seconds / 86_400, "day"),
    }
}

/// `just now`, `5 min ago` or `in 2 h`.
pub fn ago(at: DateTime<Utc>, now: DateTime<Utc>) -> String {
    match (now - at).num_seconds() {
        -5..60 => "just now".to_owned(),
        seconds @ 60.. => format!("{} ago", age(seconds)),
        seconds => format!("in {}", age(seconds)),
    }
}

/// `2027-01-02 14:05:09 UTC`. One zone, so that the server and every reader print the same.
pub fn time(at: DateTime<Utc>) -> String {
    format!("{:04}-{:02}-{:02} {} UTC", at.year(), at.month(), at.day(), time_of_day(at))
}

/// `14:05:09`.
pub fn time_of_day(at: DateTime<Utc>) -> String {
    format!("{:02}:{:02}:{:02}", at.hour(), at.minute(), at.second())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped() {
        assert_eq!(
            [count(0), count(999), count(-123_456), count(1_234_567)],
            ["0", "999", "-123,456", "1,234,567"]
        );
        assert_eq!([plural(1, "row"), plural(1001, "row")], ["1 row", "1,001 rows"]);
    }

    #[test]
    fn a_near_match_is_never_whole() {
        assert_eq!(percent(1_999_999, 2_000_000), "99.9%");
        assert_eq!([percent(1, 2_000_000), percent(0, 5), percent(5, 5)], ["<0.1%", "0%", "100%"]);
    }

    #[test]
    fn units_change_at_their_limits() {
        assert_eq!(
            [duration(0.9999), duration(59.99), duration(3725.0)],
            ["1.0 s", "1 min 0 s", "1 h 2 min"]
        );
        assert_eq!([bytes(0), bytes(8192), bytes(1_572_864)], ["0 B", "8 kB", "1.5 MB"]);
        assert_eq!([age(59), age(3600), age(259_200)], ["59 s", "1 h", "3 days"]);
    }
}
