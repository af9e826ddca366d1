//! The charts and kustomizations among some files, and the part that each file plays in them.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::{Reason, real};
use crate::manifest::Source;
use crate::model::yaml::{self, Node};

const CHART: &str = "Chart.yaml";
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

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
    /// `files` were found at `root`.
    pub fn of(root: &Path, files: &[PathBuf]) -> Self {
        let mut layout = Self::default();
        for file in files {
            if is_kustomization(file) {
                layout.add_kustomization(file, true);
            } else if file.ends_with(CHART) {
                layout.add_chart(file);
            }
        }
        for folder in real(root).ancestors().skip(1) {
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
        let (is_patch, is_rendered) = (self.patches.contains(&file), self.built.contains(&file));
        (is_patch || is_rendered)
            .then_some(Part { unfinished: is_patch.then_some(Reason::KustomizePatch), is_rendered })
    }

    fn add_chart(&mut self, file: &Path) {
        let folder = real(&file.with_file_name("."));
        let is_subchart =
            folder.parent().is_some_and(|it| it.ends_with("charts") && it.with_file_name(CHART).is_file());
        let is_library = read(file).is_some_and(|chart| text(&chart, "type") == Some("library"));
        if !is_subchart && !is_library {
            self.charts.insert(folder);
            self.packages.push(Package::Chart(file.to_owned()));
        }
    }

    fn add_kustomization(&mut self, file: &Path, is_in_input: bool) {
        let root = read(file);
        let listed = |keys: &[&str]| -> Vec<PathBuf> {
            let entries =
                root.iter().flat_map(|root| keys.iter().filter_map(|key| root.get(key))).flat_map(Node::items);
            let paths = entries.filter_map(|entry| entry.as_str().or_else(|| text(entry, "path")));
            paths.map(|path| real(&file.with_file_name(".").join(path))).collect()
        };
        let patches = listed(&["patches", "patchesStrategicMerge", "patchesJson6902"]);
        // A component is built only as part of a kustomization. One that is malformed is left to Kustomize to explain.
        let is_component = root.as_ref().is_some_and(|root| text(root, "kind") == Some("Component"));
        if is_in_input {
            self.built.extend(patches.iter().cloned());
            if !is_component {
                self.built.extend(listed(&["resources"]));
                self.packages.push(Package::Kustomization(file.to_owned()));
            }
        }
        self.patches.extend(patches);
    }
}

pub(super) fn is_kustomization(file: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| file.ends_with(name))
}

fn read(file: &Path) -> Option<Node> {
    let source = Source::read("", File::open(file)).ok()?;
    Some(yaml::documents(&source.text).next()?.ok()?.root)
}

fn text<'n>(node: &'n Node, key: &str) -> Option<&'n str> {
    node.get(key)?.as_str()
}
