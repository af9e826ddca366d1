//! From command-line paths to the texts that are worth judging.
//!
//! A repository holds much that only looks like a manifest: templates, patches, data. A file that is named is always
//! read; one that is found in a folder must be a finished manifest that names one of our kinds.

mod assertions;
mod chart;
mod content;
mod exclusions;
mod git;
mod kustomization;
mod layout;
mod render;
mod selection;
mod settings;
pub(super) mod template;
mod walk;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use exclusions::Exclusions;
pub use git::is_repository_root;
pub use render::Renderer;
pub use selection::Selection;

use self::walk::Walked;
use super::{Problem, ProblemKind, Source};

/// The path that stands for standard input.
const STDIN: &str = "-";

pub enum Input {
    Manifests(Source),
    /// It may hold objects that a workload refers to, but no workload.
    OtherKinds(Source),
    PassedOver(Reason),
    Failed(Problem),
}

/// Why something in a folder is not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    ChartTemplate,
    KustomizePatch,
    /// A template of another tool, such as Jinja.
    OtherTemplate,
    /// One value of an object, such as `${REPLICAS}`.
    Placeholder,
    TestAssertion,
    /// A chart or kustomization that does not render, and names none of our kinds.
    UnrelatedPackage,
    Unrelated,
    Excluded,
    /// A link that leads out of the folder that was named.
    OutsideLink,
}

impl From<Result<Source, Problem>> for Input {
    fn from(read: Result<Source, Problem>) -> Self {
        read.map_or_else(Self::Failed, Self::Manifests)
    }
}

/// Every YAML and JSON file at `path` that is not hidden, whatever it holds.
pub fn all_sources(path: &Path) -> impl Iterator<Item = Result<Source, Problem>> + use<> {
    let mut walked = Walked::default();
    if path.is_dir() {
        walked = walk::folder(path, &Exclusions::default(), false);
        walked.files.retain(|file| walk::has_manifest_extension(file));
    } else {
        walked.files.push(path.to_owned());
    }
    for link in walked.left_out.keys() {
        let message = "this link leads out of the folder; name it as a path of its own, in place of its folder";
        walked.problems.push(Problem::new(ProblemKind::Unreadable, &name(link), message));
    }
    walked.problems.into_iter().map(Err).chain(walked.files.into_iter().map(|file| read_named(&file)))
}

fn read_named(path: &Path) -> Result<Source, Problem> {
    if path == Path::new(STDIN) {
        Source::read("<stdin>", Ok(io::stdin().lock()))
    } else {
        Source::read(&name(path), File::open(path)).map(|source| source.held_in(path))
    }
}

fn name(path: &Path) -> String {
    path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path).display().to_string()
}

/// The canonical form of `path`. For a file that does not exist, only its folder is canonicalized.
fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.with_file_name(".").canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}

/// Rewrites `real_file`, which is in a folder above `file`, in terms of the path that the user gave for `file`.
fn as_reached_from(file: &Path, real_file: &Path) -> PathBuf {
    let name = real_file.file_name().unwrap_or_default();
    let mut candidates = file.ancestors().skip(1).map(|folder| folder.join(name));
    candidates.find(|candidate| real(candidate) == real_file).unwrap_or_else(|| real_file.to_owned())
}
