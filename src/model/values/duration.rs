//! Durations as Go writes them: `90s`, `1h30m`, `-1.5h`.

use crate::model::values::quantity::split_digits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidDuration {
    #[error("a number is missing")]
    Number,
    #[error("a number has no unit, or one other than ns, us, ms, s, m and h")]
    Unit,
    #[error("it is longer than 292 years")]
    Overflow,
}

/// The length of `text` in nanoseconds.
pub fn nanoseconds(text: &str) -> Result<i64, InvalidDuration> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    match rest {
        "" => return Err(InvalidDuration::Number),
        "0" => return Ok(0),
        _ => {}
    }
    let mut total: i128 = 0;
    while !rest.is_empty() {
        let (term, after) = term(rest)?;
        (total, rest) = (total.saturating_add(term), after);
    }
    i64::try_from(if text.starts_with('-') { -total } else { total }).map_err(|_| InvalidDuration::Overflow)
}

/// One number with its unit, and the text after it.
fn term(text: &str) -> Result<(i128, &str), InvalidDuration> {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
    if whole.is_empty() && fraction.is_empty() {
        return Err(InvalidDuration::Number);
    }
    let (unit, rest) =
        rest.split_at(rest.find(|next: char| next == '.' || next.is_ascii_digit()).unwrap_or(rest.len()));
    let unit: i128 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return Err(InvalidDuration::Unit),
    };
    let digit = |byte: u8| i128::from(byte - b'0');
    let whole = whole.bytes().fold(0_i128, |value, byte| value.saturating_mul(10).saturating_add(digit(byte)));
    let fraction = fraction.bytes().rev().fold(0, |tail, byte| (digit(byte) * unit + tail) / 10);
    Ok((whole.saturating_mul(unit).saturating_add(fraction), rest))
}

#[cfg(test)]
mod tests {
    use super::InvalidDuration::*;
    use super::*;

    #[test]
    fn durations_read_as_in_go() {
        for (text, expected) in [
            ("0", Ok(0)),
            ("-0", Ok(0)),
            ("1h30m", Ok(5_400_000_000_000)),
            ("+1.5h", Ok(5_400_000_000_000)),
            ("-.5s", Ok(-500_000_000)),
            ("1.s", Ok(1_000_000_000)),
            ("1\u{b5}s1\u{3bc}s", Ok(2_000)),
            ("0.9ns", Ok(0)),
            ("9223372036854775807ns", Ok(i64::MAX)),
            ("-9223372036854775808ns", Ok(i64::MIN)),
            ("9223372036854775808ns", Err(Overflow)),
            ("", Err(Number)),
            ("-", Err(Number)),
            (".s", Err(Number)),
            ("00", Err(Unit)),
            ("1d", Err(Unit)),
            ("1h 30m", Err(Unit)),
            ("1h-30m", Err(Unit)),
        ] {
            assert_eq!(nanoseconds(text), expected, "{text}");
        }
        assert_eq!(nanoseconds(&format!("{0}h{0}.{0}h", "9".repeat(500))), Err(Overflow));
    }
}
