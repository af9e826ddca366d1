//! From command-line paths to the texts that are worth judging.
//!
//! A repository holds much that only looks like a manifest: templates, patches, data. A file that is named is always
//! read; one that is found in a folder must be a finished manifest that names one of our kinds.

mod content;
mod exclusions;
mod layout;
mod render;
mod walk;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use exclusions::Exclusions;
pub use render::Renderer;

use self::layout::{Layout, Part};
use self::walk::Walked;
use super::{Problem, Source, source};

/// Which files a path stands for.
#[derive(Clone, Default)]
pub struct Selection {
    pub exclusions: Exclusions,
    pub honours_gitignore: bool,
    /// A file that is named is treated like one that is found.
    pub filters_named_files: bool,
    /// Files with only objects of other kinds are wanted too, as [`Input::OtherKinds`].
    pub keeps_other_kinds: bool,
    /// Absent unless the user asked for programs to be started.
    pub renderer: Option<Renderer>,
}

pub enum Input {
    Manifests(Source),
    /// It may hold objects that a workload refers to, but no workload.
    OtherKinds(Source),
    PassedOver(Reason),
    Failed(Problem),
}

/// Why a file is not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    ChartTemplate,
    KustomizePatch,
    /// Of another tool, such as Jinja.
    OtherTemplate,
    Unrelated,
    Excluded,
}

impl Selection {
    /// `-` is standard input. Files are read one at a time, and what is rendered comes last.
    pub fn inputs<'s>(&'s self, path: &Path) -> Box<dyn Iterator<Item = Input> + 's> {
        let walked = if path.is_dir() {
            walk::folder(path, &self.exclusions, self.honours_gitignore)
        } else if self.filters_named_files && path.is_file() {
            walk::file(path, &self.exclusions)
        } else if self.renderer.is_some() && layout::defines_package(path) && path.is_file() {
            walk::file(path, &Exclusions::default())
        } else {
            return Box::new(std::iter::once(Input::from(read_named(path))));
        };
        let Walked { files, problems, excluded } = walked;
        let layout = Layout::of(&files);
        let packages = layout.packages.clone();
        let rendered = self.renderer.iter().flat_map(move |renderer| {
            packages
                .clone()
                .into_iter()
                .flat_map(move |package| renderer.render(&package, &self.exclusions))
                .map(Input::from)
        });
        let read = files.into_iter().filter(|file| walk::has_manifest_extension(file)).filter_map(move |file| {
            match (layout.part(&file), self.renderer.is_some()) {
                (Some(Part { is_rendered: true, .. }), true) => None,
                (Some(Part { unfinished: Some(reason), .. }), _) => Some(Input::PassedOver(reason)),
                _ => Some(self.read_found(&file)),
            }
        });
        let excluded = (0..excluded).map(|_| Input::PassedOver(Reason::Excluded));
        Box::new(problems.into_iter().map(Input::Failed).chain(excluded).chain(read).chain(rendered))
    }

    fn read_found(&self, path: &Path) -> Input {
        let name = name(path);
        let bytes = match source::read_to_limit(&name, File::open(path)) {
            Ok(bytes) => bytes,
            Err(problem) => return Input::Failed(problem),
        };
        let text = content::roughly_decoded(&bytes);
        if content::names_our_kind(&text) {
            match Source::decode(&name, &bytes) {
                Ok(source) if content::is_template(&source.text) => Input::PassedOver(Reason::OtherTemplate),
                other => other.map(|source| source.held_in(path)).into(),
            }
        } else if self.keeps_other_kinds && content::names_some_kind(&text) {
            Source::decode(&name, &bytes).map_or(Input::PassedOver(Reason::Unrelated), Input::OtherKinds)
        } else {
            Input::PassedOver(Reason::Unrelated)
        }
    }
}

impl From<Result<Source, Problem>> for Input {
    fn from(read: Result<Source, Problem>) -> Self {
        read.map_or_else(Self::Failed, Self::Manifests)
    }
}

/// Every YAML and JSON file at `path` that is not hidden, whatever it holds.
pub fn all_sources(path: &Path) -> impl Iterator<Item = Result<Source, Problem>> + use<> {
    let (files, problems): (Vec<PathBuf>, _) = if path.is_dir() {
        let Walked { files, problems, .. } = walk::folder(path, &Exclusions::default(), false);
        (files.into_iter().filter(|file| walk::has_manifest_extension(file)).collect(), problems)
    } else {
        (vec![path.to_owned()], Vec::new())
    };
    problems.into_iter().map(Err).chain(files.into_iter().map(|file| read_named(&file)))
}

fn read_named(path: &Path) -> Result<Source, Problem> {
    if path == Path::new("-") {
        Source::read("<stdin>", Ok(io::stdin().lock()))
    } else {
        Source::read(&name(path), File::open(path)).map(|source| source.held_in(path))
    }
}

fn name(path: &Path) -> String {
    path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path).display().to_string()
}

/// The one path by which a file is known, however it was reached. A broken link has only its own.
fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
