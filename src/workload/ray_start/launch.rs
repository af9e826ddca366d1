//! How a container's own `command` and `args` lead to `ray start`.

use super::{MAX_WORDS, Reader};
use crate::model::{Field, Opaque, Text};
use crate::shell::{self, Command, End, Unknown, Unreadable, Word};
use crate::workload::expansion::{UNKNOWN, UNKNOWN_TEXT};
use crate::workload::ray::StartCommand;

const VARIABLE: &str = "KUBERAY_GEN_RAY_START_CMD";
/// Markers that replace KubeRay's generated command in the user's script. `BY_BASH` is used where bash expands the
/// variable, and `BY_KUBELET` where the kubelet does.
const BY_BASH: &str = "ray start --anteroom-variable";
const BY_KUBELET: &str = "ray start --anteroom-reference";

/// Programs that are known to exit, and not to start Ray.
const BRIEF: &[&str] = &[
    "apt",
    "apt-get",
    "cat",
    "cd",
    "chmod",
    "chown",
    "cp",
    "curl",
    "date",
    "echo",
    "export",
    "git",
    "ln",
    "ls",
    "mkdir",
    "mv",
    "nvidia-smi",
    "pip",
    "pip3",
    "printf",
    "rm",
    "set",
    "tar",
    "touch",
    "true",
    "ulimit",
    "unset",
    "unzip",
    "wget",
];

pub struct Launch<'a> {
    /// The user's command, or the script in it.
    pub field: Opaque<'a>,
    pub line: Line,
    /// What runs before `ray start`.
    pub before: Vec<Command<'static>>,
    /// The `ray start` command itself. It holds only the arguments that the user wrote after `ray start`.
    pub own: Command<'static>,
    pub after: Vec<Command<'static>>,
}

/// How the arguments reach `ray start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Bash reads KubeRay's line as a script.
    Parsed,
    /// KubeRay's line comes from an unquoted variable, so bash only splits it at white space.
    Split,
    /// KubeRay's line comes from a quoted variable, so bash takes the whole line for a program's name.
    Quoted,
    /// The user wrote the whole `ray start` command, and KubeRay's line is not used.
    Own,
    /// Bash cannot read the user's command, with KubeRay's line after it if that is appended.
    Broken(Unreadable),
    /// The user's command ends in a shell comment, which swallows the line that KubeRay appends.
    Commented,
    /// KubeRay's line is run in a way that cannot be followed.
    Unknown,
}

impl<'a> Launch<'a> {
    /// Works out how the container reaches `ray start`. Returns `None` if the command is too long, or if a custom
    /// command does not have exactly one `ray start`.
    pub(super) fn of(reader: &Reader<'a, '_>) -> Option<Self> {
        let written: Vec<Text> = reader.ray.command().iter().chain(reader.ray.args()).take(MAX_WORDS).collect();
        if written.len() == MAX_WORDS {
            return None;
        }
        let list = if reader.ray.args().is_empty() { reader.ray.command() } else { reader.ray.args() };
        let field = Opaque::view(list.node());
        let own = Command::default();
        let bare = Self { field, line: Line::Parsed, before: Vec::new(), own, after: Vec::new() };
        match reader.kind {
            StartCommand::Generated if written.is_empty() => Some(bare),
            StartCommand::Generated if written.iter().any(|word| may_take_over(word.as_str())) => {
                Some(Self { line: Line::Unknown, ..bare })
            }
            StartCommand::Generated => Some(bare.after_prefix(&written, reader)),
            StartCommand::Wrapped => {
                let unknown =
                    Self { line: Line::Unknown, own: Command::default(), before: vec![], after: vec![], field };
                bare.within(&written, reader).or(Some(unknown))
            }
            StartCommand::Custom => bare.within(&written, reader),
        }
    }

    /// Whether the container is certain to get as far as `ray start`, and to end when that fails.
    pub fn is_decisive(&self) -> bool {
        matches!(self.line, Line::Parsed | Line::Split | Line::Own)
            && self.before.iter().all(|command| is_brief(command) && !command.is_nested && command.end != End::Or)
            && !self.own.is_nested
            && self.own.end == End::Sequence
            && self.after.is_empty()
    }

    /// Whether the user's command may install another Ray than the image's.
    pub fn may_replace_ray(&self) -> bool {
        let installs = |command: &Command| command.words.iter().any(|word| word.is("install"));
        self.line == Line::Unknown || self.before.iter().any(|command| !is_brief(command) || installs(command))
    }

    /// Reads the user's command as the prefix of KubeRay's line. KubeRay joins the user's words with spaces, and
    /// appends `&&` and its own commands.
    fn after_prefix(self, written: &[Text<'a>], reader: &Reader<'a, '_>) -> Self {
        let words: Vec<_> = written.iter().map(|word| word.as_str()).chain([" && ulimit"]).collect();
        let script = reader.expand(&words.join("  "), "").into_owned();
        match shell::read(&script, &|_| None) {
            Ok(mut commands) => {
                let is_reached = commands.pop_if(|last| last.program() == "ulimit").is_some();
                let before = commands.into_iter().map(Command::into_owned).collect();
                Self { before, line: if is_reached { Line::Parsed } else { Line::Commented }, ..self }
            }
            Err(Unreadable::NotFollowed | Unreadable::OpenHereDocument) => Self { line: Line::Unknown, ..self },
            Err(error) => Self { line: Line::Broken(error), ..self },
        }
    }

    fn within(mut self, written: &[Text<'a>], reader: &Reader<'a, '_>) -> Option<Self> {
        let mut commands = match shell::script_index(written.iter().map(|word| word.as_str())) {
            Some(index) => {
                self.field = Opaque::view(written[index].node());
                let variables = |name: &str| if is_variable(name) { Some(BY_BASH) } else { reader.variable(name) };
                let script = reader.expand(written[index].as_str(), BY_KUBELET);
                match shell::read(&script, &variables) {
                    Ok(commands) => commands.into_iter().map(Command::into_owned).collect(),
                    Err(Unreadable::NotFollowed | Unreadable::OpenHereDocument) => return None,
                    Err(error) => return Some(Self { line: Line::Broken(error), ..self }),
                }
            }
            None => {
                let words = written.iter().map(|word| argument(&reader.expand(word.as_str(), UNKNOWN_TEXT)));
                vec![Command { words: words.collect(), ..Command::default() }]
            }
        };
        let mut starts = commands.iter().enumerate().filter_map(|(index, command)| Some((index, line_of(command)?)));
        // With several `ray start` commands, as in a script for both head and workers, it is unknown which one runs.
        let (Some((index, (line, skipped))), None) = (starts.next(), starts.next()) else { return None };
        self.after = commands.split_off(index + 1);
        self.own = commands.pop()?;
        self.own.words.drain(..skipped);
        Some(Self { line, before: commands, ..self })
    }
}

/// Whether `script` may start Ray itself or `exec` another program. Bash then never reaches what KubeRay appends.
fn may_take_over(script: &str) -> bool {
    script.contains(VARIABLE) || script.lines().any(|line| line.trim_start().starts_with("exec "))
}

pub(super) fn is_variable(name: &str) -> bool {
    name == VARIABLE
}

pub fn is_brief(command: &Command<'_>) -> bool {
    BRIEF.contains(&command.program())
}

/// Makes a [`Word`] of an argument that reaches the program without being parsed by a shell.
pub(super) fn argument(text: &str) -> Word<'static> {
    let (known, unknown) = text.split_once(UNKNOWN).map_or((text, None), |(known, _)| (known, Some(Unknown::Value)));
    Word { text: known.to_owned().into(), unknown, start: 0 }
}

/// How `command` runs `ray start`, if it does, and how many of its words come before the user's own arguments.
fn line_of(command: &Command<'_>) -> Option<(Line, usize)> {
    let words: Vec<_> = command.words.iter().map(|word| word.known().unwrap_or_default()).collect();
    let skipped = words.iter().take_while(|word| matches!(**word, "exec" | "eval" | "nohup")).count();
    let is_evaluated = words[..skipped].contains(&"eval");
    if let Some(index) = shell::script_index(words[skipped..].iter().copied()) {
        return matches!(words[skipped + index], BY_BASH | BY_KUBELET).then_some((Line::Parsed, words.len()));
    }
    let (line, count) = match words[skipped..] {
        [BY_BASH | BY_KUBELET, ..] => (if is_evaluated { Line::Parsed } else { Line::Quoted }, 1),
        ["ray", "start", mark, ..] if mark.starts_with("--anteroom-") => {
            (if is_evaluated || BY_KUBELET.ends_with(mark) { Line::Parsed } else { Line::Split }, 3)
        }
        [program, "start", ..] if !is_evaluated && program.rsplit('/').next() == Some("ray") => (Line::Own, 2),
        _ => return None,
    };
    Some((line, skipped + count))
}
