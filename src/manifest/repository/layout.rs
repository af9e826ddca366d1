//! The charts and kustomizations among some files, and the part that each file plays in them.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Reason, real};
use crate::manifest::Source;
use crate::yaml::{self, Node};

const CHART: &str = "Chart.yaml";
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];

/// A folder that a program turns into manifests, by the file that makes it one.
#[derive(Clone)]
pub(super) enum Package {
    Chart(PathBuf),
    Kustomization(PathBuf),
}

/// All paths but those of the packages are real ones.
#[derive(Default)]
pub(super) struct Layout {
    /// Those that can be rendered by themselves.
    pub packages: Vec<Package>,
    charts: HashSet<PathBuf>,
    patches: HashSet<PathBuf>,
    /// The patches and resources of the kustomizations among the packages.
    built: HashSet<PathBuf>,
}

pub(super) struct Part {
    /// Why the file cannot be judged as it is.
    pub unfinished: Option<Reason>,
    /// What it holds is in the output of one of the packages.
    pub is_rendered: bool,
}

impl Layout {
    pub fn of(files: &[PathBuf]) -> Self {
        let mut layout = Self::default();
        for file in files {
            if is_kustomization(file) {
                layout.add_kustomization(file, true);
            } else if file.ends_with(CHART) {
                layout.add_chart(file);
            }
        }
        // A patch is one even if its kustomization is excluded, or lies above the folder that is walked.
        let files: Vec<_> = files.iter().map(|file| real(file)).collect();
        for folder in files.iter().flat_map(|file| file.ancestors().skip(1)).collect::<HashSet<_>>() {
            let files = KUSTOMIZATIONS.map(|name| folder.join(name));
            files.iter().filter(|file| file.is_file()).for_each(|file| layout.add_kustomization(file, false));
        }
        layout
    }

    pub fn part(&self, file: &Path) -> Option<Part> {
        let file = real(file);
        let is_templates = |folder: &Path| folder.ends_with("templates") && folder.with_file_name(CHART).is_file();
        if file.ancestors().any(is_templates) {
            let is_rendered = file.ancestors().any(|folder| self.charts.contains(folder));
            return Some(Part { unfinished: Some(Reason::ChartTemplate), is_rendered });
        }
        if is_chart_values(&file) {
            return Some(Part { unfinished: Some(Reason::Unrelated), is_rendered: false });
        }
        let (is_patch, is_rendered) = (self.patches.contains(&file), self.built.contains(&file));
        (is_patch || is_rendered)
            .then_some(Part { unfinished: is_patch.then_some(Reason::KustomizePatch), is_rendered })
    }

    fn add_chart(&mut self, file: &Path) {
        let folder = real(&file.with_file_name("."));
        let is_subchart =
            folder.parent().is_some_and(|it| it.ends_with("charts") && it.with_file_name(CHART).is_file());
        let is_library = read(file).is_some_and(|chart| text(&chart, "type") == Some("library"));
        if !is_subchart {
            self.charts.insert(folder);
            self.packages.extend((!is_library).then(|| Package::Chart(file.to_owned())));
        }
    }

    fn add_kustomization(&mut self, file: &Path, is_in_input: bool) {
        let (root, folder) = (read(file), file.with_file_name("."));
        let listed = |key| root.iter().flat_map(move |root| paths_under(root, key));
        let resolve = |path: &str| real(&folder.join(path));
        let mut patches: Vec<_> = PATCH_LISTS.into_iter().flat_map(listed).map(resolve).collect();
        for transformer in listed("transformers").flat_map(|entry| transformers(entry, &folder)) {
            patches
                .extend(text(&transformer, "path").into_iter().chain(paths_under(&transformer, "paths")).map(resolve));
        }
        // A component is built only as part of a kustomization. One that is malformed is left to Kustomize to explain.
        let is_component = root.as_ref().is_some_and(|root| text(root, "kind") == Some("Component"));
        if is_in_input {
            self.built.extend(patches.iter().cloned());
            if !is_component {
                self.built.extend(listed("resources").map(resolve));
                self.packages.push(Package::Kustomization(file.to_owned()));
            }
        }
        self.patches.extend(patches);
    }
}

pub(super) fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| file.ends_with(name))
}

pub(super) fn defines_package(file: &Path) -> bool {
    is_kustomization(file) || file.ends_with(CHART)
}

/// A chart's settings may well have a `kind` or an `apiVersion` at the top.
fn is_chart_values(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().starts_with("values") && file.with_file_name(CHART).is_file()
}

/// The items of a list that are a path, or have one.
fn paths_under<'n>(node: &'n Node, key: &'static str) -> impl Iterator<Item = &'n str> {
    let entries = node.get(key).into_iter().flat_map(Node::items);
    entries.filter_map(|entry| entry.as_str().or_else(|| text(entry, "path")))
}

/// Those that apply a patch, in an entry of `transformers`, which is a file's path or its very text.
fn transformers(entry: &str, folder: &Path) -> Vec<Node> {
    let source = read_regular(&folder.join(entry));
    let documents = yaml::documents(source.as_ref().map_or(entry, |source| &source.text)).flatten();
    let is_patcher = |root: &Node| text(root, "kind").is_some_and(|kind| kind.starts_with("Patch"));
    documents.map(|document| document.root).filter(is_patcher).collect()
}

/// Reading a pipe or a device might never end.
fn read_regular(file: &Path) -> Option<Source> {
    file.is_file().then(|| Source::read("", File::open(file)))?.ok()
}

fn read(file: &Path) -> Option<Node> {
    let source = read_regular(file)?;
    Some(yaml::documents(&source.text).next()?.ok()?.root)
}

fn text<'n>(node: &'n Node, key: &str) -> Option<&'n str> {
    node.get(key)?.as_str()
}
