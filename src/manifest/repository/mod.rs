//! From command-line paths to the texts that are worth judging.
//!
//! A repository holds much that only looks like a manifest: templates, patches, data. A file that is named is always
//! read; one that is found in a folder must be a finished manifest that names one of our kinds.

mod content;
mod exclusions;
mod git;
mod layout;
mod render;
pub(super) mod template;
mod walk;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use exclusions::Exclusions;
pub use git::is_repository_root;
pub use render::Renderer;

use self::layout::{Layout, Part};
use self::walk::Walked;
use super::{Problem, ProblemKind, Source, source};
use crate::yaml;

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
    /// A link that leads out of the folder that was named.
    OutsideLink,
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
        let Walked { files, problems, left_out } = walked;
        let layout = Layout::of(&files);
        let packages = layout.packages.clone();
        let rendered = self.renderer.iter().flat_map(move |renderer| {
            packages
                .clone()
                .into_iter()
                .flat_map(move |package| renderer.render(&package, &self.exclusions))
                .map(Input::from)
        });
        let read =
            files.into_iter().filter(|file| walk::has_manifest_extension(file)).flat_map(move |file| {
                match layout.part(&file) {
                    Some(Part { is_rendered: true, .. }) if self.renderer.is_some() => Vec::new(),
                    Some(Part { unfinished: Some(reason), .. }) => vec![Input::PassedOver(reason)],
                    _ => self.read_found(&file).unwrap_or_else(|problem| vec![Input::Failed(problem)]),
                }
            });
        let left_out = left_out.into_values().map(Input::PassedOver);
        Box::new(problems.into_iter().map(Input::Failed).chain(left_out).chain(read).chain(rendered))
    }

    fn read_found(&self, path: &Path) -> Result<Vec<Input>, Problem> {
        let name = name(path);
        let bytes = source::read_to_limit(&name, File::open(path))?;
        let text = content::roughly_decoded(&bytes);
        if content::names_our_kind(&text) {
            return Ok(apart_from_templates(Source::decode(&name, &bytes)?.found_in_folder(path)));
        }
        if self.keeps_other_kinds
            && content::names_some_kind(&text)
            && let Ok(source) = Source::decode(&name, &bytes)
        {
            return Ok(vec![Input::OtherKinds(source)]);
        }
        Ok(vec![Input::PassedOver(Reason::Unrelated)])
    }
}

/// A file counts as a template if one of its documents is, and is judged if one of them is not.
fn apart_from_templates(source: Source) -> Vec<Input> {
    if !template::may_be_in(&source.text) {
        return vec![Input::Manifests(source)];
    }
    let is_template: Vec<bool> =
        yaml::documents(&source.text).map(|document| template::is_template(&source.text, &document)).collect();
    let mut inputs = Vec::new();
    if is_template.contains(&true) {
        inputs.push(Input::PassedOver(Reason::OtherTemplate));
    }
    if is_template.contains(&false) {
        inputs.push(Input::Manifests(source));
    }
    inputs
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
