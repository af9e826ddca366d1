//! What a container tells torchrun, in flags and in `PET_*` variables.

use super::Workload;
use super::environment::{Environment, Word};
use super::expansion::UNKNOWN;
use crate::model::Text;
use crate::model::kinds::Container;
use crate::shell;

const MODULES: [&str; 2] = ["torch.distributed.run", "torch.distributed.launch"];
/// Programs that run the rest of their command line once, in this container.
const WRAPPERS: [&str; 12] =
    ["conda", "dumb-init", "env", "exec", "micromamba", "nohup", "nsys", "numactl", "poetry", "stdbuf", "tini", "uv"];
/// The flags that take no value.
const SWITCHES: [&str; 6] = ["module", "no-python", "run-path", "standalone", "use-env", "virtual-local-rank"];

/// One of torchrun's options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    pub flag: &'static str,
    variable: &'static str,
    default: &'static str,
}

pub const NNODES: Parameter = Parameter { flag: "nnodes", variable: "PET_NNODES", default: "1" };
pub const NPROC: Parameter = Parameter { flag: "nproc-per-node", variable: "PET_NPROC_PER_NODE", default: "1" };
pub const NODE_RANK: Parameter = Parameter { flag: "node-rank", variable: "PET_NODE_RANK", default: "0" };
pub const BACKEND: Parameter = Parameter { flag: "rdzv-backend", variable: "PET_RDZV_BACKEND", default: "static" };
pub const RUN_ID: Parameter = Parameter { flag: "rdzv-id", variable: "PET_RDZV_ID", default: "none" };
const ENDPOINT: Parameter = Parameter { flag: "rdzv-endpoint", variable: "PET_RDZV_ENDPOINT", default: "" };
const MASTER_ADDR: Parameter = Parameter { flag: "master-addr", variable: "PET_MASTER_ADDR", default: "127.0.0.1" };
const STANDALONE: Parameter = Parameter { flag: "standalone", variable: "PET_STANDALONE", default: "0" };
const PARAMETERS: [Parameter; 8] = [NNODES, NPROC, NODE_RANK, BACKEND, RUN_ID, ENDPOINT, MASTER_ADDR, STANDALONE];

pub struct Torchrun<'a> {
    /// The last of each parameter counts.
    given: Vec<(Parameter, Option<String>, Text<'a>)>,
    /// Where the command is written or, if it is out of sight, the first variable.
    field: Text<'a>,
    /// Nothing out of sight may set a parameter, so that the defaults apply.
    is_complete: bool,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// `None` if it is unknown, or differs from Pod to Pod.
    pub value: Option<&'a str>,
    pub field: Text<'a>,
    pub is_given: bool,
}

/// How many nodes training starts with, and how many it takes.
#[derive(Clone, Copy)]
pub struct NodeRange {
    pub fewest: i64,
    pub most: i64,
}

struct Argument<'t, 'a> {
    /// All of it, or what comes before the first unknown part.
    text: &'t str,
    is_whole: bool,
    field: Text<'a>,
}

impl<'a> Torchrun<'a> {
    /// Whether `text` may start torchrun. Nothing is parsed unless it does.
    pub fn is_mentioned_in(text: &str) -> bool {
        text.contains("torchrun") || text.contains("torch.distributed.")
    }

    /// `None` unless the container surely runs torchrun just once, or has its variables and a command out of sight.
    pub fn of(workload: &Workload<'_>, container: Container<'a>, environment: &Environment<'a>) -> Option<Self> {
        let words = &environment.command_line;
        let mentions = |test: fn(&str) -> bool| words.iter().any(|word| test(word.value.with_gaps()));
        let sets_variables = mentions(|text| text.contains("PET_"));
        let variable = |parameter: Parameter| {
            let variable = environment.get(parameter.variable)?;
            let value = variable.value.known().filter(|value| !sets_variables && !value.contains("$("));
            Some((parameter, value.map(str::to_owned), variable.written.value()))
        };
        let mut given: Vec<_> = PARAMETERS.into_iter().filter_map(variable).collect();
        if !mentions(Self::is_mentioned_in) {
            return Some(Self { field: given.first()?.2, given, is_complete: false });
        }
        let mut run = match shell::script_index(words.iter().map(|word| word.value.with_gaps())) {
            Some(index) => Self::in_script(&words[index], workload, environment)?,
            None => Self::in_command(&Vec::from_iter(words.iter().map(Argument::unsplit)))?,
        };
        given.append(&mut run.given);
        let is_complete = run.is_complete && !sets_variables && container.env_from().is_empty();
        Some(Self { given, is_complete, ..run })
    }

    pub fn get(&self, parameter: Parameter) -> Setting<'_> {
        match self.given.iter().rfind(|(given, ..)| *given == parameter) {
            Some((_, value, field)) => Setting { value: value.as_deref(), field: *field, is_given: true },
            None => {
                Setting { value: self.is_complete.then_some(parameter.default), field: self.field, is_given: false }
            }
        }
    }

    /// `None` if `--nnodes` is unknown or malformed.
    pub fn nodes(&self) -> Option<NodeRange> {
        let nnodes = self.get(NNODES).value?;
        let (fewest, most) = nnodes.split_once(':').unwrap_or((nnodes, nnodes));
        let (fewest, most) = (fewest.trim().parse().ok()?, most.trim().parse().ok()?);
        (0 < fewest && fewest <= most).then_some(NodeRange { fewest, most })
    }

    pub fn is_standalone(&self) -> bool {
        self.get(STANDALONE).value.is_some_and(|value| value != "0")
    }

    /// The host at which the nodes meet, without its port.
    pub fn host(&self) -> Setting<'_> {
        if self.is_standalone() {
            return Setting { value: Some("localhost"), ..self.get(STANDALONE) };
        }
        let endpoint = self.get(ENDPOINT);
        let is_static = self.get(BACKEND).value.is_none_or(|backend| backend == BACKEND.default);
        let has_endpoint = endpoint.is_given && endpoint.value != Some("");
        let address = if is_static && !has_endpoint { self.get(MASTER_ADDR) } else { endpoint };
        Setting { value: address.value.map(|it| it.rsplit_once(':').map_or(it, |(host, _)| host)), ..address }
    }

    fn in_script(script: &Word<'a>, workload: &Workload<'_>, environment: &Environment<'a>) -> Option<Self> {
        let variables = |name: &str| environment.get(name).map(|variable| variable.value.with_gaps().to_owned());
        let commands = workload.shell.read(script.value.with_gaps(), &variables).ok()?;
        let mut runs = commands.iter().filter_map(|command| {
            let arguments = command.words.iter().map(|word| Argument {
                text: &word.text,
                is_whole: word.unknown.is_none(),
                field: script.written,
            });
            Some((Self::in_command(&Vec::from_iter(arguments))?, command.is_nested))
        });
        let (Some((run, false)), None) = (runs.next(), runs.next()) else { return None };
        let loads_more = commands.iter().any(|command| matches!(command.program(), "source" | "." | "eval"));
        Some(Self { is_complete: run.is_complete && !loads_more, ..run })
    }

    fn in_command(words: &[Argument<'_, 'a>]) -> Option<Self> {
        let start = words.iter().position(|word| word.program() == "torchrun" || MODULES.contains(&word.text))?;
        let first = words[0].program();
        if start > 0 && !first.starts_with("python") && !WRAPPERS.contains(&first) {
            return None;
        }
        let mut run = Self { given: Vec::new(), field: words[start].field, is_complete: false };
        let mut rest = words[start + 1..].iter();
        while let Some(word) = rest.next() {
            let (flag, attached) = word.text.split_once('=').map_or((word.text, None), |(flag, it)| (flag, Some(it)));
            if !flag.starts_with('-') || flag == "--" || (!word.is_whole && attached.is_none()) {
                // The training script, which gets what follows. An unknown word may be more flags instead.
                run.is_complete = word.is_whole || !(flag.is_empty() || flag.starts_with('-'));
                break;
            }
            let Some(name) = flag.strip_prefix("--").map(|name| name.replace('_', "-")) else {
                if matches!(flag, "-r" | "-t") && attached.is_none() {
                    rest.next();
                }
                continue;
            };
            // A flag may be abbreviated.
            let (value, source) = match attached {
                Some(value) => (value, word),
                None if SWITCHES.iter().any(|switch| switch.starts_with(&name)) => ("1", word),
                None => rest.next().map(|next| (next.text, next))?,
            };
            if let Some(parameter) = PARAMETERS.into_iter().find(|parameter| parameter.flag.starts_with(&name)) {
                run.given.push((parameter, source.is_whole.then(|| value.to_owned()), source.field));
            }
        }
        Some(run)
    }
}

impl<'t, 'a> Argument<'t, 'a> {
    fn unsplit(word: &'t Word<'a>) -> Self {
        let text = word.value.with_gaps();
        // A reference that is left may be to a variable that a webhook adds.
        let end = text.find(UNKNOWN).into_iter().chain(text.find("$(")).min();
        Self { text: &text[..end.unwrap_or(text.len())], is_whole: end.is_none(), field: word.written }
    }

    fn program(&self) -> &'t str {
        self.text.rsplit('/').next().filter(|_| self.is_whole).unwrap_or_default()
    }
}
