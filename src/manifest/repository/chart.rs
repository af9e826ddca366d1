//! Helm charts, and the files that belong to one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::settings::{items_at, read_documents, read_text, text_at};
use super::{content, real};

pub(super) const CHART_FILE: &str = "Chart.yaml";

/// The folder of the chart that `file` is a template of.
pub(super) fn of_template(file: &Path) -> Option<&Path> {
    let is_templates = |folder: &&Path| folder.ends_with("templates") && folder.with_file_name(CHART_FILE).is_file();
    file.ancestors().find(is_templates)?.parent()
}

/// Whether `file` is a chart's values file. Such a file may have a top-level `kind` or `apiVersion` too.
pub(super) fn is_values(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("values") && file.with_file_name(CHART_FILE).is_file()
}

/// The chart that has the one in `folder` among its subcharts, or else that chart itself.
pub(super) fn outermost(mut folder: &Path) -> &Path {
    while let Some(charts) = folder.parent()
        && let Some(parent) = charts.parent()
        && charts.ends_with("charts")
        && parent.join(CHART_FILE).is_file()
    {
        folder = parent;
    }
    folder
}

pub(super) fn is_library(folder: &Path) -> bool {
    read_documents(&folder.join(CHART_FILE)).iter().any(|chart| text_at(chart, "type") == Some("library"))
}

/// Whether a file of the chart, or of a dependency that can be seen, suggests that it makes one of our kinds.
pub(super) fn names_our_kind(folder: &Path) -> bool {
    let mut seen = HashSet::new();
    let mut unread: Vec<PathBuf> = vec![real(folder)];
    while let Some(folder) = unread.pop() {
        if !folder.join(CHART_FILE).is_file() || !seen.insert(folder.clone()) {
            continue;
        }
        let files = WalkBuilder::new(&folder).standard_filters(false).hidden(true).build().flatten();
        let inputs = files.filter(|file| of_template(file.path()).is_some() || is_values(file.path()));
        if inputs.filter_map(|file| read_text(file.path())).any(|text| content::makes_our_kind(&text)) {
            return true;
        }
        for chart in read_documents(&folder.join(CHART_FILE)) {
            for dependency in items_at(&chart, "dependencies") {
                // KubeRay publishes this one.
                if text_at(dependency, "name") == Some("ray-cluster") {
                    return true;
                }
                let local = text_at(dependency, "repository").and_then(|address| address.strip_prefix("file://"));
                unread.extend(local.map(|path| real(&folder.join(path))));
            }
        }
    }
    false
}
