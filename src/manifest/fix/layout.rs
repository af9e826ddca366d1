//! Adding, removing and shifting the entries of a mapping, in blocks and in brackets.

use crate::yaml::{Data, Entry, Node, Span};

const INDENT: usize = 2;

/// A span of the text, and what takes its place.
pub(super) type Replacement = (Span, String);

/// A value, and the entry that holds it unless a list does.
#[derive(Clone, Copy)]
pub(super) struct Place<'n> {
    pub node: &'n Node,
    pub entry: Option<&'n Entry>,
}

#[derive(Clone, Copy)]
pub(super) struct Layout<'t>(pub &'t str);

pub(super) fn insertion(at: usize, text: impl Into<String>) -> Replacement {
    (Span { start: at, end: at }, text.into())
}

fn deletion(start: usize, end: usize) -> Replacement {
    (Span { start, end }, String::new())
}

/// A key with nothing after it.
pub(super) fn is_blank(node: &Node) -> bool {
    node.span.start == node.span.end && matches!(node.data, Data::Null)
}

/// The last entry that is written in `map` itself, and did not come by a merge.
pub(super) fn last_own_entry(map: &Node) -> Option<&Entry> {
    let own = map.entries().iter().filter(|entry| map.span.range().contains(&entry.key_span.start));
    own.max_by_key(|entry| entry.key_span.start)
}

impl Layout<'_> {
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

    pub fn is_bracketed(self, node: &Node) -> bool {
        matches!(node.data, Data::List(_) | Data::Map(_)) && self.0[node.span.start..].starts_with(['[', '{'])
    }

    /// Whether `node` is a string after a `|` or a `>`.
    pub fn is_block_string(self, node: &Node) -> bool {
        let start = node.span.start;
        let header = self.0[..start].trim_end();
        let is_indicator = |word: &str| word.starts_with(['|', '>']);
        self.0[start..].starts_with(['|', '>'])
            || (self.starts_line(start) && header[self.line_start(header.len())..].split(' ').any(is_indicator))
    }

    /// Whether a tag such as `!!int` decides the type of `node`, however it is quoted.
    pub fn is_tagged(self, node: &Node) -> bool {
        let before = self.0[..node.span.start].rsplit([' ', '\t', '\r', '\n', '[', '{', ',']);
        // An anchor may stand between the two.
        before
            .filter(|word| !word.is_empty())
            .find(|word| !word.starts_with('&'))
            .is_some_and(|word| word.starts_with("!!"))
    }

    /// The offset after the colon at or after `at`, if only spaces come first.
    pub fn past_colon(self, at: usize) -> Option<usize> {
        self.0[at..].trim_start_matches(' ').strip_prefix(':').map(|rest| self.0.len() - rest.len())
    }

    /// `span` without the white space at its end.
    pub fn trimmed(self, span: Span) -> Span {
        Span { end: span.start + self.0[span.range()].trim_end().len(), ..span }
    }

    fn end(self, node: &Node) -> usize {
        // A block whose last value is blank ends at that key.
        let end = self.trimmed(node.span).end;
        self.past_colon(end).unwrap_or(end)
    }

    /// From the key to the end of the value, as written here.
    pub fn extent(self, entry: &Entry) -> Option<Span> {
        let (colon, value) = (self.past_colon(entry.key_span.end)?, &entry.value);
        let end = match value.alias {
            Some(alias) if self.0.get(colon..alias.start).is_some_and(|gap| gap.trim().is_empty()) => alias.end,
            _ if is_blank(value) => colon,
            _ if value.span.start < colon => return None,
            _ => self.end(value),
        };
        Some(Span { start: entry.key_span.start, end })
    }

    /// Where the block mapping at `home`, which may be blank, ends, and the column of its keys.
    fn block(self, home: Place<'_>) -> Option<(usize, usize)> {
        if is_blank(home.node) {
            let key = home.entry?.key_span;
            return Some((self.past_colon(key.end)?, self.column(key.start) + INDENT));
        }
        let last = last_own_entry(home.node).filter(|_| !self.is_bracketed(home.node))?;
        Some((self.end(home.node), self.column(last.key_span.start)))
    }

    /// Adds `entry`, which was written at `column`, after the others.
    pub fn append(self, home: Place<'_>, entry: &str, column: usize) -> Option<Replacement> {
        let on_new_line = |at, column| format!("{}{}", self.line_break(at), " ".repeat(column));
        if let Some((end, to)) = self.block(home) {
            let shift = |line: &str| match line.len() - line.trim_start_matches(' ').len() {
                _ if line.trim().is_empty() => line.to_owned(),
                spaces => " ".repeat(to) + &line[spaces.min(column)..],
            };
            let mut lines = entry.split_inclusive('\n');
            let first = on_new_line(end, to) + lines.next()?;
            return Some(insertion(self.line_end(end), first + &lines.map(shift).collect::<String>()));
        }
        if !matches!(home.node.data, Data::Map(_)) || !self.is_bracketed(home.node) {
            return None;
        }
        let Some(last) = last_own_entry(home.node) else {
            return home.node.entries().is_empty().then(|| insertion(home.node.span.start + 1, entry));
        };
        let Span { start, end } = self.extent(last)?;
        let gap = if self.starts_line(start) { on_new_line(start, self.column(start)) } else { " ".to_owned() };
        Some(insertion(end, format!(",{gap}{entry}")))
    }

    /// Writes `list` anew with `items`, in the style that it has.
    pub fn relist(self, list: &Node, items: &[String]) -> Option<Replacement> {
        let span = self.trimmed(list.span);
        if self.is_bracketed(list) {
            return Some((span, format!("[{}]", items.join(", "))));
        }
        let start = list.items().first()?.span.start;
        let dash = self.0[..start].trim_end().strip_suffix('-')?.len();
        let between = format!("{}{}- ", self.line_break(dash), " ".repeat(self.column(dash)));
        (start <= span.end && !items.is_empty()).then(|| (Span { start, ..span }, items.join(&between)))
    }

    /// Takes the entry at `span` out of `map`. A comment after it stays.
    pub fn remove(self, map: &Node, span: Span) -> Replacement {
        let (before, after) = (&self.0[..span.start], &self.0[span.end..]);
        let offset_of = |rest: &str| self.0.len() - rest.len();
        if self.is_bracketed(map) {
            return match (after.trim_start().strip_prefix(','), before.trim_end().strip_suffix(',')) {
                (Some(rest), _) if rest.trim_start().starts_with('#') => deletion(span.start, offset_of(rest)),
                (Some(rest), _) => deletion(span.start, offset_of(rest.trim_start())),
                (None, Some(rest)) => deletion(rest.len(), span.end),
                (None, None) => deletion(span.start, span.end),
            };
        }
        let line_end = self.line_end(span.end);
        if map.entries().len() == 1 {
            (span, "{}".to_owned())
        } else if !self.0[span.end..line_end].trim().is_empty() || !self.starts_line(span.start) {
            // The comment takes its place or, after a dash, the next entry does.
            deletion(span.start, offset_of(after.trim_start()))
        } else if let Some(rest) = self.0[line_end..].strip_prefix("\r\n").or(self.0[line_end..].strip_prefix('\n')) {
            deletion(self.line_start(span.start), offset_of(rest))
        } else {
            deletion(self.line_start(span.start).saturating_sub(self.line_break(span.start).len()), line_end)
        }
    }

    /// Moves the entry at `span` from `map` to `home` by its indentation alone, if it stands where that is enough.
    pub fn shift(self, map: &Node, span: Span, home: Place<'_>) -> Option<Vec<Replacement>> {
        let (end, to) = self.block(home)?;
        let is_filler = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        let is_next = self.0.get(end..span.start).is_some_and(|gap| gap.lines().all(is_filler));
        if self.is_bracketed(map) || map.entries().len() == 1 || !self.starts_line(span.start) {
            return None;
        }
        let (from, mut start) = (self.column(span.start), self.line_start(span.start));
        let mut replacements = Vec::new();
        for line in self.0[start..span.end].split_inclusive('\n') {
            let spaces = line.len() - line.trim_start_matches(' ').len();
            if !line.trim().is_empty() {
                let excess = from.saturating_sub(to).min(spaces);
                replacements.push((Span { start, end: start + excess }, " ".repeat(to.saturating_sub(from))));
            }
            start += line.len();
        }
        (is_next || end == span.end).then_some(replacements)
    }
}
