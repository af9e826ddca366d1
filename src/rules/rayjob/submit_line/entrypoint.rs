//! The entrypoint, which the submitter's bash reads before the head's shell does.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::Submitter;
use super::head::requoting_problem;
use crate::rules::checks::{LostArgument, shell_error};
use crate::rules::prelude::*;
use crate::rules::rayjob::{Job, Mode, SPEC};
use crate::shell::{self, Command, End, UNKNOWN, Unreadable};

rule! {
    /// The submitter's bash does not hand the `entrypoint` to Ray as it is written.
    ///
    /// KubeRay pastes it unquoted after `ray job submit --`. A last `;` or `&`, a comment or an open quote is a syntax error,
    /// and is denied. Of `cd app && python main.py` only the `cd` is submitted, and the rest runs in the submitter. Before
    /// Ray 2.56 the words are then joined again with double quotes at most, for a second shell on the head. `HTTPMode` has
    /// only that second shell. In every mode each line is a command, unless the line above ends in a backslash.
    Deny "rayjob/entrypoint-shell",
    checks: [Submitter => entrypoint, Job => without_submitter],
    example: SPEC.bad("entrypoint: python train.py &").good("entrypoint: python train.py").finds(".entrypoint"),
}

fn entrypoint(submitter: &Submitter, report: &mut Report) {
    let field = submitter.job.spec.entrypoint();
    let written = field.as_str().trim();
    if written.split(' ').all(shell::is_literal) {
        return;
    }
    // A submitter that can be restarted first asks whether the job is there.
    let target = report.target();
    let restarts = target.is_on(Gate::SidecarSubmitterRestart) && !target.doubts_gate(Gate::SidecarSubmitterRestart);
    let is_bare = submitter.job.mode == Some(Mode::Sidecar) && !restarts;
    let expanded = submitter.expand(written);
    let script = if is_bare { format!("ray {expanded} ;") } else { format!("if :; then ray {expanded} ; fi") };
    let variables_read = RefCell::new(BTreeSet::new());
    let note_variable = |name: &str| {
        variables_read.borrow_mut().insert(name.to_owned());
        None
    };
    let commands = match shell::read(&script, &note_variable) {
        Ok(commands) => commands,
        Err(Unreadable::NotFollowed) => return,
        Err(error) => {
            // If the script is not wrapped in an `if`, bash has already run the earlier lines when it meets the error.
            let may_be_submitted = is_bare && written.contains('\n');
            let is_certain = error != Unreadable::OpenHereDocument && !may_be_submitted && !script.contains(UNKNOWN);
            let message = format_args!(
                "KubeRay pastes the entrypoint into the submitter's bash script, which then has {}, so the submission fails",
                shell_error(error)
            );
            return report.problem_if(is_certain, field, message, syntax_hint(written));
        }
    };
    // Unless the script is bare, its first command is the condition of the `if`, and is skipped.
    let Some((submit, others)) = commands.get(usize::from(!is_bare)..).and_then(<[_]>::split_first) else { return };
    if let Some(lost) = lost_argument(written) {
        let is_one_command = submit.end == End::Sequence && others.iter().all(LostArgument::is);
        report.warning(field, lost, if is_one_command { lost.hint().to_owned() } else { wrapping_hint(written) });
    } else if !others.is_empty() || submit.end != End::Sequence {
        let message = "the submitter's bash submits only the first command of this, and runs the rest itself";
        report.warning(field, message, wrapping_hint(written));
    } else if submit.redirections.iter().any(|redirection| redirection.operator != ">&") {
        report.warning(field, "this redirection is the submitter's, and not the job's", wrapping_hint(written));
    } else if submitter.lacks_any(&variables_read.borrow(), written) {
        let message = "the submitter's bash expands a variable here, and does not have the job's";
        report.warning(field, message, wrapping_hint(written));
    } else {
        submitted_words(submitter, submit, report);
    }
}

/// Checks the words that reach `ray job submit`.
fn submitted_words(submitter: &Submitter, submit: &Command, report: &mut Report) {
    let field = submitter.job.spec.entrypoint();
    let words: Vec<_> = submit.words.iter().skip(1).map(|word| word.known().unwrap_or("unknown")).collect();
    if matches!(words[..], [only] if only.contains(' ')) {
        let message = "all of this is one word, so the head looks for a program of that name";
        report.warning(field, message, "remove the quotes around it, or put bash -c before them");
    } else if let Some(problem) = requoting_problem(submitter, &words) {
        // Ray puts a word that has spaces in double quotes, which protect everything except substitutions.
        if field.as_str().contains(['$', '`']) {
            report.warning(
                field,
                problem,
                "move it into a script, or use HTTPMode, which passes it on as it is written",
            );
        } else {
            report.warning(field, problem, wrapping_hint(field.as_str().trim()));
        }
    }
}

/// Checks the entrypoint in `HTTPMode`, where only the head's shell reads it.
fn without_submitter(job: &Job, report: &mut Report) {
    if job.mode != Some(Mode::Http) {
        return;
    }
    let field = job.spec.entrypoint();
    if let Err(error @ (Unreadable::Unclosed(_) | Unreadable::Misplaced)) = shell::read(field.as_str(), &|_| None) {
        let message = format_args!("for the head's shell this has {}, so the job fails", shell_error(error));
        report.warning(field, message, escaping_hint(error));
    } else if let Some(lost) = lost_argument(field.as_str()) {
        report.warning(field, lost, lost.hint());
    }
}

/// Looks in the entrypoint itself, and in the script that it gives to `bash -c`.
fn lost_argument(entrypoint: &str) -> Option<LostArgument> {
    LostArgument::find(entrypoint).or_else(|| {
        let commands = shell::read(entrypoint, &|_| None).ok()?;
        let words = &commands.first()?.words;
        let script = &words[shell::script_index(words.iter().map(|word| &*word.text))?];
        LostArgument::find(script.known()?)
    })
}

/// Returns the hint for an entrypoint that breaks the submitter's line. Wrapping it in `bash -c` helps only if it is a
/// valid script by itself.
fn syntax_hint(entrypoint: &str) -> String {
    let script = without_last_operator(entrypoint);
    match shell::read(script, &|_| None) {
        Ok(_) if script.len() < entrypoint.len() && script.split(' ').all(shell::is_literal) => {
            "remove the ; or & at its end".to_owned()
        }
        Ok(_) => wrapping_hint(entrypoint),
        Err(error) => escaping_hint(error).to_owned(),
    }
}

fn escaping_hint(error: Unreadable) -> &'static str {
    match error {
        Unreadable::Unclosed(_) => "close it, or put a backslash before it",
        Unreadable::OpenHereDocument => "end it with a line that holds only its delimiter",
        _ => "remove it, or put quotes around the argument that has it",
    }
}

/// How to make one word of `entrypoint`, so that only the head runs it.
fn wrapping_hint(entrypoint: &str) -> String {
    let mut hint = "write it as bash -c '...', with all of it inside the quotes".to_owned();
    if without_last_operator(entrypoint).len() < entrypoint.len() {
        hint += " but the operator at its end";
    }
    if entrypoint.contains('\'') {
        hint += r", and each ' in it as '\''";
    }
    if let Some(lost) = LostArgument::find(entrypoint) {
        hint += ", and ";
        hint += lost.hint();
    }
    hint
}

fn without_last_operator(entrypoint: &str) -> &str {
    // In `find -exec a {} \;` the last character is an argument.
    if entrypoint.ends_with("\\;") { entrypoint } else { entrypoint.trim_end_matches([';', '&', ' ']) }
}
