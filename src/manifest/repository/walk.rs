//! Finds the YAML and JSON files below a folder.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ignore::{DirEntry, WalkBuilder};

use super::layout::is_kustomization;
use super::{Exclusions, name, real};
use crate::manifest::{Problem, ProblemKind};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(Default)]
pub(super) struct Walked {
    /// In order, and each once however many links lead to it.
    pub files: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    /// Files and folders, without what is in those.
    pub excluded: usize,
}

/// What the walker's filter keeps track of.
#[derive(Default)]
struct Progress {
    visited: HashSet<PathBuf>,
    /// They are followed last, so that a file goes by its own path if it has one in the folder.
    links: VecDeque<PathBuf>,
    excluded: usize,
}

pub(super) fn folder(root: &Path, exclusions: &Exclusions, honours_gitignore: bool) -> Walked {
    let progress = Arc::new(Mutex::new(Progress::default()));
    let is_in_git = real(root).ancestors().any(|folder| folder.join(".git").exists());
    let (mut walked, mut next) = (Walked::default(), Some(root.to_owned()));
    while let Some(start) = next {
        let is_new = lock(&progress).visited.insert(real(&start));
        if is_new && start.is_dir() {
            let mut builder = WalkBuilder::new(&start);
            builder.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp);
            // In a git repository, a `.gitignore` above it does not count. In an unpacked archive, every one does.
            builder.git_ignore(honours_gitignore).git_exclude(honours_gitignore).parents(true).require_git(is_in_git);
            for entry in builder.filter_entry(filter(root, exclusions.clone(), Arc::clone(&progress))).build() {
                match entry {
                    Ok(entry) if entry.path().is_file() => walked.files.push(entry.into_path()),
                    Ok(_) => {}
                    Err(error) => walked.problems.extend(unreadable(&start, &error)),
                }
            }
        } else if is_new {
            walked.files.push(start);
        }
        next = lock(&progress).links.pop_front();
    }
    walked.files.sort();
    Walked { excluded: lock(&progress).excluded, ..walked }
}

/// `path` as the only file of a walk.
pub(super) fn file(path: &Path, exclusions: &Exclusions) -> Walked {
    if exclusions.matches_with_folders(&real(path)) {
        Walked { excluded: 1, ..Walked::default() }
    } else {
        Walked { files: vec![path.to_owned()], ..Walked::default() }
    }
}

fn filter(root: &Path, exclusions: Exclusions, progress: Arc<Mutex<Progress>>) -> impl Fn(&DirEntry) -> bool + use<> {
    let (root, real_root) = (root.to_owned(), real(root));
    move |entry| {
        let (path, is_folder) = (entry.path(), entry.path().is_dir());
        // A broken link is kept so that it is reported; a pipe or a device is not, since reading it might never end.
        let is_wanted =
            || (has_manifest_extension(path) || is_kustomization(path)) && (path.is_file() || !path.exists());
        if !is_folder && !is_wanted() {
            return false;
        }
        let mut progress = lock(&progress);
        if exclusions.matches(&real_root.join(path.strip_prefix(&root).unwrap_or(path)), is_folder) {
            progress.excluded += 1;
            false
        } else if entry.path_is_symlink() {
            // One to a folder above is a loop, and would take in all that lies beside the root.
            if !real_root.starts_with(real(path)) {
                progress.links.push_back(path.to_owned());
            }
            false
        } else {
            progress.visited.insert(real(path))
        }
    }
}

fn lock(progress: &Mutex<Progress>) -> MutexGuard<'_, Progress> {
    progress.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn has_manifest_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// `None` for a malformed line in a `.gitignore`, which git passes over too.
fn unreadable(start: &Path, error: &ignore::Error) -> Option<Problem> {
    let folder = if let ignore::Error::WithPath { path, .. } = error { path.as_path() } else { start };
    let message = format!("cannot read the folder: {}", error.io_error()?.kind());
    Some(Problem::new(ProblemKind::Unreadable, &name(folder), message))
}
