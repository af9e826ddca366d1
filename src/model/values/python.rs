//! Numbers and JSON as Python reads them, which is more leniently than Rust does.

use serde_json::Value;

/// Parses `text` like Python's `int`, except that it saturates and accepts only ASCII digits.
pub fn int(text: &str) -> Option<i64> {
    let text = without_separators(text)?;
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let extreme = if text.starts_with('-') { i64::MIN } else { i64::MAX };
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().unwrap_or(extreme))
}

/// `float(text)`.
pub fn float(text: &str) -> Option<f64> {
    without_separators(text)?.parse().ok()
}

/// Trims `text` and removes each `_` between two digits. `None` if there is a `_` anywhere else.
fn without_separators(text: &str) -> Option<String> {
    let text = text.trim();
    let is_digit = |character: char| character.is_ascii_digit();
    let separates = |(at, _): (usize, &str)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    text.match_indices('_').all(separates).then(|| text.replace('_', ""))
}

/// What `json.loads` makes of a text.
pub enum Json {
    Value(Value),
    Invalid,
    /// Python may accept the text although serde does not, or the text is too long to try.
    Unknown,
}

pub fn json(text: &str) -> Json {
    const MAX_BYTES: usize = 64 << 10;
    if text.len() > MAX_BYTES {
        return Json::Unknown;
    }
    match serde_json::from_str(text) {
        Ok(value) => Json::Value(value),
        Err(error) => {
            let is_limit = ["out of range", "recursion"].iter().any(|limit| error.to_string().contains(limit));
            let is_extension = ["NaN", "Infinity", "\\ud", "\\uD"].iter().any(|word| text.contains(word));
            if is_limit || is_extension { Json::Unknown } else { Json::Invalid }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_may_have_a_sign_spaces_and_separators() {
        assert_eq!([" +02\n", "4_000", "-1", &"9".repeat(30)].map(int), [2, 4000, -1, i64::MAX].map(Some));
        assert_eq!(["", "_2", "2_", "1__0", "2.0", "0x2", "4e9", "+-1"].map(int), [None; 8]);
        assert_eq!(["1_0.5", ".5", "1e3", "500m"].map(float), [Some(10.5), Some(0.5), Some(1000.0), None]);
    }
}
