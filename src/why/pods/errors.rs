//! From a program's last words to the rule, the field and the hint.

use super::quoted_after;
use super::signs::Sign;
use super::start::command_field;
use crate::model::{Field, Opaque};
use crate::rules::Finding;
use crate::why::answer::{Blamed, Cause};
use crate::why::causes::{COMMAND_NOT_FOUND, CRASHED, IMAGE, OUT_OF_MEMORY};
use crate::why::inquiry::Inquiry;
use crate::why::last_words::{self, LastWords, Meaning};
use crate::why::objects::Metadata;
use crate::workload::PodGroup;

/// The hint for an error that is not a well-known one.
pub const CORRECT_THE_PROGRAM: &str = "correct the program or its input";
/// The rules on what `ray start` refuses.
const RAY_START_RULES: [&str; 5] =
    ["ray/start-", "ray/object-store-memory", "ray/system-config", "ray/node-resources", "ray/resource-isolation"];

/// The cause that a program's last `words` point to. `place` is its group and container, if it has one of its own.
pub fn cause_of_error<'a>(
    inquiry: &Inquiry<'a>,
    place: Option<(&PodGroup<'a>, &str)>,
    what_happened: &str,
    words: &LastWords,
) -> Cause {
    let container = place.and_then(|(group, name)| inquiry.source_of(group, name));
    let finding = |rules: &[&str]| inquiry.finding_in(place?.0, rules);
    let hint = match words.advice {
        "" => CORRECT_THE_PROGRAM,
        advice => advice,
    };
    let message = match words.meaning {
        Meaning::Unclear => what_happened.to_owned(),
        _ => format!("{what_happened}: {}", words.error),
    };
    let crashed = Cause::new(&CRASHED, &message, hint);
    match words.meaning {
        Meaning::NoCommand => {
            let program = missing_program(&words.error);
            let field = place.and_then(|(group, name)| command_field(inquiry, group, name, program));
            let hint = match program {
                "ray" => "use an image that has Ray on its PATH",
                _ => "correct the command, or use an image that has it",
            };
            Cause::new(&COMMAND_NOT_FOUND, message, hint).at(field)
        }
        Meaning::WrongProcessor => {
            Cause::new(&IMAGE, message, hint).at(container.and_then(|it| inquiry.path(it.image())))
        }
        Meaning::HostMemory => {
            let field = container.and_then(|it| inquiry.path(it.resources().limits().at("memory")));
            Cause::new(&OUT_OF_MEMORY, message, hint).at(field)
        }
        Meaning::SharedMemory => crashed.at(container.and_then(|it| inquiry.path(it.volume_mounts()))),
        Meaning::Devices => crashed.explained_by(finding(&["train/processes-", "ray/gpus-"])),
        Meaning::RuntimeEnv => {
            crashed.at(inquiry.manifest.ray_job.and_then(|job| inquiry.path(job.spec.runtime_env_yaml())))
        }
        Meaning::PeerLost | Meaning::PeerAbsent | Meaning::Other | Meaning::Unclear => crashed,
    }
}

/// The program in a shell's `sh: line 1: NAME: not found`. Empty if the line is of another form.
fn missing_program(error: &str) -> &str {
    let before = error.strip_suffix("not found").and_then(|start| start.rsplit(": ").nth(1));
    before.or_else(|| quoted_after(error, "exec: ")).unwrap_or_default()
}

/// Returns the admission rule's finding that explains why a Ray container exited with the log excerpt in `words`.
pub fn ray_start_finding<'i, 'a>(inquiry: &'i Inquiry<'a>, sign: &Sign<'a>, words: &LastWords) -> Option<&'i Finding> {
    if sign.group.ray.is_none() || !sign.is_in_main_container() || words.meaning == Meaning::NoCommand {
        return None;
    }
    let excerpt = words.excerpt.to_lowercase();
    if sign.exit.is_some_and(|exit| exit.exit_code == 0) {
        inquiry.finding_in(sign.group, &["ray/start-block"])
    } else if excerpt.contains("version mismatch") {
        inquiry.finding_in(sign.group, &["ray/worker-version", "ray/version-mismatch"])
    } else if excerpt.contains("token") {
        inquiry.finding_in(sign.group, &["ray/auth-token-missing"])
    } else {
        inquiry.denial_in(sign.group, &RAY_START_RULES)
    }
}

/// The entry of `rayStartParams` that `ray start` names in its error.
pub fn unknown_ray_option<'a>(inquiry: &Inquiry<'a>, sign: &Sign<'a>, words: &LastWords) -> Option<Blamed> {
    let params = sign.group.ray.as_ref()?.params;
    let mut options = words.error.split([' ', '\'', '"', '`', ':']).filter_map(|word| word.strip_prefix("--"));
    let field = options.find_map(|option| params.get(option))?;
    inquiry.path(Opaque::view(field.node()))
}

/// Adds the last lines of `log` to the evidence, if there are any.
pub fn quoting_log(cause: Cause, pod: &Metadata, log: Option<&str>) -> Cause {
    match log.and_then(last_words::read) {
        Some(words) => cause.quoting(pod, words.excerpt),
        None => cause,
    }
}
