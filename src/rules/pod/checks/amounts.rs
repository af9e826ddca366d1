//! How quantities are spelt.

use crate::model::document::Value;
use crate::rules::prelude::*;

/// The amount is absent or a quantity.
pub fn well_formed(field: Amount, outcome: &str, report: &mut Report) {
    if let Some(Err(_)) = field.parse() {
        report.fault(field, format_args!("{field} is not a valid quantity, so {outcome}"), respelt(written(field)));
    }
}

/// Empty for a bare number.
pub fn written<'a>(field: Amount<'a>) -> &'a str {
    if let Value::String(text) = field.node().value() { text } else { "" }
}

fn respelt(text: &str) -> String {
    let unit = text.trim().trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let number = text.trim().strip_suffix(unit).unwrap_or_default();
    match unit.trim().to_ascii_uppercase().trim_end_matches('B').trim_end_matches('I') {
        prefix @ ("K" | "M" | "G" | "T" | "P") if number.parse::<Quantity>().is_ok() => {
            format!("write {}{prefix}i", escaped(number))
        }
        _ => "write a number with an optional suffix, such as 2, 500m or 8Gi".to_owned(),
    }
}
