//! What a container tells torchrun, in flags and in `PET_*` variables.

mod command;
mod flags;

pub use flags::flag_names;

use super::environment::Environment;
use crate::model::Text;
use crate::model::kinds::Container;
use crate::shell;

/// One of torchrun's options that rules look at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    pub flag: &'static str,
    variable: &'static str,
    default: &'static str,
}

pub const NNODES: Parameter = Parameter::new("--nnodes", "PET_NNODES", "1");
pub const NPROC: Parameter = Parameter::new("--nproc-per-node", "PET_NPROC_PER_NODE", "1");
pub const NODE_RANK: Parameter = Parameter::new("--node-rank", "PET_NODE_RANK", "0");
pub const BACKEND: Parameter = Parameter::new("--rdzv-backend", "PET_RDZV_BACKEND", "static");
pub const RUN_ID: Parameter = Parameter::new("--rdzv-id", "PET_RDZV_ID", "none");
pub const ENDPOINT: Parameter = Parameter::new("--rdzv-endpoint", "PET_RDZV_ENDPOINT", "");
pub const MASTER_ADDR: Parameter = Parameter::new("--master-addr", "PET_MASTER_ADDR", "127.0.0.1");
pub const MASTER_PORT: Parameter = Parameter::new("--master-port", "PET_MASTER_PORT", "29500");
pub const MAX_RESTARTS: Parameter = Parameter::new("--max-restarts", "PET_MAX_RESTARTS", "0");
const STANDALONE: Parameter = Parameter::new("--standalone", "PET_STANDALONE", "0");

impl Parameter {
    const ALL: [Self; 10] =
        [NNODES, NPROC, NODE_RANK, BACKEND, RUN_ID, ENDPOINT, MASTER_ADDR, MASTER_PORT, MAX_RESTARTS, STANDALONE];

    const fn new(flag: &'static str, variable: &'static str, default: &'static str) -> Self {
        Self { flag, variable, default }
    }
}

pub struct Torchrun<'a> {
    /// The values from `PET_*` variables, then those from flags. The last value of each parameter counts.
    given: Vec<Given<'a>>,
    /// Where the command is written or, if the manifest does not show the command, the first variable.
    field: Text<'a>,
    /// Whether the manifest shows everything that can set a parameter. If so, those not in `given` have their defaults.
    is_complete: bool,
    /// The first flag that torchrun does not have. The words after it were not read.
    pub unknown_flag: Option<UnknownFlag<'a>>,
}

struct Given<'a> {
    parameter: Parameter,
    value: Option<String>,
    field: Text<'a>,
}

pub struct UnknownFlag<'a> {
    pub name: String,
    pub field: Text<'a>,
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The parameter's value, or `None` if it is unknown or differs from Pod to Pod.
    pub value: Option<&'a str>,
    pub field: Text<'a>,
    pub is_given: bool,
}

/// How many nodes training needs to start, and how many it accepts.
#[derive(Clone, Copy)]
pub struct NodeRange {
    pub fewest: i64,
    pub most: i64,
}

impl<'a> Torchrun<'a> {
    /// Whether `text` may start torchrun. This cheap test comes before any parsing.
    pub fn is_mentioned_in(text: &str) -> bool {
        text.contains("torchrun") || text.contains("torch.distributed.")
    }

    /// Reads the container's torchrun parameters. Returns `None` unless the container runs torchrun exactly once, or
    /// has `PET_*` variables for a command that the manifest does not show.
    pub fn of(container: Container<'a>, environment: &Environment<'a>) -> Option<Self> {
        let words = &environment.command_line;
        let texts = || words.iter().map(|word| word.value.with_gaps());
        let command_may_set_variables = texts().any(|text| text.contains("PET_"));

        let mut given = Vec::new();
        for parameter in Parameter::ALL {
            let Some(variable) = environment.get(parameter.variable) else { continue };
            let value = match variable.value.known() {
                Some(value) if !command_may_set_variables && !value.contains("$(") => Some(value.to_owned()),
                _ => None,
            };
            given.push(Given { parameter, value, field: variable.written.value() });
        }
        if !texts().any(Self::is_mentioned_in) {
            return Some(Self { field: given.first()?.field, given, is_complete: false, unknown_flag: None });
        }

        let mut run = match shell::script_index(texts()) {
            Some(index) => command::in_script(&words[index], environment)?,
            None => command::in_command_line(words)?,
        };
        given.append(&mut run.given);
        let is_complete = run.is_complete && !command_may_set_variables && container.env_from().is_empty();
        Some(Self { given, is_complete, ..run })
    }

    pub fn get(&self, parameter: Parameter) -> Setting<'_> {
        match self.given.iter().rfind(|given| given.parameter == parameter) {
            Some(given) => Setting { value: given.value.as_deref(), field: given.field, is_given: true },
            None => {
                let value = self.is_complete.then_some(parameter.default);
                Setting { value, field: self.field, is_given: false }
            }
        }
    }

    /// `None` if `--nnodes` is unknown or malformed.
    pub fn nodes(&self) -> Option<NodeRange> {
        let nnodes = self.get(NNODES).value?;
        let (fewest, most) = nnodes.split_once(':').unwrap_or((nnodes, nnodes));
        let fewest = fewest.trim().parse().ok()?;
        let most = most.trim().parse().ok()?;
        if !(1..=most).contains(&fewest) {
            return None;
        }
        // The static backend ignores the lower end of a range.
        Some(NodeRange { fewest: if self.is_static() { most } else { fewest }, most })
    }

    /// Whether `--standalone` is on, which overrides the rendezvous backend, endpoint and id.
    pub fn is_standalone(&self) -> bool {
        self.get(STANDALONE).value.is_some_and(|value| value != "0")
    }

    /// Whether torchrun is known to use the default `static` backend, with which each node must be told its rank.
    pub fn is_static(&self) -> bool {
        self.get(BACKEND).value == Some(BACKEND.default) && !self.is_standalone()
    }

    /// The parameter that says where the nodes meet. `--master-addr` counts only for the static backend, and only
    /// without an endpoint.
    pub fn address_parameter(&self) -> Parameter {
        let endpoint = self.get(ENDPOINT);
        let has_endpoint = endpoint.is_given && endpoint.value != Some("");
        let may_be_static = self.get(BACKEND).value.is_none_or(|backend| backend == BACKEND.default);
        if may_be_static && !has_endpoint { MASTER_ADDR } else { ENDPOINT }
    }

    /// The host at which the nodes meet, without its port.
    pub fn host(&self) -> Setting<'_> {
        if self.is_standalone() {
            return Setting { value: Some("localhost"), ..self.get(STANDALONE) };
        }
        let address = self.get(self.address_parameter());
        Setting { value: address.value.map(|address| split_port(address).0), ..address }
    }
}

/// The host of `host:port`, and the port if there is one.
pub fn split_port(address: &str) -> (&str, Option<&str>) {
    match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, Some(port)),
        _ => (address, None),
    }
}
