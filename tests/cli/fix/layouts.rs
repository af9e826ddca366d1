//! An object as different people would lay it out.

use std::collections::HashMap;
use std::ops::Range;

use anteroom::yaml;
use serde_json::Value;

pub struct Layout {
    pub text: String,
    /// By JSON pointer: an entry with its key, or an item.
    pub spans: HashMap<String, Range<usize>>,
    random: fastrand::Rng,
    indent: usize,
    /// One in this many collections is in brackets.
    brackets: u8,
    is_json: bool,
    comments: usize,
}

impl Layout {
    pub fn of(object: &Value, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let (indent, brackets, is_json) = (random.usize(2..=4), [4, 12, u8::MAX][random.usize(..3)], seed % 8 == 7);
        let mut layout =
            Self { text: String::new(), spans: HashMap::new(), random, indent, brackets, is_json, comments: 0 };
        if is_json {
            layout.inline(object, "", 0);
        } else {
            layout.text += ["", "# é\n---\n", "kind: Other\nvalue: 1\n---\n"][layout.random.usize(..3)];
            layout.block(object, "", 0);
            layout.text += ["", "\n", "\n\n# end\n", "\n---\n\tnot: [yaml\n"][layout.random.usize(..4)];
        }
        layout
    }

    fn one_in(&mut self, times: u8) -> bool {
        self.random.u8(..times) == 0
    }

    fn comment(&mut self) {
        if !self.is_json && self.one_in(4) {
            self.comments += 1;
            self.text += &format!("  # nöte {}", self.comments);
        }
    }

    fn new_line(&mut self, column: usize) {
        self.text += &format!("\n{}", " ".repeat(column));
    }

    fn string(&mut self, text: &str) {
        let is_simple = text.chars().all(|it| it.is_ascii_alphanumeric() || "-_./".contains(it));
        self.text += &match self.random.u8(..6) {
            _ if self.is_json || text.contains(char::is_control) => Value::from(text).to_string(),
            0 => format!("'{}'", text.replace('\'', "''")),
            2.. if is_simple && yaml::first_value(text).is_ok_and(|read| read == text) => text.to_owned(),
            _ => Value::from(text).to_string(),
        };
    }

    fn block(&mut self, value: &Value, pointer: &str, column: usize) {
        for (index, (key, pointer, child)) in children(value, pointer).into_iter().enumerate() {
            if index > 0 {
                if self.one_in(12) {
                    self.new_line(0);
                    self.comments += 1;
                    self.text += &format!("# between {}", self.comments);
                }
                self.new_line(column);
            }
            if key.is_none() {
                self.text += "- ";
            }
            let start = self.text.len();
            let is_block = !children(child, "").is_empty() && !self.one_in(self.brackets);
            let lines = child.as_str().filter(|text| text.trim().contains('\n') && !text.starts_with([' ', '\n']));
            let lines = lines.filter(|text| !text.ends_with("\n\n") && self.random.u8(..4) > 0);
            if let Some(key) = key {
                self.string(key);
                self.text += if is_block { ":" } else { ": " };
                if is_block && self.one_in(10) {
                    self.text += &format!(" &a{start}");
                }
            }
            match (key, lines) {
                (_, Some(lines)) => {
                    self.text += if lines.ends_with('\n') { "|" } else { "|-" };
                    for line in lines.lines() {
                        self.new_line(column + self.indent);
                        self.text += line;
                    }
                }
                (Some(_), _) if is_block => {
                    self.comment();
                    let deeper = column + if child.is_array() && self.one_in(2) { 0 } else { self.indent };
                    self.new_line(deeper);
                    self.block(child, &pointer, deeper);
                }
                (None, _) if is_block => self.block(child, &pointer, column + 2),
                _ => self.inline(child, &pointer, column + 2),
            }
            self.spans.insert(pointer, start..self.text.len());
            if !is_block && lines.is_none() {
                self.comment();
            }
        }
    }

    fn inline(&mut self, value: &Value, pointer: &str, column: usize) {
        let [open, close] = match value {
            Value::Object(_) => ['{', '}'],
            Value::Array(_) => ['[', ']'],
            Value::String(text) => return self.string(text),
            other => return self.text.push_str(&other.to_string()),
        };
        let is_tall = self.one_in(3);
        self.text.push(open);
        for (index, (key, pointer, child)) in children(value, pointer).into_iter().enumerate() {
            if index > 0 {
                self.text += if is_tall { "," } else { ", " };
            }
            if is_tall {
                self.comment();
                self.new_line(column + 2);
            }
            let start = self.text.len();
            if let Some(key) = key {
                self.string(key);
                self.text += ": ";
            }
            self.inline(child, &pointer, column + 2);
            self.spans.insert(pointer, start..self.text.len());
        }
        self.text.push(close);
    }
}

fn children<'v>(value: &'v Value, pointer: &str) -> Vec<(Option<&'v str>, String, &'v Value)> {
    let below = |token: &str| format!("{pointer}/{}", token.replace('~', "~0").replace('/', "~1"));
    match value {
        Value::Object(entries) => entries.iter().map(|(key, value)| (Some(&**key), below(key), value)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, item)| (None, below(&at.to_string()), item)).collect()
        }
        _ => Vec::new(),
    }
}

pub type Encode = fn(&str) -> Vec<u8>;

/// The same text as other systems save it.
pub const ENCODINGS: [(&str, Encode); 6] = [
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("BOM", |text| format!("\u{feff}{text}").into()),
    ("UTF-16LE", |text| {
        format!("\u{feff}{text}").replace('\n', "\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect()
    }),
    ("UTF-16BE", |text| {
        format!("\u{feff}{text}").replace('é', "🙂").encode_utf16().flat_map(u16::to_be_bytes).collect()
    }),
    ("Latin-1 in a comment", |text| text.split('é').map(str::as_bytes).collect::<Vec<_>>().join(&0xe9)),
];
