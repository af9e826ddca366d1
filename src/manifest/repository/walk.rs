//! Finds the YAML and JSON files below a folder, and never leaves that folder.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::WalkBuilder;

use super::kustomization::is_kustomization;
use super::{Exclusions, Reason, git, name, real};
use crate::manifest::{Problem, ProblemKind};

const TEMPLATE_EXTENSIONS: [&str; 12] =
    ["tmpl", "tpl", "gotmpl", "tftpl", "template", "j2", "jinja", "jinja2", "envsubst", "in", "erb", "mustache"];

#[derive(Default)]
pub(super) struct Walked {
    /// The files found, in order. Each appears once, however many links lead to it.
    pub files: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    /// The files, links and folders that were skipped, with the reason. A skipped folder's contents are not listed.
    pub left_out: BTreeMap<PathBuf, Reason>,
}

pub(super) fn folder(root: &Path, exclusions: &Exclusions, honours_gitignore: bool) -> Walked {
    let real_root = real(root);
    let is_in_git = real_root.ancestors().any(git::is_repository_root);
    let mut walk = Walk {
        bounds: Bounds { root: root.to_owned(), real_root, exclusions: exclusions.clone() },
        is_in_git,
        seen: HashSet::new(),
        links: VecDeque::new(),
        repositories: Vec::new(),
        walked: Walked::default(),
    };
    walk.descend(root, honours_gitignore);
    if honours_gitignore {
        walk.add_tracked_files();
    }
    while let Some(link) = walk.links.pop_front() {
        walk.follow(link, honours_gitignore);
    }
    walk.walked.files.sort();
    walk.walked
}

/// `path` as the only file of a walk.
pub(super) fn file(path: &Path, exclusions: &Exclusions) -> Walked {
    if exclusions.matches_with_folders(&real(path)) {
        Walked { left_out: BTreeMap::from([(path.to_owned(), Reason::Excluded)]), ..Walked::default() }
    } else {
        Walked { files: vec![path.to_owned()], ..Walked::default() }
    }
}

#[derive(Clone)]
struct Bounds {
    root: PathBuf,
    real_root: PathBuf,
    exclusions: Exclusions,
}

impl Bounds {
    fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// The absolute form of `path`. Links below the root are not resolved.
    fn absolute(&self, path: &Path) -> PathBuf {
        self.real_root.join(self.relative(path))
    }
}

struct Walk {
    bounds: Bounds,
    is_in_git: bool,
    /// The real paths of files and folders.
    seen: HashSet<PathBuf>,
    /// Links still to be followed. They come last, so that a file is reported under its own path if it has one here.
    links: VecDeque<PathBuf>,
    /// The git repositories that start below the root.
    repositories: Vec<PathBuf>,
    walked: Walked,
}

impl Walk {
    fn descend(&mut self, start: &Path, honours_gitignore: bool) {
        let mut builder = WalkBuilder::new(start);
        builder.standard_filters(false).hidden(true).sort_by_file_name(Ord::cmp);
        // In a git repository, a `.gitignore` above it does not count. In an unpacked archive, every one does.
        builder.git_ignore(honours_gitignore).git_exclude(honours_gitignore).parents(true).require_git(self.is_in_git);
        let bounds = self.bounds.clone();
        let from = start.to_owned();
        let real_start = real(start);
        let (note_excluded, excluded) = mpsc::channel();
        builder.filter_entry(move |entry| {
            let path = entry.path();
            let is_folder = path.is_dir();
            if !is_folder && !is_wanted_file(path) {
                return false;
            }
            // Check both the path as walked and the resolved path, which differ below a link to a folder.
            let names = [bounds.absolute(path), real_start.join(path.strip_prefix(&from).unwrap_or(path))];
            let is_excluded = names.iter().any(|name| bounds.exclusions.matches(name, is_folder));
            if is_excluded {
                let _ = note_excluded.send(path.to_owned());
            }
            !is_excluded
        });
        for entry in builder.build() {
            match entry {
                Ok(entry) if entry.depth() == 0 => {}
                Ok(entry) => self.add(entry.into_path()),
                Err(error) => self.walked.problems.extend(unreadable(start, &error)),
            }
        }
        self.walked.left_out.extend(excluded.try_iter().map(|path| (path, Reason::Excluded)));
    }

    fn add(&mut self, path: PathBuf) {
        if path.is_symlink() {
            self.links.push_back(path);
        } else if self.seen.insert(real(&path)) {
            if path.is_file() {
                self.walked.files.push(path);
            } else if git::is_repository_root(&path) {
                self.repositories.push(path);
            }
        }
    }

    /// Adds the files that git tracks although a `.gitignore` matches them.
    fn add_tracked_files(&mut self) {
        if self.is_in_git {
            self.repositories.push(self.bounds.root.clone());
        }
        while let Some(repository) = self.repositories.pop() {
            let Some(tracked) = git::tracked_files(&repository) else {
                // Git cannot say which files are tracked, so walk the repository again without honouring `.gitignore`.
                self.descend(&repository, false);
                continue;
            };
            for path in tracked {
                let absolute = self.bounds.absolute(&path);
                let is_hidden =
                    self.bounds.relative(&path).iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
                let is_missed = !is_hidden && is_wanted_file(&path) && path.exists() && !self.seen.contains(&absolute);
                if is_missed && !self.bounds.exclusions.matches_below(&self.bounds.real_root, &absolute) {
                    // A folder on the way to it may have been replaced by a link.
                    self.links.push_back(path);
                }
            }
        }
    }

    fn follow(&mut self, link: PathBuf, honours_gitignore: bool) {
        // A broken link is kept, so that it is reported.
        let target = link.canonicalize().unwrap_or_else(|_| self.bounds.absolute(&link));
        let Bounds { real_root, exclusions, .. } = &self.bounds;
        if !target.starts_with(real_root) {
            self.walked.left_out.insert(link, Reason::OutsideLink);
        } else if exclusions.matches_below(real_root, &target) {
            self.walked.left_out.insert(link, Reason::Excluded);
        } else if target != *real_root && self.seen.insert(target) {
            if link.is_dir() {
                self.descend(&link, honours_gitignore);
            } else {
                self.walked.files.push(link);
            }
        }
    }
}

/// Whether `path` should be read. Pipes and devices are not, since reading them might never end.
fn is_wanted_file(path: &Path) -> bool {
    let has_wanted_name = has_manifest_extension(path) || has_template_extension(path) || is_kustomization(path);
    has_wanted_name && (path.is_file() || !path.exists())
}

pub(super) fn has_manifest_extension(path: &Path) -> bool {
    is_yaml(path) || has_extension(path, &["json"])
}

pub(super) fn is_yaml(path: &Path) -> bool {
    has_extension(path, &["yaml", "yml"])
}

pub(super) fn has_template_extension(path: &Path) -> bool {
    has_extension(path, &TEMPLATE_EXTENSIONS)
}

fn has_extension(path: &Path, known: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    known.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Converts a walk error to a problem. `None` for a malformed line in a `.gitignore`, which git ignores too.
fn unreadable(start: &Path, error: &ignore::Error) -> Option<Problem> {
    let folder = if let ignore::Error::WithPath { path, .. } = error { path.as_path() } else { start };
    let message = format!("cannot read the folder: {}", error.io_error()?.kind());
    Some(Problem::new(ProblemKind::Unreadable, &name(folder), message))
}
