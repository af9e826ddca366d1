//! The flags that say which files `check` and `footprint` read.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use clap::builder::ArgPredicate;

use super::project::Project;
use crate::manifest::{ProblemKind, Renderer, Selection};
use crate::model::Kind;
use crate::model::wording::alternatives;
use crate::report::Results;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", default_value = ".", value_hint = ValueHint::AnyPath)]
    #[arg(default_value_if("stdin_filename", ArgPredicate::IsPresent, "-"))]
    pub paths: Vec<PathBuf>,

    /// Read standard input as the contents of this file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    stdin_filename: Option<PathBuf>,

    /// Leave out what this .gitignore pattern matches in a folder; may be repeated
    #[arg(long, env = "ANTEROOM_EXCLUDE", value_name = "PATTERN", help_heading = "Folders")]
    exclude: Vec<String>,

    /// Treat a named file like one found in a folder: pass over it if it is excluded, a template or a patch
    #[arg(long, help_heading = "Folders")]
    force_exclude: bool,

    /// Also read the files that git ignores
    #[arg(long, help_heading = "Folders")]
    no_gitignore: bool,

    // It reads no variable, since a repository can set those for its own CI or shell.
    /// Read what each chart and kustomization produces, by running helm, and kustomize or kubectl
    #[arg(long, help_heading = "Folders")]
    render: bool,

    /// Exit with 0 when the input holds no document at all
    #[arg(long, env = "ANTEROOM_ALLOW_EMPTY", value_parser = clap::builder::BoolishValueParser::new())]
    allow_empty: bool,
}

impl InputArgs {
    pub fn selection(&self, project: &Project, namespace: Option<&str>) -> anyhow::Result<Selection> {
        let renderer =
            Renderer { namespace: namespace.map(str::to_owned), kubernetes: project.engine.target.kubernetes() };
        Ok(Selection {
            exclusions: project.exclusions(&self.exclude)?,
            honours_gitignore: !self.no_gitignore,
            filters_named_files: self.force_exclude,
            keeps_other_kinds: false,
            renderer: self.render.then_some(renderer),
            stdin_filename: self.stdin_filename.clone(),
        })
    }

    /// Tells the user why the input held no workload. An empty input is an error unless `--allow-empty` is given.
    pub fn explain_absence(&self, results: &Results) -> anyhow::Result<()> {
        let nothing = format!("found no {}", alternatives(Kind::ALL));
        match results.skipped {
            _ if !results.problems.is_empty() => {}
            0 if !results.passed_over.is_empty() => anstream::eprintln!("warning: {nothing}"),
            // Most likely the command before ours in a pipe has failed, and that must not pass for a clean result.
            0 if !self.allow_empty => bail!("{nothing}: the input is empty (--allow-empty accepts that)"),
            0 => anstream::eprintln!("warning: {nothing}: the input is empty"),
            skipped => anstream::eprintln!("warning: {nothing}; documents of other kinds skipped: {skipped}"),
        }
        Ok(())
    }
}

pub fn exit_code(results: &Results, denies_warnings: bool) -> ExitCode {
    if results.problems.iter().any(|problem| problem.kind == ProblemKind::Unreadable) {
        ExitCode::from(super::COULD_NOT_RUN)
    } else if results.fails(denies_warnings) {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    }
}
