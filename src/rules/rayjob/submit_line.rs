//! In `K8sJobMode` and `SidecarMode` KubeRay pastes a job into a line of bash: the entrypoint bare, the rest in double quotes.

use std::cell::Cell;

use super::{Job, Mode, SPEC};
use crate::rules::checks::shell_error;
use crate::rules::prelude::*;
use crate::rules::ray::yaml_text::YamlText;
use crate::shell::{self, End, Unknown, Unreadable, Word};
use crate::workload::Role;
use crate::workload::environment::Environment;
use crate::workload::expansion::{UNKNOWN, expand};
use crate::workload::ray_release::RayRelease;

const KEEPS_QUOTING: &str = "submitter keeps quoting";
/// Those that KubeRay, the kubelet or bash gives the submitter.
const ALWAYS_SET: &[&str] = &[
    "KUBERNETES_SERVICE_HOST",
    "KUBERNETES_SERVICE_PORT",
    "PYTHONUNBUFFERED",
    "RANDOM",
    "RAY_DASHBOARD_ADDRESS",
    "RAY_JOB_SUBMISSION_ID",
];
/// Those that an image gives the submitter and the head alike.
const SET_BY_IMAGE: &[&str] = &["HOME", "LD_LIBRARY_PATH", "PATH", "PYTHONPATH", "UID", "USER"];

/// The submitter of a job that KubeRay submits through bash.
pub struct Submitter<'a> {
    job: &'a Job<'a>,
    /// `None` for KubeRay's built-in container.
    environment: Option<Environment<'a>>,
    release: RayRelease,
}

subject!(Submitter);

impl<'a> Submitter<'a> {
    pub fn of(job: &'a Job<'a>) -> Option<Self> {
        if job.mode == Some(Mode::Http) || !job.is_submitted_from_spec() {
            return None;
        }
        let group = job.workload.groups.last().filter(|group| group.role == Role::Submitter);
        let own = group.and_then(|group| Some((group, group.spec.containers().first()?)));
        let cluster = job.workload.ray_cluster.as_ref();
        let release = match (own, cluster) {
            (Some((_, container)), _) => {
                RayRelease::of(container.image().as_str(), job.spec.ray_cluster_spec().ray_version().as_str())
            }
            (None, Some(cluster)) => cluster.release(&cluster.head),
            (None, None) => RayRelease::Unknown,
        };
        let environment = own.map(|(group, container)| Environment::of(job.workload, group, container));
        Some(Self { job, environment, release })
    }

    fn has_variable(&self, name: &str) -> bool {
        let is_own = |environment: &Environment| environment.get(name).is_some() || environment.may_precede(name);
        ALWAYS_SET.contains(&name) || self.environment.as_ref().is_some_and(is_own)
    }

    /// `text` after the kubelet.
    fn expand(&self, text: &str) -> String {
        let (mut room, unknown) = (usize::MAX, UNKNOWN.to_string());
        expand(text, &mut room, |name| self.has_variable(name).then_some(unknown.as_str())).with_gaps().to_owned()
    }

    /// Reports what bash does to `text`, which is part of JSON in double quotes.
    fn check_quoted(&self, text: &str, report: &mut Report, mut say: impl FnMut(&mut Report, &str, &str)) {
        if !text.contains(['$', '`']) {
            return;
        }
        let script =
            format!("ray \"{}\"", self.expand(text).replace(UNKNOWN, "").replace('\\', "\\\\").replace('"', "\\\""));
        let variables = |name: &str| self.has_variable(name).then(String::new);
        let problem = match self.job.workload.shell.read(&script, &variables) {
            Ok(commands) => match commands.iter().flat_map(|command| &command.words).find_map(|word| word.unknown) {
                Some(Unknown::Output) => "the submitter's bash runs part of this as a command, and Ray gets its output",
                Some(_) => "the submitter's bash takes the $ here for a variable, and puts in its own value or none",
                None if text.contains("$$") => "the kubelet makes one $ of the two here",
                None => return,
            },
            Err(Unreadable::Unclosed { .. }) => {
                "the submitter's bash finds no end to the ` or $ here, and submits nothing"
            }
            Err(_) => return,
        };
        say(report, problem, "no escape protects it, so use HTTPMode or pass it in the containers' env");
    }
}

rule! {
    /// The submitter's bash does not hand the `entrypoint` to Ray as it is written.
    ///
    /// KubeRay pastes it unquoted after `ray job submit --`. A last `;` or `&`, a comment or an open quote is a syntax error,
    /// and is denied. Of `cd app && python main.py` only the `cd` is submitted, and the rest runs in the submitter. Before
    /// Ray 2.56 the words are then joined again with double quotes at most, for a second shell on the head. `HTTPMode` has
    /// only that second shell.
    Deny "rayjob/entrypoint-shell",
    checks: [Submitter => entrypoint, Job => without_submitter],
    example: SPEC.bad("entrypoint: python train.py &").good("entrypoint: python train.py").finds(".entrypoint"),
}

fn entrypoint(submitter: &Submitter, report: &mut Report) {
    let (job, field) = (submitter.job, submitter.job.spec.entrypoint());
    let written = field.as_str().trim();
    if written.split(' ').all(shell::is_literal) {
        return;
    }
    // A submitter that can be restarted first asks whether the job is there.
    let target = report.target();
    let restarts = target.is_on(Gate::SidecarSubmitterRestart) && !target.doubts_gate(Gate::SidecarSubmitterRestart);
    let is_bare = job.mode == Some(Mode::Sidecar) && !restarts;
    let (before, after) = if is_bare { ("ray ", " ;") } else { ("if :; then ray ", " ; fi") };
    let script = [before, &submitter.expand(written), after].concat();
    let lacked = Cell::new(false);
    let variables = |name: &str| {
        lacked.set(lacked.get() || is_lacked(submitter, name));
        None
    };
    let mut commands = match job.workload.shell.read(&script, &variables) {
        Ok(commands) => commands,
        Err(Unreadable::TooComplex) => return,
        Err(error) => {
            // Outside an `if`, an earlier line has run by then.
            let is_certain = error != Unreadable::OpenHereDocument
                && !(is_bare && written.contains('\n'))
                && !script.contains(UNKNOWN);
            let message = format_args!(
                "pasted into the submitter's bash this has {}, so the submission fails",
                shell_error(error)
            );
            let is_sound_alone = job.workload.shell.read(without_last_operator(written), &|_| None).is_ok();
            let hint = if is_sound_alone { wrapped(written) } else { escape_hint(error).to_owned() };
            return report.problem_if(is_certain, field, message, hint);
        }
    };
    commands.drain(..usize::from(!is_bare).min(commands.len()));
    let Some(submit) = commands.first() else { return };
    let redirection = submit.redirection.filter(|at| !script.chars().skip(*at).take(2).eq(">&".chars()));
    if commands.len() > 1 || submit.end != End::Sequence {
        let message = "the submitter's bash submits only the first command of this, and runs the rest itself";
        report.warning(field, message, wrapped(written));
    } else if redirection.is_some() {
        report.warning(field, "this redirection is the submitter's, and not the job's", wrapped(written));
    } else if lacked.get() {
        let message = "the submitter's bash expands a variable here, and does not have the job's";
        report.warning(field, message, wrapped(written));
    } else {
        let words: Vec<_> = submit.words.iter().skip(1).map(|word| word.known().unwrap_or("unknown")).collect();
        if matches!(words[..], [only] if only.contains(' ')) {
            let message = "all of this is one word, so the head looks for a program of that name";
            report.warning(field, message, "remove the quotes around it, or put bash -c before them");
        } else if let Some(problem) = on_the_head(submitter, &words) {
            // One word with spaces gets double quotes, which protect all but substitutions.
            let hint = if written.contains(['$', '`']) {
                "move it into a script, or use HTTPMode, which passes it on as it is written".to_owned()
            } else {
                wrapped(written)
            };
            report.warning(field, problem, hint);
        }
    }
}

/// In `HTTPMode` only the head's shell reads the entrypoint.
fn without_submitter(job: &Job, report: &mut Report) {
    let field = job.spec.entrypoint();
    if job.mode == Some(Mode::Http)
        && let Err(error @ (Unreadable::Unclosed { .. } | Unreadable::Misplaced { .. })) =
            job.workload.shell.read(field.as_str(), &|_| None)
    {
        let message = format_args!("for the head's shell this has {}, so the job fails", shell_error(error));
        report.warning(field, message, escape_hint(error));
    }
}

fn escape_hint(error: Unreadable) -> &'static str {
    match error {
        Unreadable::Unclosed { .. } => "close it, or put a backslash before it",
        _ => "remove it, or put quotes around the argument that has it",
    }
}

fn without_last_operator(entrypoint: &str) -> &str {
    entrypoint.trim_end_matches([';', '&', ' '])
}

/// Whether the variable `name` is certain to be missing in the submitter, or is meant for the job.
fn is_lacked(submitter: &Submitter, name: &str) -> bool {
    let spec = submitter.job.spec;
    let head = spec.ray_cluster_spec().head_group_spec().template().spec().containers().first();
    // Every variable of the entrypoint asks, so only so much is read.
    let runtime_env = spec.runtime_env_yaml().as_str();
    let runtime_env = &runtime_env[..runtime_env.floor_char_boundary(2048)];
    !submitter.has_variable(name)
        && ((submitter.release.is_certain() && !SET_BY_IMAGE.contains(&name))
            || head.is_some_and(|head| head.env().iter().take(256).any(|variable| variable.name() == name))
            || runtime_env.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| word == name))
}

/// The hint that makes one word of `entrypoint`. It shows no text that may hold a credential.
fn wrapped(entrypoint: &str) -> String {
    let script = without_last_operator(entrypoint);
    if script.split(' ').all(shell::is_literal) {
        "remove the ; or & at its end".to_owned()
    } else if entrypoint.len() > 120 || entrypoint.contains('\n') || may_hold_credential(entrypoint) {
        let escape = if entrypoint.contains('\'') { r", and each ' in it as '\''" } else { "" };
        format!("write it as bash -c '...', with all of it inside the quotes{escape}")
    } else {
        format!("write bash -c {}", shell::quote(script))
    }
}

/// The value of any option may be one, whatever its name, and so may a long word.
fn may_hold_credential(entrypoint: &str) -> bool {
    const SIGNS: [&str; 10] = [" -", "=", "@", "://", "auth", "key", "login", "pass", "secret", "token"];
    let lower = entrypoint.to_lowercase();
    SIGNS.iter().any(|sign| lower.contains(sign))
        || lower.split(|letter: char| !letter.is_ascii_alphanumeric()).any(|word| word.len() >= 16)
}

/// What goes wrong when the head's shell reads the line that `ray job submit` makes of the words.
fn on_the_head(submitter: &Submitter, words: &[&str]) -> Option<&'static str> {
    let is_operator = |word: &&str| {
        word.contains(['&', '|', ';', '<', '>']) && word.len() <= 4 && !word.contains(char::is_alphabetic)
    };
    if submitter.release.has(KEEPS_QUOTING) || words.iter().any(is_operator) {
        return None;
    }
    let line = words.iter().map(|word| as_for_windows(word)).collect::<Vec<_>>().join(" ");
    let is_script = shell::script_index(words.iter().copied()).is_some();
    // The head's shell is `sh`, which expands no braces.
    let is_changed = |word: &Word| word.unknown == Some(Unknown::Output) && !is_script;
    match submitter.job.workload.shell.read(&line, &|_| None) {
        Err(Unreadable::TooComplex) => None,
        Ok(commands)
            if commands.len() == 1
                && commands[0].redirection.is_none()
                && !commands[0].words.iter().any(is_changed) =>
        {
            None
        }
        Ok(_) => {
            Some("this Ray drops or weakens the quotes on the way to the head, whose shell then changes an argument")
        }
        Err(_) => Some(
            "this Ray drops the quotes around an argument without spaces, and the head's shell refuses what is left",
        ),
    }
}

/// `word` as Python's `list2cmdline` writes it, but for backslashes before a quote.
fn as_for_windows(word: &str) -> String {
    let escaped = word.replace("\\\"", "\\\\\"").replace('"', "\\\"");
    let last = if word.ends_with('\\') { "\\" } else { "" };
    if word.is_empty() || word.contains([' ', '\t']) { format!("\"{escaped}{last}\"") } else { escaped }
}

rule! {
    /// The submitter's bash changes a value in `runtimeEnvYAML` or `metadata`.
    ///
    /// Both pass through double quotes, so `pa$sword` arrives as `pa`, and `${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}` as nothing.
    /// One in the submitter's own `env` is taken as meant. `HTTPMode` passes both on unchanged.
    Warn "rayjob/shell-expansion",
    checks: [Submitter => expansion],
    example: SPEC.bad("metadata: {budget: $5}").good("metadata: {budget: USD 5}").finds(".metadata[budget]"),
}

fn expansion(submitter: &Submitter, report: &mut Report) {
    let spec = submitter.job.spec;
    for (key, value) in spec.metadata().iter() {
        for text in [key, value.as_str()] {
            submitter.check_quoted(text, report, |report, problem, hint| report.problem(value, problem, hint));
        }
    }
    let field = spec.runtime_env_yaml();
    let Some(text) = field.as_str().contains(['$', '`']).then(|| YamlText::parse(field)) else { return };
    let mut pending = Vec::from_iter(text.root());
    while let Some(setting) = pending.pop() {
        pending.extend(setting.items().chain(setting.entries()));
        submitter.check_quoted(setting.as_str().unwrap_or_default(), report, |report, problem, hint| {
            text.report(true, setting, format_args!("does not arrive as written: {problem}"), hint, report);
        });
    }
}
