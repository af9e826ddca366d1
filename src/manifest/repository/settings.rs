//! Reading the files that configure Helm, Kustomize and Chainsaw. What cannot be read is left to those tools to explain.

use std::fs::File;
use std::path::Path;

use crate::manifest::Source;
use crate::yaml::{self, YamlNode};

pub(super) fn read_text(file: &Path) -> Option<String> {
    // Reading a pipe or a device might never end.
    if !file.is_file() {
        return None;
    }
    Source::read("", File::open(file)).ok().map(|source| source.text)
}

pub(super) fn read_documents(file: &Path) -> Vec<YamlNode> {
    parse(&read_text(file).unwrap_or_default())
}

pub(super) fn parse(text: &str) -> Vec<YamlNode> {
    yaml::documents(text).flatten().map(|document| document.root).collect()
}

pub(super) fn text_at<'n>(node: &'n YamlNode, key: &str) -> Option<&'n str> {
    node.get(key)?.as_str()
}

pub(super) fn items_at<'n>(node: &'n YamlNode, key: &str) -> &'n [YamlNode] {
    node.get(key).map_or(&[], YamlNode::items)
}
