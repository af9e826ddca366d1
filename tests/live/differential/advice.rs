//! Follows a finding's fix, and every value that its hint spells out, as a user would.

use std::sync::LazyLock;

use anteroom::rules::{Edit, Finding};
use json_patch::jsonptr::PointerBuf;
use regex::Regex;
use serde_json::Value;

/// Hints that spell out values for the finding's own field. Each group captures one value, or a list of them.
const VALUES: [&str; 8] = [
    r"^use a number from (-?\d+) to (\d+)$",
    r"^(?:use|set it to) (-?\d+) or (?:more|less)",
    r"^(?:raise it to|ask for) (\w+),",
    r#"such as "([^"]+)"$"#,
    r"^(?:write|name) .* such as ([\w./:-]+(?:(?:, | or )[\w./:-]+)*)$",
    r"(?:^|or )use ((?:[A-Z]\w+|cpu|memory|linux|windows|v1|1m?)(?:(?:, | or )(?:[A-Z]\w+|memory|windows|1m))*)(?:$|, or)",
    r"^write (Always) for",
    r"or set it to (\d+)$",
];
/// A hint that names a key beside the finding's field, with its value.
const SIBLING: &str = r"(?:add|set) (completions|completionMode|effect|readOnly|type|whenUnsatisfiable): (\w+)";
const REMOVAL: &str = r"(?:^|or )(?:remove it|leave it out|remove the (?:label|annotation))(?:$|,| to)";

struct Patterns {
    values: Vec<Regex>,
    sibling: Regex,
    removal: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    values: VALUES.iter().map(|pattern| Regex::new(pattern).unwrap()).collect(),
    sibling: Regex::new(SIBLING).unwrap(),
    removal: Regex::new(REMOVAL).unwrap(),
});

/// `object` after one way of following a finding.
pub struct Followed {
    pub object: Value,
    /// Whether that was the finding's fix, and not a reading of its hint.
    pub is_fix: bool,
}

pub fn follow(finding: &Finding, object: &Value) -> Vec<Followed> {
    let field = finding.field.pointer();
    if let Some(fix) = &finding.fix {
        return vec![Followed { object: edited(object, &field, &fix.edit), is_fix: true }];
    }

    let mut edits = Vec::new();
    let is_text = object.pointer(field.as_str()).is_some_and(Value::is_string);
    // A finding on a missing field may stand at a missing parent, where an example value does not belong.
    let takes_value = object.pointer(field.as_str()).is_some() || finding.hint.starts_with("use ");
    if takes_value && let Some(found) = PATTERNS.values.iter().find_map(|pattern| pattern.captures(&finding.hint)) {
        for list in found.iter().skip(1).flatten() {
            for word in list.as_str().replace(" or ", ", ").split(", ") {
                edits.push((field.clone(), Edit::Set(if is_text { word.into() } else { scalar(word) })));
            }
        }
    }
    if let Some(found) = PATTERNS.sibling.captures(&finding.hint) {
        edits.push((field.parent().unwrap().with_trailing_token(&found[1]), Edit::Set(scalar(&found[2]))));
    }
    if PATTERNS.removal.is_match(&finding.hint) {
        edits.push((field, Edit::Remove));
    }
    edits.iter().map(|(field, edit)| Followed { object: edited(object, field, edit), is_fix: false }).collect()
}

/// A number or a boolean if `word` is one, or else a string.
fn scalar(word: &str) -> Value {
    serde_json::from_str(word).unwrap_or_else(|_| word.into())
}

fn edited(object: &Value, field: &PointerBuf, edit: &Edit) -> Value {
    let mut object = object.clone();
    let (field, value) = match edit {
        Edit::Set(value) => (field.clone(), value.clone()),
        Edit::Remove => {
            field.delete(&mut object);
            return object;
        }
        Edit::Rename(key) => {
            (field.parent().unwrap().with_trailing_token(key.as_str()), field.delete(&mut object).unwrap())
        }
        other => panic!("no Pod or Job rule was known to have the fix {other:?}"),
    };
    field.assign(&mut object, value).unwrap();
    object
}
