//! Which texts the paths on a command line stand for.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::layout::Layout;
use super::walk::{self, Walked};
use super::{Exclusions, Input, Reason, Renderer, STDIN, content, name, read_named, real, template};
use crate::manifest::source::{self, Provenance};
use crate::manifest::{Problem, Source};
use crate::yaml;

#[derive(Clone, Default)]
pub struct Selection {
    pub exclusions: Exclusions,
    pub honours_gitignore: bool,
    /// Whether a file named on the command line is filtered like one found in a folder.
    pub filters_named_files: bool,
    /// Files with only objects of other kinds are wanted too, as [`Input::OtherKinds`].
    pub keeps_other_kinds: bool,
    /// Absent unless the user asked for programs to be started.
    pub renderer: Option<Renderer>,
    /// The file whose contents are on standard input.
    pub stdin_filename: Option<PathBuf>,
}

type Inputs<'s> = Box<dyn Iterator<Item = Input> + 's>;

impl Selection {
    /// Files are read one at a time. What is rendered comes after the files of its path, and only once.
    pub fn inputs<'s>(&'s self, paths: &'s [PathBuf]) -> impl Iterator<Item = Input> + 's {
        let mut rendered = HashSet::new();
        paths.iter().flat_map(move |path| -> Inputs<'s> {
            if path == Path::new(STDIN) {
                return Box::new(self.read_stdin().into_iter());
            }
            let Some((walked, mut layout)) = self.survey(path) else {
                return Box::new(std::iter::once(Input::from(read_named(path))));
            };
            let mut packages = std::mem::take(&mut layout.packages);
            packages.retain(|package| rendered.insert(package.identity()));
            let output = packages.into_iter().flat_map(|package| match &self.renderer {
                Some(renderer) => renderer.render(&package, &self.exclusions),
                None => Vec::new(),
            });
            Box::new(self.read_all(walked, layout).chain(output))
        })
    }

    /// Walks `path` and works out the role of each file. `None` for a file that should be read as it is.
    fn survey(&self, path: &Path) -> Option<(Walked, Layout)> {
        if path.is_dir() {
            let walked = walk::folder(path, &self.exclusions, self.honours_gitignore);
            let layout = Layout::of(&walked.files);
            return Some((walked, layout));
        }
        if !path.is_file() || !(self.filters_named_files || self.renderer.is_some()) {
            return None;
        }
        let no_exclusions = Exclusions::default();
        let walked = walk::file(path, if self.filters_named_files { &self.exclusions } else { &no_exclusions });
        let mut layout = Layout::of(&walked.files);
        if self.renderer.is_some() && !walked.files.is_empty() {
            layout.add_package_of(path);
        }
        (self.filters_named_files || !layout.packages.is_empty()).then_some((walked, layout))
    }

    fn read_all(&self, walked: Walked, layout: Layout) -> impl Iterator<Item = Input> {
        let Walked { files, problems, left_out } = walked;
        let read = files.into_iter().flat_map(move |file| {
            if self.renderer.is_some() && layout.renders(&file) {
                return Vec::new();
            }
            self.read_found(&file, &layout).unwrap_or_else(|problem| vec![Input::Failed(problem)])
        });
        problems.into_iter().map(Input::Failed).chain(left_out.into_values().map(Input::PassedOver)).chain(read)
    }

    fn read_found(&self, path: &Path, layout: &Layout) -> Result<Vec<Input>, Problem> {
        let name = name(path);
        let reason = layout.reason_to_pass_over(path);
        if !walk::has_manifest_extension(path) {
            let is_our_template = walk::has_template_extension(path) && content::file_names_our_kind(path);
            let reason = reason.unwrap_or(Reason::OtherTemplate);
            return Ok(if is_our_template { vec![Input::PassedOver(reason)] } else { Vec::new() });
        }
        if let Some(reason) = reason {
            return Ok(vec![Input::PassedOver(reason)]);
        }
        let bytes = source::read_to_limit(&name, File::open(path))?;
        let text = content::roughly_decoded(&bytes);
        if content::names_our_kind(&text) {
            let source = Source::decode(&name, &bytes)?.held_in(path).with_provenance(Provenance::Found);
            let is_template = which_are_templates(&source);
            let mut inputs = Vec::from_iter(passed_over_template(&is_template));
            if is_template.is_empty() || is_template.contains(&false) {
                inputs.push(Input::Manifests(source));
            }
            return Ok(inputs);
        }
        if self.keeps_other_kinds
            && content::names_some_kind(&text)
            && let Ok(source) = Source::decode(&name, &bytes)
        {
            return Ok(vec![Input::OtherKinds(source)]);
        }
        Ok(vec![Input::PassedOver(Reason::Unrelated)])
    }

    /// Reads standard input. The text is returned even if it is skipped, since `--fix` must write it out again.
    fn read_stdin(&self) -> Vec<Input> {
        let Some(path) = &self.stdin_filename else { return vec![read_named(Path::new(STDIN)).into()] };
        let source = match Source::read(&name(path), Ok(io::stdin().lock())) {
            Ok(source) if self.filters_named_files => source,
            as_it_is => return vec![as_it_is.into()],
        };
        let reason = if self.exclusions.matches_with_folders(&real(path)) {
            Some(Reason::Excluded)
        } else if content::names_our_kind(&source.text) {
            Layout::of(std::slice::from_ref(path)).reason_to_pass_over(path)
        } else {
            Some(Reason::Unrelated)
        };
        if let Some(reason) = reason {
            return vec![Input::PassedOver(reason), Input::Manifests(source.with_provenance(Provenance::PassedOver))];
        }
        let source = source.with_provenance(Provenance::Found);
        let mut inputs = Vec::from_iter(passed_over_template(&which_are_templates(&source)));
        inputs.push(Input::Manifests(source));
        inputs
    }
}

/// For each document, whether it is a template. It is empty if none can be, which saves parsing most files twice.
fn which_are_templates(source: &Source) -> Vec<bool> {
    let text = source.yaml();
    if !template::may_be_in(text) {
        return Vec::new();
    }
    yaml::documents(text).map(|document| template::is_template(text, &document)).collect()
}

/// A file counts as a template if any of its documents is one.
fn passed_over_template(is_template: &[bool]) -> Option<Input> {
    is_template.contains(&true).then_some(Input::PassedOver(Reason::OtherTemplate))
}
