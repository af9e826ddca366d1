//! Builds one document's tree from parser events, without recursion and without ever expanding an alias.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StructureStyle};

use super::error::ErrorAt;
use super::mapping::Mapping;
use super::{
    BYTES_PER_EMBEDDED_VALUE, Cause, Data, EMBEDDED_VALUES, Entry, MAX_ALIAS_FACTOR, MAX_ALIASED_BYTES,
    MAX_ALIASED_VALUES, MAX_DEPTH, MAX_EMBEDDED_BYTES, Overridden, Span, YamlDocument, YamlNode, dialect, scalar,
};

/// The most syntax repairs for one document. Each repair parses the document again.
const MAX_REPAIRS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Yaml,
    /// YAML from a field of an object, which has limits of its own.
    Embedded,
    /// YAML from a file. kubectl adds a final newline if the file lacks one.
    YamlFile,
    /// Already known to be well-formed JSON.
    Json,
}

/// Loads the first document of `text`. Spans count from `base`.
pub(super) fn load(text: &str, base: usize, syntax: Syntax) -> Result<YamlDocument, ErrorAt> {
    let original = text;
    let mut text = match syntax {
        Syntax::Json => dialect::blank_unprintable(text).map_or(Cow::Borrowed(text), Cow::Owned),
        _ => dialect::refuse_control_characters(text).map(|()| Cow::Borrowed(text))?,
    };
    let (mut repairs, mut values_read) = (0, 0);
    loop {
        let mut builder = Builder::new(&text, base, syntax, matches!(text, Cow::Owned(_)).then_some(original));
        let built = builder.build(values_read);
        values_read += builder.written + builder.aliased.values;
        match built {
            Ok(root) => return Ok(YamlDocument { root, overridden: builder.overridden }),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Syntax(error)) => match dialect::repair(&text, &error).filter(|_| repairs < MAX_REPAIRS) {
                Some(repaired) => text = Cow::Owned(repaired),
                None => return Err(dialect::explain(&text, builder.parsed, &error)),
            },
        }
        repairs += 1;
    }
}

enum Stop {
    Syntax(ScanError),
    Error(ErrorAt),
}

impl From<ErrorAt> for Stop {
    fn from(error: ErrorAt) -> Self {
        Self::Error(error)
    }
}

/// How large a value is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl Size {
    fn hold(&mut self, child: Size) {
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

/// A list or mapping whose end has not come yet.
struct Open {
    contents: Contents,
    span: Span,
    column: usize,
    bracketed: bool,
    anchor: usize,
    size: Size,
}

enum Contents {
    List(Vec<YamlNode>),
    Map(Mapping, Option<Key>),
}

enum Key {
    Named(Rc<str>, Span),
    Merge(Span),
}

struct Builder<'a> {
    text: &'a str,
    base: usize,
    syntax: Syntax,
    /// The input, if `text` is a rewritten form of it.
    original: Option<&'a str>,
    has_tabs: bool,
    /// Where the last scalar, alias or closing bracket ended.
    parsed: usize,
    /// After an unquoted scalar, the first column in which it could continue.
    continuation: Option<usize>,
    open: Vec<Open>,
    anchors: HashMap<usize, (YamlNode, Size)>,
    written: usize,
    aliased: Size,
    overridden: Vec<Overridden>,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str, base: usize, syntax: Syntax, original: Option<&'a str>) -> Self {
        Self {
            text,
            base,
            syntax,
            original,
            has_tabs: syntax != Syntax::Json && text.contains('\t'),
            parsed: 0,
            continuation: None,
            open: Vec::new(),
            anchors: HashMap::new(),
            written: 0,
            aliased: Size::default(),
            overridden: Vec::new(),
        }
    }

    /// Parses the text into a tree. `values_read` counts the values that earlier attempts read before a repair.
    fn build(&mut self, values_read: usize) -> Result<YamlNode, Stop> {
        let mut root = None;
        for event in Parser::new_from_str_with_options(self.text, dialect::options(self.syntax == Syntax::YamlFile)) {
            let (event, place) = event.map_err(Stop::Syntax)?;
            let range = place.byte_range().unwrap_or(self.parsed..self.parsed);
            let (start, end) = (self.text.floor_char_boundary(range.start), self.text.floor_char_boundary(range.end));
            let span = Span { start: self.base + start, end: self.base + end.max(start) };
            let open = |contents, style, anchor| Open {
                contents,
                span,
                column: place.start.col(),
                bracketed: style == StructureStyle::Flow,
                anchor,
                size: Size { values: 1, bytes: 0, depth: 1 },
            };
            let (node, size, anchor) = match event {
                Event::Scalar(text, style, anchor, tag) => {
                    if start < end {
                        self.pass(start, end, style == ScalarStyle::Plain)?;
                    }
                    let text = self.unescape(text, style, start..end)?;
                    let data = scalar::resolve(&text, style, tag.as_deref()).map_err(|cause| cause.at(start))?;
                    self.written += 1;
                    (YamlNode { data, span, alias: None }, Size { values: 1, bytes: text.len(), depth: 0 }, anchor)
                }
                Event::Alias(anchor) => {
                    self.pass(start, end, false)?;
                    let (node, size) = self.expand(anchor).map_err(|cause| cause.at(start))?;
                    (YamlNode { alias: Some(span), ..node }, size, 0)
                }
                Event::SequenceStart(style, anchor, _) => {
                    self.begin(open(Contents::List(Vec::new()), style, anchor))?;
                    continue;
                }
                Event::MappingStart(style, anchor, _) => {
                    self.begin(open(Contents::Map(Mapping::default(), None), style, anchor))?;
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => match self.end(end) {
                    Some(closed) => closed,
                    None => continue,
                },
                Event::DocumentEnd => {
                    self.pass(start, start, false)?;
                    break;
                }
                _ => continue,
            };
            if self.syntax == Syntax::Embedded {
                self.check_embedded_size(values_read).map_err(|cause| cause.at(start))?;
            }
            if anchor != 0 {
                self.anchors.insert(anchor, (node.clone(), size));
            }
            root = self.attach(node, size)?;
        }
        Ok(root.unwrap_or(YamlNode { data: Data::Null, span: Span { start: self.base, end: self.base }, alias: None }))
    }

    fn check_embedded_size(&self, values_read: usize) -> Result<(), Cause> {
        let allowed = EMBEDDED_VALUES + self.text.len() / BYTES_PER_EMBEDDED_VALUE;
        if values_read + self.written + self.aliased.values > allowed {
            Err(Cause::TooDense)
        } else if self.aliased.bytes > MAX_EMBEDDED_BYTES {
            Err(Cause::TooLong)
        } else {
            Ok(())
        }
    }

    /// Moves past the token at `start..end`, checking the space before it.
    fn pass(&mut self, start: usize, end: usize, unquoted: bool) -> Result<(), ErrorAt> {
        let parent = self.open.last();
        if self.has_tabs && !parent.is_some_and(|open| open.bracketed) {
            let gap = self.text.get(self.parsed..start).unwrap_or_default();
            if let Some(tab) = dialect::indenting_tab(gap, self.parsed == 0, self.continuation) {
                return Err(Cause::Tab.at(self.parsed + tab));
            }
        }
        self.continuation = unquoted.then(|| parent.map_or(0, |open| open.column + 1));
        self.parsed = self.parsed.max(end);
        Ok(())
    }

    fn unescape<'t>(&self, text: Cow<'t, str>, style: ScalarStyle, at: Range<usize>) -> Result<Cow<'t, str>, ErrorAt> {
        let start = at.start;
        if style == ScalarStyle::Plain && self.open.last().is_some_and(|open| open.bracketed) {
            if text.contains('?') || text.starts_with(':') {
                return Err(Cause::UnquotedInBrackets.at(start));
            }
            let original = self.original.filter(|_| text == dialect::LONE_DASH).and_then(|original| original.get(at));
            return Ok(original.map_or(text, |original| original.to_owned().into()));
        }
        if style != ScalarStyle::DoubleQuoted {
            return Ok(text);
        }
        if self.syntax == Syntax::Json {
            let decoded = self.original.and_then(|original| serde_json::from_str(original.get(at)?).ok());
            return Ok(decoded.map_or(text, Cow::Owned));
        }
        if let Some(escape) = dialect::newer_escape(&self.text[start..]) {
            return Err(Cause::Escape.at(start + escape));
        }
        Ok(if self.original.is_some() { text.replace(dialect::ESCAPED_APOSTROPHE, "'").into() } else { text })
    }

    fn expand(&mut self, anchor: usize) -> Result<(YamlNode, Size), Cause> {
        // The parser rejects unknown anchors, so an anchor that is missing here belongs to a value that contains this
        // alias.
        let (node, size) = self.anchors.get(&anchor).ok_or(Cause::Cycle)?;
        self.aliased.hold(*size);
        let allowed = (self.written * MAX_ALIAS_FACTOR).clamp(1000, MAX_ALIASED_VALUES);
        if self.aliased.values > allowed || self.aliased.bytes > MAX_ALIASED_BYTES {
            Err(Cause::TooManyAliases)
        } else if self.open.len() + size.depth > MAX_DEPTH {
            Err(Cause::TooDeep)
        } else {
            Ok((node.clone(), *size))
        }
    }

    fn begin(&mut self, open: Open) -> Result<(), ErrorAt> {
        let start = open.span.start - self.base;
        if self.open.len() == MAX_DEPTH {
            return Err(Cause::TooDeep.at(start));
        }
        if open.bracketed {
            self.pass(start, start, false)?;
        }
        self.written += 1;
        self.open.push(open);
        Ok(())
    }

    fn end(&mut self, end: usize) -> Option<(YamlNode, Size, usize)> {
        let open = self.open.pop()?;
        if open.bracketed {
            (self.parsed, self.continuation) = (self.parsed.max(end), None);
        }
        let data = match open.contents {
            Contents::List(items) => Data::List(items.into()),
            Contents::Map(mapping, _) => Data::Map(mapping.entries.into()),
        };
        let span = Span { start: open.span.start, end: open.span.start.max(self.base + self.parsed) };
        Some((YamlNode { data, span, alias: None }, open.size, open.anchor))
    }

    /// Adds a finished value to the collection that contains it. The root has no such collection, and is returned
    /// instead.
    fn attach(&mut self, node: YamlNode, size: Size) -> Result<Option<YamlNode>, ErrorAt> {
        let Some(parent) = self.open.last_mut() else { return Ok(Some(node)) };
        parent.size.hold(size);
        let place = node.place();
        let (start, written) = (place.start - self.base, &self.text[place.start - self.base..place.end - self.base]);
        match &mut parent.contents {
            Contents::List(items) => items.push(node),
            Contents::Map(mapping, pending) => match pending.take() {
                Some(Key::Named(key, key_span)) => {
                    mapping.insert(Entry { key, key_span, value: node }, None, &mut self.overridden);
                }
                Some(Key::Merge(at)) => {
                    mapping.merge(&node, at, &mut self.overridden).map_err(|cause| cause.at(start))?
                }
                None if written == "<<" => *pending = Some(Key::Merge(place)),
                None => match scalar::key(&node.data) {
                    Some(key) => *pending = Some(Key::Named(key, place)),
                    None if written.starts_with('{') && self.text[..start].ends_with('{') => {
                        return Err(Cause::Template.at(start - 1));
                    }
                    None => return Err(Cause::Key.at(start)),
                },
            },
        }
        Ok(None)
    }
}
