//! The slips that people make in a manifest.

use fastrand::Rng;

#[derive(Clone, Copy, Debug)]
pub enum Slip {
    MisspeltKey,
    WrongIndent,
    WrongType,
    DroppedField,
    RepeatedBlock,
}

impl Slip {
    pub const ALL: [Self; 5] =
        [Self::MisspeltKey, Self::WrongIndent, Self::WrongType, Self::DroppedField, Self::RepeatedBlock];
}

const VALUES: [&str; 14] =
    ["1", "-1", "0.5", "0755", "true", "no", "\"2\"", "text", "\"\"", "null", "[]", "{}", "[a]", "{a: b}"];

/// `text` with one slip at a random `key:` line.
pub fn corrupt(text: &str, slip: Slip, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    let keyed: Vec<_> = lines.iter().enumerate().filter_map(|(index, line)| Some((index, key_of(line)?))).collect();
    let (at, key) = random.choice(keyed).unwrap();
    let column = if matches!(slip, Slip::RepeatedBlock) { indent(&lines[at]) } else { key.start };
    let is_inside = |line: &&String| {
        line.trim().is_empty()
            || indent(line) > column
            || (indent(line) == key.start && line.trim_start().starts_with("- "))
    };
    let end = at + 1 + lines[at + 1..].iter().take_while(is_inside).count();
    match slip {
        Slip::MisspeltKey => drop(lines[at].remove(random.usize(key))),
        Slip::WrongIndent => {
            let (deeper, whole_block) = (random.bool() || indent(&lines[at]) < 2, random.bool());
            for line in &mut lines[at..if whole_block { end } else { at + 1 }] {
                *line = if deeper { format!("  {line}") } else { line.strip_prefix("  ").unwrap_or(line).to_owned() };
            }
        }
        Slip::WrongType => {
            lines[at] = format!("{}: {}", &lines[at][..key.end], random.choice(VALUES).unwrap());
            lines.drain(at + 1..end);
        }
        Slip::DroppedField => {
            // What is left of the line is the dash of a list's item, if anything.
            lines[at].truncate(key.start);
            lines.drain(at + 1..end);
        }
        Slip::RepeatedBlock => {
            let copy = lines[at..end].to_vec();
            lines.splice(end..end, copy);
        }
    }
    lines.join("\n") + "\n"
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn key_of(line: &str) -> Option<std::ops::Range<usize>> {
    let start = line.len() - line.trim_start_matches([' ', '-']).len();
    let end = start + line[start..].find(':')?;
    let is_word =
        start < end && line[start..end].bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./".contains(&byte));
    is_word.then_some(start..end)
}
