//! `--exclude`, and the configuration's `exclude`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::real;

/// Patterns that mean what they would in a `.gitignore` in `folder`.
#[derive(Clone)]
pub struct Exclusions {
    folder: PathBuf,
    patterns: Gitignore,
    /// Canonical paths for the patterns that are absolute or start with `..`, which a `.gitignore` cannot express.
    paths: Vec<PathBuf>,
}

impl Default for Exclusions {
    fn default() -> Self {
        Self { folder: PathBuf::new(), patterns: Gitignore::empty(), paths: Vec::new() }
    }
}

impl Exclusions {
    pub fn new(folder: &Path, patterns: &[String]) -> Result<Self, ignore::Error> {
        let folder = real(folder);
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            // A shell completes a path as `./tests` or in full, and neither would match in a `.gitignore`.
            let anchored = Path::new(pattern).strip_prefix(".").or_else(|_| Path::new(pattern).strip_prefix(&folder));
            builder
                .add_line(None, &anchored.map_or_else(|_| pattern.clone(), |rest| format!("/{}", rest.display())))?;
        }
        let paths = patterns.iter().map(Path::new).filter(|path| path.is_absolute() || path.starts_with(".."));
        let paths = paths.filter_map(|path| folder.join(path).canonicalize().ok()).collect();
        Ok(Self { folder, patterns: builder.build()?, paths })
    }

    /// Whether the absolute `path` is excluded. A path outside `folder` matches only if it is named exactly, or by a
    /// pattern that matches a name at any depth.
    pub(super) fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.paths.iter().any(|excluded| excluded == path)
            || self.patterns.matched(path.strip_prefix(&self.folder).unwrap_or(path), is_folder).is_ignore()
    }

    /// Whether `file` or one of its parent folders is excluded. Use this for a file that was not found by a walk.
    pub(super) fn matches_with_folders(&self, file: &Path) -> bool {
        self.matches_below(&self.folder, file)
    }

    /// Whether `file` is excluded, or a folder on the way to it from `top`.
    pub(super) fn matches_below(&self, top: &Path, file: &Path) -> bool {
        let mut folders = file.ancestors().skip(1).take_while(|folder| !top.starts_with(folder));
        self.matches(file, false) || folders.any(|folder| self.matches(folder, true))
    }
}
