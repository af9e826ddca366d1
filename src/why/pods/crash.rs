//! Programs that end with an error, and which of a gang's did so first.
//!
//! When one rank dies, the others die of their lost connections, and may well be the first to finish. So the culprit is
//! found by what the logs say, and the times only order the errors that are a rank's own.

use jiff::Timestamp;

use super::containers::after_restarts;
use super::errors::{CORRECT_THE_PROGRAM, cause_of_error, ray_start_finding, unknown_ray_option};
use super::signs::{Sign, Symptom};
use super::start::command_field;
use super::{Alike, Fate, Gang, KEEP_EVIDENCE, keep_evidence_of};
use crate::model::wording::counted;
use crate::why::LogId;
use crate::why::answer::Cause;
use crate::why::causes::{COMMAND_NOT_FOUND, CRASHED};
use crate::why::inquiry::Inquiry;
use crate::why::last_words::{self, LastWords, Meaning};
use crate::why::objects::Terminated;
use crate::workload::Role;

const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";
/// The rules on what makes the ranks of a training run miss each other.
const RENDEZVOUS_RULES: [&str; 7] = [
    "train/address",
    "train/local-rendezvous",
    "train/node-count",
    "train/node-rank",
    "train/world-size",
    "train/ranks-apart",
    "train/variable-order",
];
pub struct Crash {
    pub cause: Cause,
    /// Whether the log shows an error that another Pod's failure would not explain.
    pub is_own_error: bool,
}

struct Suspect<'a> {
    sign: Sign<'a>,
    words: Option<LastWords>,
}

impl Suspect<'_> {
    fn meaning(&self) -> Meaning {
        match &self.words {
            Some(words) if words.meaning != Meaning::Unclear => words.meaning,
            _ if matches!(self.exit_code(), Some(126 | 127)) => Meaning::NoCommand,
            _ if self.exit_code() == Some(143) => Meaning::PeerLost,
            _ => Meaning::Unclear,
        }
    }

    fn exit_code(&self) -> Option<i32> {
        self.sign.exit.map(|exit| exit.exit_code)
    }

    /// Its error without the numbers, which differ from rank to rank.
    fn pattern(&self) -> String {
        self.words.iter().flat_map(|words| words.error.chars()).filter(|it| !it.is_ascii_digit()).collect()
    }
}

/// One cause for all the containers that have exited. `None` if there are none.
pub fn explain<'a>(gang: &Gang<'a>, mut exits: Vec<Sign<'a>>) -> Option<Crash> {
    // Only a few logs may be read, so the likeliest culprits go first.
    exits.sort_by_key(|sign| (sign.pod.is_none(), sign.exit.is_some_and(Terminated::is_by_signal), sign.time));
    let mut suspects: Vec<_> = exits.into_iter().map(|sign| question(gang.inquiry, sign)).collect();
    if !suspects.is_empty() && suspects.iter().all(|suspect| suspect.meaning().blames_peer()) {
        suspects.extend(bystanders_with_errors(gang, &suspects));
    }
    let culprit = culprit(&suspects)?;
    let is_own_error = culprit.meaning().is_own_error();
    let is_starting = gang.pods().any(|pod| pod.is_active() && pod.failed_container().is_none() && !pod.is_ready());
    if culprit.meaning().blames_peer()
        && gang.fate == Fate::Running
        && is_starting
        && culprit.sign.group.role == Role::Job
    {
        return None;
    }
    Some(Crash { cause: describe(gang, culprit, &suspects), is_own_error })
}

fn question<'a>(inquiry: &Inquiry<'a>, sign: Sign<'a>) -> Suspect<'a> {
    let log = sign.pod.zip(sign.status()).and_then(|(pod, status)| {
        let id = LogId::of_last_exit(pod, status);
        let before = LogId { previous: true, ..id.clone() }.file_name();
        inquiry.log(id).or(inquiry.snapshot.logs.get(&before).map(String::as_str))
    });
    let termination_message = sign.exit.map(|exit| exit.message.as_str());
    let words = log.into_iter().chain(termination_message).find_map(last_words::read);
    Suspect { sign, words }
}

/// Finds ranks that logged an error of their own but have not exited with it. A rank that raises an exception may hang
/// in its clean-up, so it may still be running or have been stopped with the rest.
fn bystanders_with_errors<'a>(gang: &Gang<'a>, suspects: &[Suspect<'a>]) -> Vec<Suspect<'a>> {
    let mut found = Vec::new();
    for member in gang.members.iter().filter(|member| member.group.role == Role::Job) {
        let pod = member.pod;
        let Some(status) = pod.status.container_statuses.first() else { continue };
        if status.state.waiting.is_some() || suspects.iter().any(|suspect| suspect.sign.pod_name == pod.meta.name) {
            continue;
        }
        let words = gang.inquiry.log(LogId::current(pod, &status.name)).and_then(last_words::read);
        if let Some(words) = words.filter(|words| words.meaning.is_own_error()) {
            let sign = Sign {
                symptom: Symptom::Exited,
                group: member.group,
                pod_name: &pod.meta.name,
                pod: Some(pod),
                pod_created: pod.meta.creation_timestamp,
                container: &status.name,
                text: String::new(),
                time: words.time.unwrap_or(suspects[0].sign.time),
                exit: None,
            };
            found.push(Suspect { sign, words: Some(words) });
        }
    }
    found
}

fn culprit<'s, 'a>(suspects: &'s [Suspect<'a>]) -> Option<&'s Suspect<'a>> {
    let patterns: Vec<_> = suspects.iter().filter(|it| it.words.is_some()).map(Suspect::pattern).collect();
    suspects.iter().min_by_key(|suspect| {
        let innocence = match suspect.meaning() {
            meaning if meaning.is_own_error() => 0,
            Meaning::Unclear if suspect.words.is_some() => 1,
            Meaning::PeerAbsent => 2,
            Meaning::PeerLost if suspect.words.is_some() => 3,
            _ => 4,
        };
        let logged = suspect.words.as_ref().and_then(|words| words.time).unwrap_or(Timestamp::MAX);
        // If the logs have no times, the error that the fewest share is the likeliest to have caused the others.
        let pattern = suspect.pattern();
        (innocence, logged, patterns.iter().filter(|other| **other == pattern).count())
    })
}

fn describe<'a>(gang: &Gang<'a>, culprit: &Suspect<'a>, suspects: &[Suspect<'a>]) -> Cause {
    let inquiry = gang.inquiry;
    let sign = &culprit.sign;
    let pattern = culprit.pattern();
    let same = suspects
        .iter()
        .filter(|it| it.sign.container == sign.container && it.words.is_some() && it.pattern() == pattern);
    let mut same: Vec<_> = same.map(|suspect| suspect.sign.clone()).filter(|it| it.pod_name != sign.pod_name).collect();
    same.insert(0, sign.clone());
    let alike = Alike(&same);
    let is_gang = sign.group.role == Role::Job && gang.members.len() + gang.gone.len() > 1;

    let Some(words) = &culprit.words else {
        let message = format!("{} {}, and there is no log to show why", alike.containers(), ending(sign));
        if sign.pod.is_none() {
            inquiry.note_unread(format!("the log of {}: it was deleted", sign.object()));
        }
        if culprit.meaning() == Meaning::NoCommand {
            let cause = alike.cause(&COMMAND_NOT_FOUND, message, "correct the command, or use an image that has it");
            return cause.at(command_field(inquiry, sign.group, sign.container, ""));
        }
        return alike.cause(&CRASHED, message, keep_evidence_of(sign.group));
    };
    if is_gang && words.meaning.blames_peer() {
        return without_culprit(inquiry, &alike, words);
    }

    let mut subject = alike.containers();
    if is_gang && same.len() == 1 && sign.is_in_main_container() {
        subject = rank_name(sign, words);
    }
    let victims = suspects.iter().filter(|suspect| suspect.meaning().blames_peer()).count();
    let message = if victims > 0 && is_gang {
        format!("{subject} failed first, and took {} with it", counted(victims, "other Pod"))
    } else {
        format!("{subject} {}", ending(sign))
    };
    let words = LastWords { meaning: culprit.meaning(), ..words.clone() };
    let mut cause = match ray_start_finding(inquiry, sign, &words) {
        Some(finding) => Cause::new(&CRASHED, message, "").explained_by(Some(finding)),
        None => cause_of_error(inquiry, Some((sign.group, sign.container)), &message, &words),
    };
    if cause.field.is_none() {
        cause = cause.at(unknown_ray_option(inquiry, sign, &words));
    }
    if cause.hint == CORRECT_THE_PROGRAM && sign.pod.is_some_and(|pod| pod.meta.deletion_timestamp.is_none()) {
        let previous = sign.status().is_some_and(|status| status.state.running.is_some()) && sign.exit.is_some();
        let flags = format!("-c {}{}", sign.container, if previous { " --previous" } else { "" });
        cause.hint += &format!("; the whole log: kubectl logs -n {} {} {flags}", inquiry.namespace(), sign.pod_name);
    }
    cause.quoting(sign.object(), &words.excerpt).since(sign.since())
}

fn rank_name(sign: &Sign<'_>, words: &LastWords) -> String {
    let index = sign.pod.map_or("", |pod| pod.meta.label(COMPLETION_INDEX));
    let job = sign.pod.and_then(|pod| pod.meta.owner());
    match (words.rank, job) {
        (Some(rank), _) => format!("rank {rank}, in {},", sign.object()),
        (None, Some(job)) if !index.is_empty() => format!("index {index} of {job}"),
        (None, _) => sign.object(),
    }
}

fn ending(sign: &Sign<'_>) -> String {
    match sign.exit.map(|exit| exit.exit_code) {
        Some(0) => format!("keeps ending, though it should go on running{}", after_restarts(sign)),
        Some(137) => format!("was killed by SIGKILL{}", after_restarts(sign)),
        Some(status) => format!("exited with status {status}{}", after_restarts(sign)),
        None => "failed".to_owned(),
    }
}

/// The cause to report when every readable log blames another Pod.
fn without_culprit<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>, words: &LastWords) -> Cause {
    let sign = alike.first();
    let cause = if words.meaning == Meaning::PeerAbsent {
        let message = format!("{} could not reach a peer or a service in time", alike.pods());
        let cause = alike.cause(&CRASHED, message, "check the address, the port and the number of ranks");
        cause.explained_by(inquiry.finding(&RENDEZVOUS_RULES))
    } else {
        inquiry.note_unread("the log of the Pod that failed first: it is gone, or was not among those read".to_owned());
        let message =
            format!("{} only lost the connection to a peer, and no log shows which failed first", alike.pods());
        alike.cause(&CRASHED, message, KEEP_EVIDENCE)
    };
    cause.quoting(sign.object(), &words.error)
}
