//! Adding, removing and shifting the entries of a mapping, in blocks and in brackets.

use crate::yaml::{Data, Entry, Span, YamlNode};

const INDENT: usize = 2;

/// A span of the text, and what takes its place.
pub(super) type Replacement = (Span, String);

/// A value inside a mapping or a list.
#[derive(Clone, Copy)]
pub(super) struct Member<'n> {
    pub node: &'n YamlNode,
    /// Absent for an item of a list.
    pub entry: Option<&'n Entry>,
}

/// The text of a file, for what its parsed tree does not say: indentation, brackets, comments and line breaks.
#[derive(Clone, Copy)]
pub(super) struct WrittenYaml<'t>(pub &'t str);

/// A mapping that is written without brackets.
struct Block {
    end: usize,
    key_column: usize,
}

pub(super) fn insertion(at: usize, text: impl Into<String>) -> Replacement {
    (Span { start: at, end: at }, text.into())
}

fn deletion(start: usize, end: usize) -> Replacement {
    (Span { start, end }, String::new())
}

/// A key with nothing after it.
pub(super) fn is_blank(node: &YamlNode) -> bool {
    node.span.start == node.span.end && matches!(node.data, Data::Null)
}

/// The last entry that is written in `map` itself, and did not come by a merge.
pub(super) fn last_own_entry(map: &YamlNode) -> Option<&Entry> {
    let own = map.entries().iter().filter(|entry| map.span.range().contains(&entry.key_span.start));
    own.max_by_key(|entry| entry.key_span.start)
}

impl WrittenYaml<'_> {
    fn line_start(self, at: usize) -> usize {
        self.0[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    pub fn line_end(self, at: usize) -> usize {
        self.0[at..].find(['\r', '\n']).map_or(self.0.len(), |newline| at + newline)
    }

    pub fn column(self, at: usize) -> usize {
        at - self.line_start(at)
    }

    fn starts_line(self, at: usize) -> bool {
        let before = self.0[..at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    /// A line break like the one before `at`.
    fn line_break(self, at: usize) -> &'static str {
        if self.0[..self.line_start(at)].ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    pub fn is_bracketed(self, node: &YamlNode) -> bool {
        matches!(node.data, Data::List(_) | Data::Map(_)) && self.0[node.span.start..].starts_with(['[', '{'])
    }

    /// Whether `node` is a string after a `|` or a `>`.
    pub fn is_block_string(self, node: &YamlNode) -> bool {
        const INDICATORS: [char; 2] = ['|', '>'];
        let start = node.span.start;
        if self.0[start..].starts_with(INDICATORS) {
            return true;
        }
        let before = self.0[..start].trim_end();
        let previous_line = &before[self.line_start(before.len())..];
        self.starts_line(start) && previous_line.split(' ').any(|word| word.starts_with(INDICATORS))
    }

    /// Whether a tag such as `!!int` decides the type of `node`, however it is quoted.
    pub fn is_tagged(self, node: &YamlNode) -> bool {
        let mut words_before = self.0[..node.span.start].rsplit([' ', '\t', '\r', '\n', '[', '{', ',']);
        // An anchor may stand between the tag and the value.
        let previous = words_before.find(|word| !word.is_empty() && !word.starts_with('&'));
        previous.is_some_and(|word| word.starts_with("!!"))
    }

    /// The offset after the colon at or after `at`, if only spaces come first.
    pub fn past_colon(self, at: usize) -> Option<usize> {
        self.0[at..].trim_start_matches(' ').strip_prefix(':').map(|rest| self.offset_of(rest))
    }

    /// `span` without the white space at its end.
    pub fn trimmed(self, span: Span) -> Span {
        Span { end: span.start + self.0[span.range()].trim_end().len(), ..span }
    }

    fn end(self, node: &YamlNode) -> usize {
        // A block whose last value is blank ends at that key.
        let end = self.trimmed(node.span).end;
        self.past_colon(end).unwrap_or(end)
    }

    /// From the key of `entry` to the end of its value. `None` if it came into `map` by a merge.
    pub fn own_entry_span(self, map: &YamlNode, entry: &Entry) -> Option<Span> {
        if !map.span.range().contains(&entry.key_span.start) {
            return None;
        }
        let after_colon = self.past_colon(entry.key_span.end)?;
        let value = &entry.value;
        let end = if let Some(alias) = value.alias
            && self.0.get(after_colon..alias.start).is_some_and(|gap| gap.trim().is_empty())
        {
            alias.end
        } else if is_blank(value) {
            after_colon
        } else if value.span.start >= after_colon {
            self.end(value)
        } else {
            return None;
        };
        Some(Span { start: entry.key_span.start, end })
    }

    /// `None` unless `map` is a mapping without brackets, or a key with nothing after it.
    fn block(self, map: Member<'_>) -> Option<Block> {
        if is_blank(map.node) {
            let key = map.entry?.key_span;
            return Some(Block { end: self.past_colon(key.end)?, key_column: self.column(key.start) + INDENT });
        }
        if self.is_bracketed(map.node) {
            return None;
        }
        let last = last_own_entry(map.node)?;
        Some(Block { end: self.end(map.node), key_column: self.column(last.key_span.start) })
    }

    /// A line break like the one before `at`, and the indentation up to `column`.
    fn new_line(self, at: usize, column: usize) -> String {
        format!("{}{}", self.line_break(at), " ".repeat(column))
    }

    /// Adds the text of an `entry`, whose key stood at `old_column`, after the other entries of `map`.
    pub fn append(self, map: Member<'_>, entry: &str, old_column: usize) -> Option<Replacement> {
        let Some(block) = self.block(map) else { return self.append_in_braces(map.node, entry) };
        let mut lines = entry.split_inclusive('\n');
        let mut added = self.new_line(block.end, block.key_column) + lines.next()?;
        for line in lines {
            if line.trim().is_empty() {
                added.push_str(line);
            } else {
                added.push_str(&" ".repeat(block.key_column));
                added.push_str(&line[indentation(line).min(old_column)..]);
            }
        }
        Some(insertion(self.line_end(block.end), added))
    }

    fn append_in_braces(self, map: &YamlNode, entry: &str) -> Option<Replacement> {
        if !matches!(map.data, Data::Map(_)) || !self.is_bracketed(map) {
            return None;
        }
        if map.entries().is_empty() {
            return Some(insertion(map.span.start + 1, entry));
        }
        let last = self.own_entry_span(map, last_own_entry(map)?)?;
        let gap = if self.starts_line(last.start) {
            self.new_line(last.start, self.column(last.start))
        } else {
            " ".to_owned()
        };
        Some(insertion(last.end, format!(",{gap}{entry}")))
    }

    /// Writes `items` in place of those of `list`, in brackets or with dashes as before.
    pub fn replace_items(self, list: &YamlNode, items: &[String]) -> Option<Replacement> {
        let span = self.trimmed(list.span);
        if self.is_bracketed(list) {
            return Some((span, format!("[{}]", items.join(", "))));
        }
        let start = list.items().first()?.span.start;
        if items.is_empty() || start > span.end {
            return None;
        }
        let first_dash = self.0[..start].trim_end().strip_suffix('-')?.len();
        let separator = self.new_line(first_dash, self.column(first_dash)) + "- ";
        Some((Span { start, end: span.end }, items.join(&separator)))
    }

    /// Takes the entry at `span` out of `map`. A comment after it stays.
    pub fn remove(self, map: &YamlNode, span: Span) -> Replacement {
        if self.is_bracketed(map) {
            return self.remove_from_braces(span);
        }
        if map.entries().len() == 1 {
            return (span, "{}".to_owned());
        }
        let line_end = self.line_end(span.end);
        let has_comment = !self.0[span.end..line_end].trim().is_empty();
        if has_comment || !self.starts_line(span.start) {
            // A trailing comment takes the entry's place. If the entry follows a list's dash, the next entry does.
            return deletion(span.start, self.offset_of(self.0[span.end..].trim_start()));
        }
        let line_start = self.line_start(span.start);
        let after = &self.0[line_end..];
        match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
            Some(next_line) => deletion(line_start, self.offset_of(next_line)),
            // The file ends without a line break, and should go on doing so.
            None => deletion(line_start.saturating_sub(self.line_break(span.start).len()), line_end),
        }
    }

    /// Also removes the comma after the entry, or else the one before it.
    fn remove_from_braces(self, span: Span) -> Replacement {
        if let Some(after_comma) = self.0[span.end..].trim_start().strip_prefix(',') {
            let next = after_comma.trim_start();
            let kept = if next.starts_with('#') { after_comma } else { next };
            return deletion(span.start, self.offset_of(kept));
        }
        let before_comma = self.0[..span.start].trim_end().strip_suffix(',');
        deletion(before_comma.map_or(span.start, str::len), span.end)
    }

    /// The offset at which `tail` starts. It must be a suffix of the text.
    fn offset_of(self, tail: &str) -> usize {
        self.0.len() - tail.len()
    }

    /// Moves the entry at `span` from `map` to `destination` by changing only its indentation.
    ///
    /// That works if the entry comes right after `destination`, or is the last thing inside it.
    pub fn reindent(self, map: &YamlNode, span: Span, destination: Member<'_>) -> Option<Vec<Replacement>> {
        if self.is_bracketed(map) || map.entries().len() == 1 || !self.starts_line(span.start) {
            return None;
        }
        let block = self.block(destination)?;
        let comes_next = self.0.get(block.end..span.start).is_some_and(|gap| gap.lines().all(is_blank_or_comment));
        if !comes_next && block.end != span.end {
            return None;
        }
        let old_column = self.column(span.start);
        let added = " ".repeat(block.key_column.saturating_sub(old_column));
        let removed = old_column.saturating_sub(block.key_column);
        let mut replacements = Vec::new();
        let mut start = self.line_start(span.start);
        for line in self.0[start..span.end].split_inclusive('\n') {
            if !line.trim().is_empty() {
                replacements.push((Span { start, end: start + removed.min(indentation(line)) }, added.clone()));
            }
            start += line.len();
        }
        Some(replacements)
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_blank_or_comment(line: &str) -> bool {
    let content = line.trim();
    content.is_empty() || content.starts_with('#')
}
