//! How quantities are spelt.

use crate::model::document::Value;
use crate::rules::prelude::*;

/// The amount is absent or a quantity.
pub fn well_formed(field: Amount, outcome: &str, report: &mut Report) {
    if let Some(Err(_)) = field.parse() {
        report.problem(field, format_args!("{field} is not a valid quantity, so {outcome}"), respelt(written(field)));
    }
}

/// Returns the quantity as the user wrote it, or an empty string if it was written as a bare number.
pub fn written<'a>(field: Amount<'a>) -> &'a str {
    if let Value::String(text) = field.node().value() { text } else { "" }
}

/// The hint for a `text` that is not a valid quantity.
pub fn respelt(text: &str) -> Advice {
    let unit = text.trim().trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let number = text.trim().strip_suffix(unit).unwrap_or_default();
    let prefix = unit.trim().to_ascii_uppercase();
    let guess = format!("{number}{}i", prefix.trim_end_matches('B').trim_end_matches('I'));
    let guess = Some(guess.as_str()).filter(|guess| guess.parse::<Quantity>().is_ok());
    suggest_value(guess, "write a number with an optional suffix, such as 2, 500m or 8Gi")
}
