//! Finds the error at the end of a log, and distinguishes a process's own error from one caused by a peer's death.

mod known;

use anstream::adapter::strip_str;
use jiff::Timestamp;

use self::known::KNOWN;
pub use self::known::Meaning;

/// How many lines of a log an answer shows.
const EXCERPT_LINES: usize = 5;
/// How many lines at the end of a log are searched. An earlier error is assumed not to have been fatal. torchrun's own
/// report takes about 50 lines.
const SEARCHED_LINES: usize = 300;

/// Exceptions that a launcher raises when one of its processes fails. They do not say why it failed.
const LAUNCHER_ERRORS: [&str; 3] = ["ChildFailedError", "ProcessExitedException", "CalledProcessError"];
/// How Python joins an exception to the one that it was raised for.
const CHAIN_LINKS: [&str; 2] = ["During handling of the above exception", "The above exception was the direct cause"];
/// How torchrun reports the first of its processes to end.
const TORCHRUN_REPORT: &str = "failed (exitcode: ";

#[derive(Clone, Debug)]
pub struct LastWords {
    pub meaning: Meaning,
    /// How to fix the error. Empty unless the error is a well-known one.
    pub advice: &'static str,
    /// The line that states the error.
    pub error: String,
    /// That line, and those that lead up to it.
    pub excerpt: String,
    /// The global rank, if torch has marked the line with it.
    pub rank: Option<u32>,
    /// When the kubelet received the line, if the log says.
    pub time: Option<Timestamp>,
}

pub struct Line {
    pub text: String,
    time: Option<Timestamp>,
    rank: Option<u32>,
}

/// The last lines of `log` that are not blank, without colours, timestamps and rank marks.
pub fn lines(log: &str) -> Vec<Line> {
    let lines = log.lines().rev().map(Line::parse).filter(|line| !line.text.trim().is_empty());
    let mut lines: Vec<_> = lines.take(SEARCHED_LINES).collect();
    lines.reverse();
    lines
}

impl Line {
    fn parse(line: &str) -> Self {
        let stamped = line.split_once(' ').and_then(|(stamp, rest)| Some((stamp.parse().ok()?, rest)));
        let (time, line) = stamped.map_or((None, line), |(time, rest)| (Some(time), rest));
        // A progress bar redraws its line after a carriage return.
        let line = strip_str(line.trim_end().rsplit('\r').next().unwrap_or_default()).to_string();
        let marked = line.strip_prefix("[rank").and_then(|rest| rest.split_once("]:"));
        match marked.and_then(|(rank, text)| Some((rank.parse().ok()?, text))) {
            Some((rank, text)) => {
                Self { text: text.strip_prefix(' ').unwrap_or(text).to_owned(), time, rank: Some(rank) }
            }
            None => Self { text: line, time, rank: None },
        }
    }

    /// `None` unless the line states an error.
    fn error(&self) -> Option<(Meaning, &'static str)> {
        let text = self.text.as_str();
        // An indented line is source code or a frame of a traceback.
        if text.starts_with("  ") || LAUNCHER_ERRORS.iter().any(|name| text.contains(name)) {
            return None;
        }
        let lower = text.to_lowercase();
        let known = KNOWN.iter().find(|(marks, ..)| marks.iter().any(|mark| lower.contains(mark)));
        match known {
            // torch logs a warning for each try to reach its master.
            Some(_) if text.starts_with("[W") || lower.contains("warning") && !is_exception(text) => None,
            Some((_, meaning, advice)) => Some((*meaning, advice)),
            // This is how dash and BusyBox report a missing command.
            None if text.ends_with(": not found") => Some((Meaning::NoCommand, "")),
            None => is_exception(text).then_some((Meaning::Other, "")),
        }
    }
}

/// Whether one of the first words is like `ValueError:`, `Error:` or `panic:`. A logger's prefix may come before it.
fn is_exception(line: &str) -> bool {
    let is_name = |name: &str| {
        let is_identifier = name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '.' | '_'));
        is_identifier && (name.ends_with("Error") || name.ends_with("Exception") || name == "panic")
    };
    is_name(line) || line.split_whitespace().take(5).any(|word| word.strip_suffix(':').is_some_and(is_name))
}

struct Error {
    index: usize,
    meaning: Meaning,
    advice: &'static str,
}

/// The error that ended the processes that wrote `log`. `None` if the log is empty.
pub fn read(log: &str) -> Option<LastWords> {
    let lines = lines(log);
    let last = lines.len().checked_sub(1)?;
    let errors = without_survived(errors(&lines), &lines);
    let own = || errors.iter().filter(|error| error.meaning.is_own_error());
    // If several ranks share the log, take the first rank to fail. Take its last error, since it survived earlier ones.
    let first_rank = own().find_map(|error| lines[error.index].rank);
    let chosen = own().rfind(|error| lines[error.index].rank == first_rank).or(errors.first());
    let Error { index, meaning, advice } =
        *chosen.unwrap_or(&Error { index: last, meaning: Meaning::Unclear, advice: "" });
    let line = &lines[index];
    Some(LastWords {
        meaning,
        advice,
        error: line.text.trim().to_owned(),
        excerpt: excerpt(&lines[..=index]),
        rank: line.rank.or_else(|| rank_in_torchrun_report(&lines[index..])),
        time: line.time,
    })
}

/// Leaves out the errors that the process evidently survived, such as a note on a missing optional module. They have
/// neither a traceback nor a rank, and the traceback of a lost peer follows them.
fn without_survived(mut errors: Vec<Error>, lines: &[Line]) -> Vec<Error> {
    let ends_traceback = |error: &Error| lines[..error.index].last().is_some_and(|line| line.text.starts_with("  "));
    let Some(lost_peer) = errors.iter().rfind(|error| error.meaning.blames_peer() && ends_traceback(error)) else {
        return errors;
    };
    let end = lost_peer.index;
    errors.retain(|error| {
        error.index >= end || error.meaning.blames_peer() || ends_traceback(error) || lines[error.index].rank.is_some()
    });
    errors
}

fn errors(lines: &[Line]) -> Vec<Error> {
    let mut errors: Vec<Error> = Vec::new();
    let mut is_chained = false;
    for (index, line) in lines.iter().enumerate() {
        is_chained |= CHAIN_LINKS.iter().any(|link| line.text.starts_with(link));
        let Some((mut meaning, advice)) = line.error() else { continue };
        // An exception raised while handling a lost peer is blamed on that peer, whatever its type.
        if let Some(before) = errors.last()
            && is_chained
            && before.meaning.blames_peer()
        {
            meaning = before.meaning;
        }
        is_chained = false;
        errors.push(Error { index, meaning, advice });
    }
    errors
}

/// The rank that torchrun gives as the root cause, if `lines` start with its report of a failed process.
fn rank_in_torchrun_report(lines: &[Line]) -> Option<u32> {
    if !lines.first()?.text.contains(TORCHRUN_REPORT) {
        return None;
    }
    let mut root_cause = lines.iter().skip_while(|line| !line.text.starts_with("Root Cause"));
    let rank = root_cause.find_map(|line| line.text.trim_start().strip_prefix("rank"))?;
    rank.trim_start_matches([' ', ':']).split(' ').next()?.parse().ok()
}

/// The last of `lines` that one process wrote, back to the start of its traceback at most.
fn excerpt(lines: &[Line]) -> String {
    let rank = lines.last().and_then(|line| line.rank);
    let mut shown = Vec::new();
    for line in lines.iter().rev().filter(|line| line.rank == rank) {
        let text = line.text.as_str();
        // Ray repeats the job's command line.
        if shown.len() == EXCERPT_LINES || text.starts_with("Running entrypoint for job") {
            break;
        }
        let is_underline = text.trim().chars().all(|mark| matches!(mark, '^' | '~'));
        if !is_underline && !text.contains("File \"<frozen ") {
            shown.push(text);
        }
        if text.starts_with("Traceback") || text.contains(TORCHRUN_REPORT) {
            break;
        }
    }
    shown.reverse();
    shown.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_from_echoes() {
        for (log, meaning) in [
            ("torch.OutOfMemoryError: CUDA out of memory. Tried 2 GiB", Meaning::Other),
            ("[rank1]:[E102 ProcessGroupNCCL.cpp:6] Watchdog caught collective operation timeout", Meaning::PeerLost),
            ("ncclRemoteError: the remote process exited", Meaning::PeerLost),
            ("ray.exceptions.ActorDiedError: gone", Meaning::PeerLost),
            ("torch.distributed.DistStoreError: 2/4 clients joined", Meaning::PeerAbsent),
            ("BrokenPipeError: x\nDuring handling of the above exception, more:\nRuntimeError: y", Meaning::PeerLost),
            ("KeyError: 'a'\nDuring handling of the above exception, more:\nBrokenPipeError: x", Meaning::Other),
            ("[W102 socket.cpp] connection refused, retrying\nstep 1", Meaning::Unclear),
            ("  raise ValueError(x)\nstep 1", Meaning::Unclear),
            ("AssertionError", Meaning::Other),
            ("No module named 'fast', falling back\n  File \"a.py\"\nConnectionResetError: x", Meaning::PeerLost),
            ("botocore.exceptions.ReadTimeoutError: Read timeout on endpoint URL", Meaning::Other),
            ("sh: line 1: ray: command not found", Meaning::NoCommand),
        ] {
            assert_eq!(read(log).unwrap().meaning, meaning, "{log}");
        }
        assert!(read(" \n").is_none());
    }

    #[test]
    fn a_line_loses_its_timestamp_colours_and_rank() {
        let words = read("2027-01-02T07:00:01.5Z 10%\r[rank12]: \u{1b}[31mValueError: no\u{1b}[0m\r\n").unwrap();
        assert_eq!((words.error.as_str(), words.rank), ("ValueError: no", Some(12)));
        assert_eq!(words.time, "2027-01-02T07:00:01.5Z".parse().ok());
    }
}
