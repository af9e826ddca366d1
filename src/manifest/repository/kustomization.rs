//! Kustomizations, and the files that they use.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::settings::{items_at, parse, read_documents, read_text, text_at};
use super::{content, real};
use crate::yaml::{Data, YamlNode};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
const RESOURCE_LISTS: [&str; 3] = ["resources", "bases", "components"];

pub(super) fn is_kustomization(file: &Path) -> bool {
    FILE_NAMES.iter().any(|name| file.ends_with(name))
}

pub(super) fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// A parsed kustomization file. Its methods return canonical paths.
pub(super) struct Kustomization {
    file: PathBuf,
    /// Absent if the file does not parse.
    root: Option<YamlNode>,
}

impl Kustomization {
    pub fn read(file: &Path) -> Self {
        Self { file: file.to_owned(), root: read_documents(file).into_iter().next() }
    }

    /// A component is built only as part of a kustomization.
    pub fn is_component(&self) -> bool {
        self.root.as_ref().is_some_and(|root| text_at(root, "kind") == Some("Component"))
    }

    /// The files and folders that the kustomization lists as resources.
    pub fn resources(&self) -> Vec<PathBuf> {
        self.entries(&RESOURCE_LISTS).filter_map(path_of).map(|path| self.resolve(path)).collect()
    }

    pub fn patch_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.entries(&PATCH_LISTS).filter_map(path_of).map(|path| self.resolve(path)).collect();
        for entry in self.entries(&["transformers"]).filter_map(YamlNode::as_str) {
            for transformer in self.documents_of(entry) {
                if text_at(&transformer, "kind").is_some_and(|kind| kind.starts_with("Patch")) {
                    let paths = items_at(&transformer, "paths").iter().chain([&transformer]).filter_map(path_of);
                    files.extend(paths.map(|path| self.resolve(path)));
                }
            }
        }
        files
    }

    /// Whether it, or a local file that it uses, names one of our kinds.
    pub fn names_our_kind(self) -> bool {
        self.with_bases().iter().any(|used| {
            let mut files = [vec![used.file.clone()], used.resources(), used.patch_files()].into_iter().flatten();
            files.any(|file| read_text(&file).is_some_and(|text| content::makes_our_kind(&text)))
        })
    }

    /// The path of each list that is written by a merge patch of this kustomization or of its bases.
    pub fn replaced_lists(self) -> Vec<Vec<String>> {
        let mut lists = Vec::new();
        let all = self.with_bases();
        // Given the schema of a custom resource, Kustomize does merge its lists.
        if all.iter().any(|used| used.root.as_ref().is_some_and(|root| root.get("openapi").is_some())) {
            return lists;
        }
        for used in all {
            let mut patches: Vec<_> = used.patch_files().iter().flat_map(|file| read_documents(file)).collect();
            for entry in used.entries(&PATCH_LISTS) {
                patches.extend(parse(entry.as_str().or(text_at(entry, "patch")).unwrap_or_default()));
            }
            for patch in patches.iter().filter(|patch| text_at(patch, "kind").is_some_and(content::is_our_kind)) {
                add_lists(patch, &[], &mut lists);
            }
        }
        lists
    }

    /// This kustomization, and every local one that it uses.
    fn with_bases(self) -> Vec<Self> {
        let mut seen = HashSet::from([real(&self.file)]);
        let mut all = Vec::new();
        let mut unvisited = vec![self];
        while let Some(kustomization) = unvisited.pop() {
            for file in kustomization.resources().iter().filter_map(|resource| file_in(resource)) {
                if seen.insert(real(&file)) {
                    unvisited.push(Self::read(&file));
                }
            }
            all.push(kustomization);
        }
        all
    }

    fn entries<'k>(&'k self, keys: &'k [&str]) -> impl Iterator<Item = &'k YamlNode> {
        self.root.iter().flat_map(move |root| keys.iter().flat_map(move |key| items_at(root, key)))
    }

    /// Parses `entry`, which is either a file's path or inline YAML.
    fn documents_of(&self, entry: &str) -> Vec<YamlNode> {
        parse(read_text(&self.resolve(entry)).as_deref().unwrap_or(entry))
    }

    fn resolve(&self, path: &str) -> PathBuf {
        real(&self.file.with_file_name(".").join(path))
    }
}

/// The path that `entry` gives, either as a string or in its `path` field.
fn path_of(entry: &YamlNode) -> Option<&str> {
    entry.as_str().or_else(|| text_at(entry, "path"))
}

fn add_lists(node: &YamlNode, keys: &[&str], lists: &mut Vec<Vec<String>>) {
    if matches!(node.data, Data::List(_)) {
        lists.push(keys.iter().map(|key| (*key).to_owned()).collect());
    }
    for entry in node.entries() {
        add_lists(&entry.value, &[keys, &[&entry.key]].concat(), lists);
    }
}
