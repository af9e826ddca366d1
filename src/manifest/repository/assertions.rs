//! Files of Chainsaw and KUTTL tests that look like manifests, but hold parts of objects or ones meant to be refused.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::real;
use super::settings::{items_at, read_documents, text_at};
use crate::yaml::YamlNode;

pub(super) const CHAINSAW_FILES: [&str; 2] = ["chainsaw-test.yaml", "chainsaw-test.yml"];
/// Chainsaw's operations whose file is no whole object.
const PARTIAL_OPERATIONS: [&str; 4] = ["assert", "error", "patch", "delete"];

pub(super) struct Assertions(Gitignore);

impl Assertions {
    /// Collects the assertion files that the Chainsaw `tests` refer to.
    pub fn of(tests: &[PathBuf]) -> Self {
        // Chainsaw takes patterns as well as paths.
        let mut patterns = GitignoreBuilder::new("/");
        for test in tests {
            let mut files = Vec::new();
            let documents = read_documents(test);
            for document in &documents {
                add_files(document, &mut files);
            }
            for file in files {
                let path = test.with_file_name(".").join(file);
                let pattern = real(&path.with_file_name(".")).join(path.file_name().unwrap_or_default());
                let _ = patterns.add_line(None, &pattern.to_string_lossy());
            }
        }
        Self(patterns.build().unwrap_or_else(|_| Gitignore::empty()))
    }

    /// Whether `file`, which must be a canonical path, is a test assertion.
    pub fn contain(&self, file: &Path) -> bool {
        has_conventional_name(file) || self.0.matched(file, false).is_ignore()
    }
}

fn add_files<'n>(node: &'n YamlNode, files: &mut Vec<&'n str>) {
    for entry in node.entries() {
        if PARTIAL_OPERATIONS.contains(&&*entry.key) || expects_error(&entry.value) {
            files.extend(text_at(&entry.value, "file"));
        }
        add_files(&entry.value, files);
    }
    for item in node.items() {
        add_files(item, files);
    }
}

/// Whether a Chainsaw operation expects to fail, as in `expect: [{check: {($error != null): true}}]`.
fn expects_error(operation: &YamlNode) -> bool {
    let checks = items_at(operation, "expect").iter().filter_map(|expectation| expectation.get("check"));
    checks.flat_map(YamlNode::entries).any(|check| check.key.contains("$error"))
}

/// Whether `file` is named like `01-assert.yaml` or `02-errors-gone.yaml`, which both tools treat as assertions.
fn has_conventional_name(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut words = stem.split('-');
    let is_numbered = words.next().is_some_and(|step| step.parse::<u32>().is_ok());
    is_numbered && matches!(words.next(), Some("assert" | "error" | "errors"))
}
