//! One manifest, as different editors and tools would save it.

use anteroom::yaml;
use serde_json::Value;

pub struct Variant {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// For a form that kubectl refuses, what anteroom's message must say.
    pub refusal: Option<&'static str>,
}

pub fn variants(text: &str) -> Vec<Variant> {
    let value = yaml::first_value(text).unwrap();
    let each_line = |edit: fn(&str) -> String| text.lines().map(|line| edit(line) + "\n").collect::<String>();
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let (crlf, pretty) = (text.replace('\n', "\r\n"), serde_json::to_string_pretty(&value).unwrap());
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": [value]});
    let same: Vec<(_, Vec<u8>)> = vec![
        ("crlf", crlf.clone().into()),
        ("cr", text.replace('\n', "\r").into()),
        ("no-final-newline", text.trim_end().into()),
        ("bom", format!("\u{feff}{text}").into()),
        ("bom-and-separator", format!("\u{feff}---\r\n{crlf}").into()),
        ("utf-16le", utf16(&format!("\u{feff}{crlf}"), u16::to_le_bytes)),
        ("utf-16be", utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
        ("latin-1-comment", [b"# caf\xe9\n", text.as_bytes()].concat()),
        ("empty-documents", format!("---\n# Source: chart\n---\n\n--- # next\n{text}...\n---\n").into()),
        ("blank-lines", each_line(|line| format!("{line}\n")).into()),
        ("trailing-spaces", each_line(|line| format!("{line}  ")).into()),
        ("comments", each_line(|line| format!("{line} # é: {{{{ no }}}}")).into()),
        ("indented", each_line(|line| format!("   {line}")).into()),
        ("json", value.to_string().into()),
        ("json-with-tabs", pretty.replace("\n  ", "\n\t").into()),
        ("json-with-bom", format!("\u{feff}{pretty}").into()),
        ("json-escaped-slashes", pretty.replace('/', "\\/").into()),
        ("quoted-flow", format!("# flow style\n{}", pretty).into()),
        ("reversed-keys", reversed(&value).to_string().into()),
        ("list", list.to_string().into()),
    ];
    let refused: Vec<(_, Vec<u8>, _)> = vec![
        ("tabs", text.replace("\n  ", "\n\t").into(), "tab"),
        ("utf-16-without-bom", utf16(text, u16::to_le_bytes), "UTF-16 without a byte-order mark"),
        ("terminal-colours", format!("\u{1b}[32m{text}").into(), "control character U+001B"),
        ("helm-template", text.replacen("  name: ", "  name: {{ .Release.Name }}-", 1).into(), "template"),
        ("bare-list", format!("[{value}]").into(), "bare list"),
    ];
    let same = same.into_iter().map(|(name, bytes)| Variant { name, bytes, refusal: None });
    same.chain(refused.into_iter().map(|(name, bytes, cause)| Variant { name, bytes, refusal: Some(cause) })).collect()
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().rev().map(|(key, value)| (key, reversed(value))).collect(),
        Value::Array(items) => items.iter().map(reversed).collect(),
        scalar => scalar.clone(),
    }
}
