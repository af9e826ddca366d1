//! Finding torchrun in a command line or a script, and reading its flags.

use super::flags::{Flag, Launcher};
use super::{Given, Parameter, Torchrun, UnknownFlag};
use crate::model::Text;
use crate::shell;
use crate::workload::environment::{Environment, Word};
use crate::workload::expansion::UNKNOWN;

/// Programs that run the rest of their command line once, in this container.
const WRAPPERS: [&str; 12] =
    ["conda", "dumb-init", "env", "exec", "micromamba", "nohup", "nsys", "numactl", "poetry", "stdbuf", "tini", "uv"];

struct Argument<'t, 'a> {
    /// The whole word, or what comes before its first unknown part.
    text: &'t str,
    is_whole: bool,
    field: Text<'a>,
}

/// torchrun in a container's `command` and `args`.
pub(super) fn in_command_line<'a>(words: &[Word<'a>]) -> Option<Torchrun<'a>> {
    let arguments: Vec<_> = words.iter().map(Argument::of_word).collect();
    in_command(&arguments)
}

/// torchrun in a shell script, if the script is sure to run it exactly once.
pub(super) fn in_script<'a>(script: &Word<'a>, environment: &Environment<'a>) -> Option<Torchrun<'a>> {
    let variables = |name: &str| environment.get(name).map(|variable| variable.value.with_gaps());
    let commands = shell::read(script.value.with_gaps(), &variables).ok()?;
    let mut found = None;
    for command in commands.iter() {
        let arguments: Vec<_> = (command.words.iter())
            .map(|word| Argument { text: &word.text, is_whole: word.unknown.is_none(), field: script.written })
            .collect();
        let Some(run) = in_command(&arguments) else { continue };
        if command.is_nested || found.is_some() {
            return None;
        }
        found = Some(run);
    }
    let mut run = found?;
    if commands.iter().any(|command| matches!(command.program(), "source" | "." | "eval")) {
        run.is_complete = false;
    }
    Some(run)
}

fn in_command<'a>(words: &[Argument<'_, 'a>]) -> Option<Torchrun<'a>> {
    let (start, launcher) = words.iter().enumerate().find_map(|(index, word)| Some((index, word.launcher()?)))?;
    let first = words[0].program();
    if start > 0 && !first.starts_with("python") && !WRAPPERS.contains(&first) {
        return None;
    }
    let mut run = Torchrun { given: Vec::new(), field: words[start].field, is_complete: false, unknown_flag: None };
    let mut rest = words[start + 1..].iter();
    while let Some(word) = rest.next() {
        let (flag, attached_value) = match word.text.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            None => (word.text, None),
        };
        let is_readable = word.is_whole || attached_value.is_some();
        if !flag.starts_with('-') || flag == "--" || !is_readable {
            // This is the training script, which gets the words after it. An unknown word may be more flags instead.
            run.is_complete = word.is_whole || !(flag.is_empty() || flag.starts_with('-'));
            break;
        }
        let (name, value, holder) = match (Flag::read(flag, launcher), attached_value) {
            (Flag::Unknown, _) => {
                run.unknown_flag = Some(UnknownFlag { name: flag.to_owned(), field: word.field });
                break;
            }
            (Flag::WithValue(name) | Flag::Switch(name), Some(value)) => (name, value, word),
            (Flag::Switch(name), None) => (name, "1", word),
            (Flag::WithValue(name), None) => {
                let next = rest.next()?;
                (name, next.text, next)
            }
        };
        if let Some(parameter) = Parameter::ALL.into_iter().find(|parameter| parameter.flag == name) {
            let value = holder.is_whole.then(|| value.to_owned());
            run.given.push(Given { parameter, value, field: holder.field });
        }
    }
    Some(run)
}

impl<'t, 'a> Argument<'t, 'a> {
    fn of_word(word: &'t Word<'a>) -> Self {
        let text = word.value.with_gaps();
        // A `$(NAME)` that is still there may refer to a variable that a Pod webhook adds.
        let end = text.find(UNKNOWN).into_iter().chain(text.find("$(")).min();
        Self { text: &text[..end.unwrap_or(text.len())], is_whole: end.is_none(), field: word.written }
    }

    /// The last part of the path, or nothing if the word is not known in full.
    fn program(&self) -> &'t str {
        if self.is_whole { self.text.rsplit('/').next().unwrap_or_default() } else { "" }
    }

    fn launcher(&self) -> Option<Launcher> {
        match (self.program(), self.text) {
            ("torchrun", _) | (_, "torch.distributed.run") => Some(Launcher::Run),
            (_, "torch.distributed.launch") => Some(Launcher::Launch),
            _ => None,
        }
    }
}
