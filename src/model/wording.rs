//! Putting a user's text into a message.

use std::fmt::{self, Display};

use super::{budget, secrets};

/// Where escaped text is cut off. This is longer than any name that Kubernetes accepts.
const MAX_ESCAPED: usize = 320;
const MAX_QUOTED: usize = 80;
/// Bytes of a text that are searched for credentials. It is more than is ever shown.
const MAX_SEARCHED: usize = 2048;
/// How many candidates are compared with a misspelling. Without a cap, the total work would be quadratic.
const MAX_CANDIDATES: usize = 500;
/// The budget's steps for comparing one letter with another in an edit distance, which takes about 9 ns.
const STEPS_PER_COMPARISON: usize = 3;

/// `text` in double quotes, on one line, with credentials masked, and cut short if it is long.
pub fn quoted(text: &str) -> impl Display {
    fmt::from_fn(move |formatter| write!(formatter, "\"{}\"", one_line(&masked_start(text), MAX_QUOTED)))
}

/// `text` on one line, with credentials masked, and with nothing in it that a terminal would act on.
pub fn escaped(text: &str) -> impl Display {
    fmt::from_fn(move |formatter| one_line(&masked_start(text), MAX_ESCAPED).fmt(formatter))
}

fn masked_start(text: &str) -> String {
    secrets::masked(&text[..text.floor_char_boundary(MAX_SEARCHED)])
}

/// `text` with nothing in it that a terminal would act on, cut after `limit` characters.
pub fn one_line(text: &str, limit: usize) -> impl Display {
    fmt::from_fn(move |formatter| {
        let (shown, cut) = text.split_at(text.char_indices().nth(limit).map_or(text.len(), |(end, _)| end));
        for piece in shown.split_inclusive(is_unsafe) {
            let safe = piece.trim_end_matches(is_unsafe);
            write!(formatter, "{safe}{}", piece[safe.len()..].escape_default())?;
        }
        if cut.is_empty() { Ok(()) } else { formatter.write_str("...") }
    })
}

/// Whether `character` is unsafe to print: a control, a line separator, an invisible character or a bidirectional mark.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// Formats a count with its noun: `1 character`, `2 characters`.
pub fn counted(count: usize, noun: &str) -> impl Display {
    fmt::from_fn(move |formatter| write!(formatter, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}

/// `a`, `a or b`, `a, b or c`; a long list ends with a count.
pub fn alternatives<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    series(items, "or")
}

/// `a`, `a and b`, `a, b and c`; a long list ends with a count.
pub fn all_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    series(items, "and")
}

fn series<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(9).map(|item| item.to_string()).collect();
    if items.next().is_some() {
        shown.push(format!("{} more", 1 + items.count()));
    }
    match shown.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => shown.concat(),
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is near. Case is ignored.
pub fn closest<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str>) -> Option<&'c str> {
    if word.is_empty() || word.len() > MAX_QUOTED {
        return None;
    }
    let lower = word.to_lowercase();
    let tolerance = (word.len() / 3).clamp(1, 4).min(word.len() - 1);
    candidates
        .into_iter()
        .take(MAX_CANDIDATES)
        .take_while(|_| budget::spend(1))
        .filter(|candidate| *candidate != word && candidate.len().abs_diff(word.len()) <= tolerance)
        .take_while(|candidate| budget::spend(STEPS_PER_COMPARISON * word.len() * candidate.len()))
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The hint that names a near miss.
pub fn did_you_mean(near: &str) -> String {
    format!("did you mean {}?", quoted(near))
}

/// The hint that names the near miss if there is one, or else gives the `advice`.
pub fn suggest(near: Option<&str>, advice: impl Display) -> String {
    near.map_or_else(|| advice.to_string(), did_you_mean)
}

/// A hint for `word`, which is none of `candidates`: the near miss if there is one, or else all of them.
pub fn pick_one<'c>(word: &str, candidates: impl IntoIterator<Item = &'c str, IntoIter: Clone>) -> String {
    let candidates = candidates.into_iter();
    match closest(word, candidates.clone()) {
        Some(near) => did_you_mean(near),
        None => format!("use {}", alternatives(candidates.take(MAX_CANDIDATES).map(escaped))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_disarms_and_shortens() {
        assert_eq!(quoted("a\n\u{1b}[2J\u{202e}é").to_string(), r#""a\n\u{1b}[2J\u{202e}é""#);
        assert_eq!(escaped("#\u{200d}#[error]").to_string(), r"#\u{200d}#[error]");
        assert_eq!(quoted(&"x".repeat(81)).to_string(), format!("\"{}...\"", "x".repeat(80)));
    }

    #[test]
    fn only_a_near_miss_is_suggested() {
        let policies = ["Always", "OnFailure", "Never"];
        assert_eq!(pick_one("never", policies), r#"did you mean "Never"?"#);
        assert_eq!(pick_one("OnFaliure", policies), r#"did you mean "OnFailure"?"#);
        assert_eq!(pick_one("Sometimes", policies), "use Always, OnFailure or Never");
        assert_eq!(closest("a", ["b"]), None);
    }
}
