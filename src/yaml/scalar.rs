//! What type an unquoted or tagged scalar has.

use std::borrow::Cow;
use std::rc::Rc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use granit_parser::{ScalarStyle, Tag};
use serde_json::Number;

use super::{Cause, Data};

pub(super) fn resolve(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Result<Data, Cause> {
    let Some(tag) = tag else {
        return if style == ScalarStyle::Plain { plain(text) } else { Ok(Data::String(text.into())) };
    };
    let expect = |name, fits: fn(&Data) -> bool| plain(text).ok().filter(fits).ok_or(Cause::Tag(name));
    match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("null") => expect("null", |data| matches!(data, Data::Null)),
        Some("bool") => expect("bool", |data| matches!(data, Data::Bool(_))),
        Some("int") => expect("int", |data| matches!(data, Data::Number(number) if !number.is_f64())),
        Some("float") => expect("float", |data| matches!(data, Data::Number(_))),
        Some("binary") => {
            let bytes = STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| Cause::Tag("binary"))?;
            Ok(Data::String(String::from_utf8_lossy(&bytes).into()))
        }
        _ => Ok(Data::String(text.into())),
    }
}

fn plain(text: &str) -> Result<Data, Cause> {
    Ok(match text {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Data::Bool(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Data::Bool(false),
        ".nan" | ".NaN" | ".NAN" => return Err(Cause::NotFinite),
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => return Err(Cause::NotFinite),
        _ => number(text).map_or_else(|| Data::String(text.into()), Data::Number),
    })
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn number(text: &str) -> Option<Number> {
    if !text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '.')) {
        return None;
    }
    let digits = if text.contains('_') { Cow::Owned(text.replace('_', "")) } else { Cow::Borrowed(text) };
    integer(&digits).or_else(|| float(&digits))
}

fn integer(text: &str) -> Option<Number> {
    let (radix, digits) = match unsigned(text).as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned(text)[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned(text)[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned(text)[2..]),
        [b'0', ..] => (8, unsigned(text)),
        _ => (10, unsigned(text)),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Number::from_i128(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn float(text: &str) -> Option<Number> {
    // Rust also parses words such as `-infinity`. kubectl reads those as strings, like a number too large for a float.
    let value = text.parse::<f64>().ok().filter(|value| value.is_finite())?;
    // On the way to the API server it becomes JSON, where Go writes `2.0` as `2`.
    let whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
    if whole { Some(Number::from(value as i64)) } else { Number::from_f64(value) }
}

/// Converts a scalar to a mapping key. JSON has only string keys, so `1:` becomes `"1":` and `on:` becomes `"true":`.
pub(super) fn key(data: &Data) -> Option<Rc<str>> {
    match data {
        Data::String(text) => Some(Rc::clone(text)),
        Data::Bool(value) => Some(value.to_string().into()),
        Data::Number(value) => Some(value.to_string().into()),
        Data::Null | Data::List(_) | Data::Map(_) => None,
    }
}
