//! A finding in what Helm or Kustomize produced must be mended in their input, so its advice is about that.

use super::Manifest;
use super::location::line_around;
use crate::model::FieldPath;
use crate::model::view::path::Step;
use crate::rules::{Certainty, Finding};
use crate::yaml::Data;

/// Helm starts each document with the template that it came from.
pub(super) const HELM_HEADER: &str = "---\n# Source: ";
/// What `helm template` calls a release that is given no name.
const DEFAULT_RELEASE_NAME: &str = "release-name";

/// What is known of the input from which a text was rendered.
#[derive(Clone)]
pub(super) enum RenderedBy {
    /// Rendered by Helm with the chart's default values. `template` is empty if it is in a packed subchart.
    Helm { template: String },
    /// Rendered by Kustomize. `replaced_lists` holds the path of each list that a merge patch replaces.
    Kustomize { replaced_lists: Vec<Vec<String>> },
}

/// Rewrites a hint that would mislead the author of a chart or an overlay.
pub(super) fn adapt_hint(manifest: &Manifest<'_>, finding: &mut Finding) {
    let source = manifest.source;
    if finding.hint.contains(DEFAULT_RELEASE_NAME)
        && (matches!(source.rendered_by, Some(RenderedBy::Helm { .. })) || source.text.starts_with(HELM_HEADER))
    {
        finding.hint = finding.hint.replace(DEFAULT_RELEASE_NAME, "{{ .Release.Name }}");
        finding.fix = None;
    }
    if let Some(RenderedBy::Kustomize { replaced_lists }) = &source.rendered_by
        && !finding.rule.is_of_site()
        && manifest.reach(&finding.field).depth < finding.field.0.len()
        && let Some(list) = outermost_list(finding)
        && replaced_lists.iter().any(|replaced| *replaced == list)
    {
        finding.hint = format!(
            "a patch replaces all of {}, since Kustomize cannot merge the lists of a custom resource; \
             write each item there in full, or change single fields with a JSON patch",
            list.join(".")
        );
    }
}

/// The keys that lead to the first list on the way to the finding's field.
fn outermost_list(finding: &Finding) -> Option<Vec<&str>> {
    let mut keys = Vec::new();
    for step in &finding.field.0 {
        match step {
            Step::Field(key) | Step::Key(key) => keys.push(key.as_str()),
            Step::Index(_) => return Some(keys),
        }
    }
    None
}

/// The certainty of a finding at a value that a chart leaves for its user to give. `None` for any other finding.
pub(super) fn certainty_at_blank_default(manifest: &Manifest<'_>, finding: &Finding) -> Option<Certainty> {
    let Some(RenderedBy::Helm { template }) = &manifest.source.rendered_by else { return None };
    let node = manifest.reach(&finding.field).node;
    let is_blank = match &node.data {
        Data::Null => true,
        Data::String(text) => lacks_a_part(&finding.field, text),
        Data::List(items) => items.is_empty(),
        Data::Map(entries) => entries.is_empty(),
        Data::Bool(_) | Data::Number(_) => false,
    };
    if !is_blank {
        return None;
    }
    let text = &manifest.source.text;
    let line = text[line_around(text, node.span.start).range()].trim();
    if template.lines().any(|written| written.trim() == line) {
        return None;
    }
    Some(Certainty::Conditional("with the chart's default values, which leave this blank"))
}

/// Whether `text` looks as if a template left a part blank, as `{{ .repository }}:{{ .tag }}` can. Go writes `<nil>`
/// where it formats a missing value.
fn lacks_a_part(field: &FieldPath, text: &str) -> bool {
    let separators: &[char] = match field.0.last() {
        Some(Step::Field(key)) if key == "image" => &[':', '/'],
        Some(Step::Field(key)) if key == "name" || key.ends_with("Name") => &['-'],
        _ => &[],
    };
    text.is_empty() || text.contains("<nil>") || text.starts_with(separators) || text.ends_with(separators)
}
