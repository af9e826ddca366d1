//! Mistakes that any shell script can have. No message repeats a part of the script.

use std::fmt::{self, Display};

use crate::model::kinds::Container;
use crate::rules::prelude::*;
use crate::shell::{self, Command, End, Unreadable};

/// What a script has that bash cannot read: "a ' that is never closed".
pub fn shell_error(error: Unreadable) -> impl Display {
    fmt::from_fn(move |formatter| match error {
        Unreadable::Unclosed(opener) => write!(formatter, "a {opener} that is never closed"),
        Unreadable::OpenHereDocument => formatter.write_str("a here-document that does not end"),
        _ => formatter.write_str("a bracket, an operator or a comment out of place"),
    })
}

/// An argument that does not reach the program that it was written for. It displays as a message.
#[derive(Clone, Copy)]
pub enum LostArgument {
    /// It starts the line of this number, and no backslash joins that to the line above.
    OnOwnLine(usize),
    /// YAML has folded the line break after a backslash into a space.
    AfterEscapedSpace,
}

impl LostArgument {
    /// Finds the first lost argument in `script`.
    pub fn find(script: &str) -> Option<Self> {
        if !may_lose_an_argument(script) {
            return None;
        }
        let commands = shell::read(script, &|_| None).ok()?;
        if let Some(start) = argument_as_command(script, &commands).or_else(|| last_setting(script, &commands)) {
            return Some(Self::OnOwnLine(script[..start].matches('\n').count() + 1));
        }
        let mut words = commands.iter().flat_map(|command| &command.words);
        words.any(|word| script[word.start..].starts_with("\\ --")).then_some(Self::AfterEscapedSpace)
    }

    /// Whether `command` starts with a flag or an override, which makes it a lost argument rather than a real command.
    pub fn is(command: &Command) -> bool {
        command.words.first().is_some_and(|first| is_argument(&first.text))
    }

    pub fn hint(self) -> &'static str {
        match self {
            Self::OnOwnLine(_) => {
                "end each line that an argument follows in a backslash, with no space, comment or empty line after it"
            }
            Self::AfterEscapedSpace => "remove each backslash that a space follows",
        }
    }
}

impl Display for LostArgument {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnOwnLine(line) => {
                write!(formatter, "line {line} of this script runs by itself, so the program above lacks its arguments")
            }
            Self::AfterEscapedSpace => formatter
                .write_str("a backslash here makes a space part of the next flag, so the program does not know it"),
        }
    }
}

/// Whether `script` may have a lost argument. This cheap test saves parsing most healthy scripts.
fn may_lose_an_argument(script: &str) -> bool {
    let starts_with_argument = |line: &str| {
        let first_word = line.split_ascii_whitespace().next().unwrap_or_default();
        is_argument(first_word) || is_setting(first_word)
    };
    let mut pairs = script.lines().zip(script.lines().skip(1));
    pairs.any(|(above, line)| !above.ends_with('\\') && starts_with_argument(line)) || script.contains("\\ --")
}

/// Whether `word` is a flag, or an override such as `optimizer.rate=0.1`. No program has such a name.
fn is_argument(word: &str) -> bool {
    let is_override = |key: &str| (key.contains('.') || key.starts_with('+')) && !key.contains(['/', '[']);
    word.starts_with('-') || word.split_once('=').is_some_and(|(key, _)| is_override(key))
}

/// Whether `word` is like `epochs=3`, which bash takes for an assignment.
fn is_setting(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase()) && word.contains('=')
}

/// Returns the offset of the first command that is really an argument of the command on the line above.
fn argument_as_command(script: &str, commands: &[Command]) -> Option<usize> {
    commands.array_windows().find_map(|[above, command]| {
        let first = command.words.first()?;
        let starts_line = script[..first.start].trim_end_matches([' ', '\t']).ends_with('\n');
        (above.end == End::Sequence && starts_line && is_argument(&first.text)).then_some(first.start)
    })
}

/// Returns the offset of the line after the script's last command, if that command runs Python and the remaining lines
/// only assign variables that nothing can read.
fn last_setting(script: &str, commands: &[Command]) -> Option<usize> {
    let last = commands.last()?;
    if !last.program().starts_with("python") || last.end != End::Sequence || last.is_nested {
        return None;
    }
    let last_word = last.words.last()?;
    let (_, rest) = script[last_word.start..].split_once('\n')?;
    let is_within_command =
        last_word.text.contains('\n') || last_word.unknown.is_some() || !last.redirections.is_empty();
    let first_word = rest.split_ascii_whitespace().next()?;
    (is_setting(first_word) && !is_within_command).then_some(script.len() - rest.trim_start().len())
}

/// Checks the script of a container whose command line is like `bash -c SCRIPT`.
pub fn inline_script(container: Container, report: &mut Report) {
    let words = || container.command().iter().chain(container.args());
    let Some(index) = shell::script_index(words().map(|word| word.as_str())) else { return };
    let Some(script) = words().nth(index) else { return };
    // The first word after the script becomes its `$0`. An empty string, `--`, `_` or a shell's name is customary
    // there.
    let is_ignored = |word: &Text| !matches!(word.as_str(), "" | "--" | "_") && !shell::is_shell(word.as_str());
    if let Some(ignored) = words().skip(index + 1).find(is_ignored)
        && !may_read_arguments(script.as_str())
    {
        let message = "the shell runs only the first word after -c, so no program gets this one or those after it";
        report.warning(ignored, message, "write the whole command line as one item of the list");
    } else if let Some(lost) = LostArgument::find(script.as_str()) {
        report.warning(script, lost, lost.hint());
    }
}

/// Whether `script` may use `$1` or `$@`.
fn may_read_arguments(script: &str) -> bool {
    let names_an_argument = |after_dollar: &str| {
        let name = after_dollar.trim_start_matches(['{', '!']);
        name.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '@' | '*' | '#'))
    };
    let hides_its_use =
        |command: &Command| command.is_nested || matches!(command.program(), "" | "." | "source" | "eval" | "getopts");
    script.split('$').skip(1).any(names_an_argument)
        || shell::read(script, &|_| None).ok().is_none_or(|commands| commands.iter().any(hides_its_use))
}
