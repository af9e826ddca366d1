//! The default output, in the manner of a compiler.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use anstyle::{AnsiColor, Style};

use super::{Located, Object, Results, inert};
use crate::manifest::{Excerpt, Location, Problem, Reason};
use crate::model::wording::{all_of, counted};
use crate::rules::Severity;

/// The renderer is made wide enough never to trim a line, because excerpts are already cut to length.
const RENDERER: Renderer = Renderer::styled().term_width(1000);

pub(super) fn write(report: &Results, out: &mut dyn Write) -> io::Result<()> {
    let groups =
        report.findings().map(|(object, found)| finding(object, found)).chain(report.problems.iter().map(problem));
    for group in groups {
        // The renderer introduces a snippet that has no path of its own with a bare `:::`.
        let is_filler = |line: &str| line.contains(":::") && strip_str(line).to_string().trim() == ":::";
        RENDERER
            .render(&[group])
            .lines()
            .filter(|line| !is_filler(line))
            .try_for_each(|line| writeln!(out, "{line}"))?;
        writeln!(out)?;
    }
    Ok(())
}

fn finding(object: &Object, Located { finding, location, .. }: &Located) -> Group<'static> {
    let level = if finding.severity == Severity::Deny { Level::ERROR } else { Level::WARNING };
    let subject = inert(&format!("{}: {}", object.title(), finding.field));
    let mut group = Group::with_title(level.primary_title(inert(&finding.statement())).id(finding.rule.id));
    group = match object.file.as_deref().zip(location.as_ref()) {
        Some((file, location)) => {
            let alias =
                location.alias.as_deref().map(|alias| snippet(alias, AnnotationKind::Context, Some("used here")));
            let place = match object.rendered_from {
                Some(_) => {
                    vec![Origin::path(inert(file)).into(), snippet(location, AnnotationKind::Primary, None).into()]
                }
                None => place(file, location),
            };
            let origin =
                object.rendered_from.as_ref().map(|it| Level::NOTE.with_name("rendered from").message(inert(it)));
            group.elements(place).elements(alias).element(Level::NOTE.with_name("in").message(subject)).elements(origin)
        }
        None => group.element(Origin::path(subject)),
    };
    group.element(Level::HELP.message(inert(&finding.hint)))
}

fn problem(problem: &Problem) -> Group<'static> {
    let place = match &problem.location {
        Some(location) => place(&problem.file, location),
        None => vec![Origin::path(inert(&problem.file)).into()],
    };
    let hint = problem.hint.map(|hint| Level::HELP.message(hint));
    Level::ERROR.primary_title(inert(&problem.message)).elements(place).elements(hint)
}

/// Renders a location and its excerpt. The position is passed separately, since masks and escapes shift the excerpt's
/// columns.
fn place(file: &str, location: &Location) -> Vec<Element<'static>> {
    let origin = Origin::path(inert(file)).line(location.line).char_column(location.column);
    vec![origin.into(), snippet(location, AnnotationKind::Primary, None).into()]
}

fn snippet(
    location: &Location,
    kind: AnnotationKind,
    label: Option<&'static str>,
) -> Snippet<'static, Annotation<'static>> {
    let Excerpt { text, highlight } = &location.excerpt;
    // The length of the escaped prefix is its offset in the escaped text, or at worst one character less.
    let shown = inert(text);
    let offset = |end: usize| shown.floor_char_boundary(inert(&text[..end]).len());
    let annotation = kind.span(offset(highlight.start)..offset(highlight.end)).label(label);
    Snippet::source(shown.clone()).line_start(location.line).annotation(annotation)
}

pub(super) fn write_totals(report: &Results, out: &mut dyn Write) -> io::Result<()> {
    let painted = |colour: AnsiColor, text: String| {
        let style = Style::new().bold().fg_color(Some(colour.into()));
        format!("{style}{text}{style:#}")
    };
    let (errors, warnings) = (report.count(Severity::Deny) + report.problems.len(), report.count(Severity::Warn));
    let denied = report.objects.iter().filter(|object| !object.allowed()).count();
    let mut parts = Vec::new();
    if denied > 0 {
        parts.push(painted(AnsiColor::Red, format!("{denied} denied")));
    }
    if errors > 0 {
        parts.push(painted(AnsiColor::Red, counted(errors, "error").to_string()));
    }
    if warnings > 0 {
        parts.push(painted(AnsiColor::Yellow, counted(warnings, "warning").to_string()));
    }
    if parts.is_empty() {
        parts.push(painted(AnsiColor::Green, "no findings".to_owned()));
    }
    write!(out, "Checked {}: {}.", counted(report.objects.len(), "object"), parts.join(", "))?;
    if report.skipped > 0 {
        write!(out, " Skipped {} of another kind.", counted(report.skipped, "document"))?;
    }
    writeln!(out)
}

pub(super) fn write_passed_over(report: &Results, out: &mut dyn Write) -> io::Result<()> {
    if report.passed_over.is_empty() {
        return Ok(());
    }
    let counts = report.passed_over.iter().map(|(reason, &count)| match reason {
        Reason::ChartTemplate => counted(count, "chart template").to_string(),
        Reason::KustomizePatch => format!("{count} Kustomize {}", if count == 1 { "patch" } else { "patches" }),
        Reason::OtherTemplate => counted(count, "other template").to_string(),
        Reason::Placeholder => counted(count, "placeholder").to_string(),
        Reason::TestAssertion => counted(count, "test assertion").to_string(),
        Reason::UnrelatedPackage => format!("{} that failed to render", counted(count, "unrelated folder")),
        Reason::Unrelated => counted(count, "unrelated file").to_string(),
        Reason::Excluded => counted(count, "excluded path").to_string(),
        Reason::OutsideLink => format!("{} out of the folder", counted(count, "link")),
    });
    let can_render =
        [Reason::ChartTemplate, Reason::KustomizePatch].iter().any(|it| report.passed_over.contains_key(it));
    let advice = if can_render { "; --render checks what charts and kustomizations produce" } else { "" };
    writeln!(out, "Passed over {}{advice}.", all_of(counts))
}
