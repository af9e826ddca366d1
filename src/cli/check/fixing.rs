//! `--fix` and `--diff`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::cli::inputs::{InputArgs, exit_code};
use crate::cli::print;
use crate::manifest::fix::{self, Fixed};
use crate::manifest::{Item, Judge, Problem, ProblemKind, Source, items};
use crate::model::wording::counted;
use crate::report::{self, Format, Results};
use crate::rules::Safety;

// These flags have no environment variables, so that only the command line can make `check` write files.
#[derive(clap::Args)]
pub struct FixArgs {
    /// Mend in place the findings whose fix is certain; standard input is mended onto standard output
    #[arg(long, conflicts_with = "print_stored", help_heading = "Fixes")]
    fix: bool,

    /// Print what --fix would change, and nothing else; exit with 1 if there is anything
    #[arg(long, conflicts_with = "print_stored", help_heading = "Fixes")]
    diff: bool,

    /// With --fix or --diff, also follow guesses, such as "did you mean"
    #[arg(long, help_heading = "Fixes")]
    unsafe_fixes: bool,
}

pub struct Fixer<'a> {
    args: &'a FixArgs,
    findings: usize,
    files: usize,
    /// Whether `--diff` has seen at least one object, of any kind.
    has_seen_object: bool,
    /// The diff, or the mended standard input. Where there is one, it is all that goes to standard output.
    pub output: Option<Vec<u8>>,
}

impl<'a> Fixer<'a> {
    pub fn new(args: &'a FixArgs, inputs: &InputArgs) -> Self {
        // When `--fix` reads standard input, standard output is reserved for the fixed text, even if the input cannot
        // be read.
        let is_filter = args.fix && inputs.paths.iter().any(|path| path == Path::new("-"));
        Self { args, findings: 0, files: 0, has_seen_object: false, output: (args.diff || is_filter).then(Vec::new) }
    }

    /// Applies the fixes to `source`, and returns the text that still has to be checked. With `--diff`, returns `None`.
    pub fn mend(&mut self, source: Source, judge: &Judge<'_>, results: &mut Results) -> io::Result<Option<Source>> {
        let FixArgs { fix, diff, unsafe_fixes } = *self.args;
        if !fix && !diff {
            return Ok(Some(source));
        }
        let mut fixed = fix::fix(&source, judge, if unsafe_fixes { Safety::Unsafe } else { Safety::Safe });
        match (&source.path, &fixed) {
            _ if diff => {
                for item in items(&source) {
                    match item {
                        Item::Problem(problem) => results.problems.push(problem),
                        Item::Workload(_) | Item::Other(_) => self.has_seen_object = true,
                    }
                }
                if let Some(fixed) = &fixed {
                    report::write_diff(&source, &fixed.source, self.output.get_or_insert_default())?;
                }
            }
            (Some(path), Some(new)) => {
                if let Err(error) = fix::replace(path, source.bytes(), new.source.bytes()) {
                    let message = format!("cannot write the fixes: {error}");
                    results.problems.push(Problem::new(ProblemKind::Unreadable, &source.name, message));
                    fixed = None;
                }
            }
            (None, _) if source.rendered_from.is_none() => {
                self.output = Some(fixed.as_ref().map_or(&source, |fixed| &fixed.source).bytes().to_vec());
            }
            _ => {}
        }
        let Some(Fixed { source: mended, findings }) = fixed else { return Ok((!diff).then_some(source)) };
        (self.findings, self.files) = (self.findings + findings, self.files + 1);
        Ok((!diff).then_some(mended))
    }

    /// Prints the output and a count of the fixes. With `--diff`, the command ends here and its exit status is
    /// returned.
    pub fn conclude(&self, results: &Results, inputs: &InputArgs) -> anyhow::Result<Option<ExitCode>> {
        // The bytes are the user's own, and a stream that strips colours would change them.
        print(io::stdout(), |out| out.write_all(self.output.as_deref().unwrap_or_default()))?;
        if self.files > 0 {
            let verb = if self.args.diff { "Would fix" } else { "Fixed" };
            anstream::eprintln!("{verb} {} in {}.", counted(self.findings, "finding"), counted(self.files, "file"));
        }
        if !self.args.diff {
            return Ok(None);
        }
        print(anstream::stderr(), |out: &mut dyn Write| results.write(Format::Text, out))?;
        if !self.has_seen_object {
            inputs.explain_absence(results)?;
        }
        Ok(Some(if results.problems.is_empty() && self.files > 0 {
            ExitCode::FAILURE
        } else {
            exit_code(results, false)
        }))
    }
}
