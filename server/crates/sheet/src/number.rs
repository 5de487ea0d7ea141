//! Numbers as people write them.

use std::iter::repeat_n;

/// Past this, a number is more likely a code or a hash.
const MAX_EXPONENT: usize = 400;
const SPACES: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What stands before the decimals. The other mark may then group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub const ALL: [Self; 2] = [Self::Point, Self::Comma];

    pub fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }

    fn decimal_and_group(self) -> (u8, char) {
        match self {
            Self::Point => (b'.', ','),
            Self::Comma => (b',', '.'),
        }
    }
}

/// The narrowest type that holds a number exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    #[default]
    Integer,
    Bigint,
    Numeric,
}

/// How a number was written.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Form {
    /// It has a leading zero, a plus or the like, which a number would lose.
    pub code_like: bool,
    pub has_decimals: bool,
    pub grouped: bool,
    /// A plus, brackets, or a minus at the end.
    pub odd_sign: bool,
}

/// Appends `text` to `plain` as digits with at most a minus and a point. On `None`, the tail is rubbish.
pub(crate) fn read(text: &str, mark: Mark, plain: &mut String) -> Option<Form> {
    let (negative, odd_sign, unsigned) = split_sign(text);
    let (decimal, group) = mark.decimal_and_group();
    let (mut decimal_at, mut exponent_at, mut grouped) = (None, None, false);
    for (at, byte) in unsigned.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {}
            b'e' | b'E' => {
                exponent_at = Some(at);
                break;
            }
            _ if decimal_at.is_some() || byte.is_ascii_alphabetic() || byte == b'-' => return None,
            _ if byte == decimal => decimal_at = Some(at),
            _ => grouped = true,
        }
    }
    let (mantissa, exponent) = unsigned.split_at(exponent_at.unwrap_or(unsigned.len()));
    let (whole, fraction) = decimal_at.map_or((mantissa, ""), |at| (&mantissa[..at], &mantissa[at + 1..]));
    let lacks_side = whole.is_empty() || (decimal_at.is_some() && fraction.is_empty());
    if whole.len() + fraction.len() == 0 || (lacks_side && mark == Mark::Comma) {
        return None;
    }
    if grouped && !is_grouped(whole, group) {
        return None;
    }
    if negative {
        plain.push('-');
    }
    let start = plain.len();
    match whole.trim_start_matches('0') {
        "" => plain.push('0'),
        digits if grouped => plain.extend(digits.chars().filter(char::is_ascii_digit)),
        digits => plain.push_str(digits),
    }
    if let Some(power) = exponent.get(1..) {
        shift(plain, start, fraction, power.parse().ok()?)?;
    } else if !fraction.is_empty() {
        plain.push('.');
        plain.push_str(fraction);
    }
    // Programs write 1e5 or 1E+05, whereas 12E3 names a seat or a part.
    let bare_exponent = decimal_at.is_none() && exponent.starts_with('E') && !exponent.contains(['+', '-']);
    // `(1,250.00)` is an accountant's negative, whereas `(1)` may be a footnote.
    let is_amount = negative && (grouped || !fraction.is_empty());
    let code_like = (odd_sign && !is_amount) || bare_exponent || (whole.len() > 1 && whole.starts_with('0'));
    Some(Form { code_like, has_decimals: !fraction.is_empty(), grouped, odd_sign })
}

/// Whether it is negative, whether its sign is one that codes have too, and the rest.
fn split_sign(text: &str) -> (bool, bool, &str) {
    if let Some(rest) = text.strip_prefix(['-', '−']) {
        (true, false, rest)
    } else if let Some(rest) = text.strip_prefix('+') {
        (false, true, rest)
    } else if let Some(rest) = text.strip_circumfix('(', ')') {
        (true, true, rest)
    } else {
        text.strip_suffix('-').map_or((false, false, text), |rest| (true, true, rest))
    }
}

/// Groups of three, or with commas also the Indian 12,34,567.
fn is_grouped(whole: &str, group: char) -> bool {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return false };
    let groups: Vec<&str> = whole.split(mark).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return false };
    let all_of = |size| middle.iter().all(|group| group.len() == size);
    (mark == group || SPACES.contains(&mark))
        && groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || (mark == ',' && first.len() < 3 && all_of(2)))
        && whole.parse::<std::net::Ipv4Addr>().is_err()
}

/// Finishes the number whose whole digits are `plain[start..]`, moving its point by `power`.
fn shift(plain: &mut String, start: usize, fraction: &str, power: isize) -> Option<()> {
    if power.unsigned_abs() > MAX_EXPONENT {
        return None;
    }
    let mut digits: String = repeat_n('0', power.min(0).unsigned_abs()).collect();
    digits.push_str(&plain[start..]);
    let point = digits.len().checked_add_signed(power)?;
    digits.push_str(fraction);
    digits.extend(repeat_n('0', point.saturating_sub(digits.len())));
    let (whole, fraction) = digits.split_at(point);
    plain.truncate(start);
    plain.push_str(Some(whole.trim_start_matches('0')).filter(|rest| !rest.is_empty()).unwrap_or("0"));
    if !fraction.is_empty() {
        plain.push('.');
        plain.push_str(fraction);
    }
    Some(())
}

/// A plain number's signed whole part, and its decimals without trailing zeros.
pub(crate) fn parts(plain: &str) -> (&str, &str) {
    match plain.bytes().position(|byte| byte == b'.') {
        Some(at) => (&plain[..at], plain[at + 1..].trim_end_matches('0')),
        None => (plain, ""),
    }
}

pub(crate) fn width(whole: &str) -> Width {
    if whole.len() < 10 || whole.parse::<i32>().is_ok() {
        Width::Integer
    } else if whole.parse::<i64>().is_ok() {
        Width::Bigint
    } else {
        Width::Numeric
    }
}

/// Whether a double prints as the same number. It always does up to 15 digits.
pub(crate) fn fits_double(plain: &str) -> bool {
    plain.len() <= 15 || plain.parse::<f64>().is_ok_and(|double| parts(&double.to_string()) == parts(plain))
}

/// PostgreSQL's spelling of the values that only a floating-point number has.
pub(crate) fn special(text: &str) -> Option<&'static str> {
    const WORDS: [(&str, &str); 5] = [
        ("nan", "NaN"),
        ("inf", "Infinity"),
        ("infinity", "Infinity"),
        ("-inf", "-Infinity"),
        ("-infinity", "-Infinity"),
    ];
    WORDS.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|(_, spelling)| *spelling)
}
