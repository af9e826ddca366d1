//! Flags and values on which torchrun exits before any training starts.

use super::Trainer;
use crate::rules::prelude::*;
use crate::workload::torchrun::{
    BACKEND, ENDPOINT, MASTER_ADDR, MASTER_PORT, MAX_RESTARTS, NNODES, NODE_RANK, NPROC, Parameter, Torchrun,
    flag_names, split_port,
};

/// What `--nproc-per-node` takes in place of a number.
const DEVICE_KINDS: [&str; 4] = ["auto", "cpu", "gpu", "xpu"];
/// The extra device kinds that vendors' builds of PyTorch accept for `--nproc-per-node`.
const VENDOR_DEVICE_KINDS: [&str; 8] = ["gcu", "hpu", "mlu", "musa", "neuron", "npu", "sdaa", "supa"];
const BACKENDS: [&str; 4] = ["c10d", "static", "etcd", "etcd-v2"];

impl<'a> Trainer<'a> {
    /// Returns the torchrun invocation, unless the container has no `command`. The image's entrypoint then gets the
    /// arguments first, and may pass them to a shell.
    fn run_with_known_arguments(&self) -> Option<&'a Torchrun<'a>> {
        if self.container.command().is_empty() { None } else { self.torchrun }
    }
}

rule! {
    /// torchrun is given a flag that it does not have, or an abbreviation of several.
    ///
    /// The flags are those of PyTorch 2.13. Flags for the training script go after the script's name.
    Warn "train/torchrun-flag",
    checks: [Trainer => unknown_flag],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nproc-per-nodes=2, train.py]")
        .good("command: [torchrun, --nproc-per-node=2, train.py]")
        .finds(".command[1]"),
}

fn unknown_flag(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.run_with_known_arguments() else { return };
    let Some(flag) = &run.unknown_flag else { return };
    let hint = if flag.name.contains(' ') {
        "make the flag and its value separate items, or join them with =".no_fix()
    } else {
        match closest(&flag.name.replace('_', "-"), flag_names()) {
            Some(near) => did_you_mean(near).unsafe_fix(Edit::substitute(flag.field, &flag.name, near)),
            None => "move the training script's own flags after its name, and see `torchrun --help`".no_fix(),
        }
    };
    report.problem(flag.field, "torchrun does not have one of the flags here, so it exits at once", hint);
}

rule! {
    /// torchrun cannot read the value of one of its flags, or of the `PET_*` variable for that flag.
    ///
    /// A frequent cause is `$NAME` in a command that no shell reads. Kubernetes itself replaces only `$(NAME)`.
    /// Turn this rule off if a package in your image adds a rendezvous backend.
    Warn "train/torchrun-value",
    checks: [Trainer => values, Trainer => rendezvous_values],
    example: Example::at(example::CONTAINER)
        .bad("{command: [torchrun, --nproc-per-node=$RANKS, train.py], env: [{name: RANKS, value: '2'}]}")
        .good("{command: [torchrun, --nproc-per-node=$(RANKS), train.py], env: [{name: RANKS, value: '2'}]}")
        .finds(".command[1]"),
}

/// Why a value is refused, as the end of a sentence about it, and the hint.
type Refusal = (&'static str, String);

fn values(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.run_with_known_arguments() else { return };
    check(run, NNODES, report, |_| match run.nodes() {
        Some(_) => Ok(()),
        None => {
            let hint = format!("write --nnodes={}", trainer.group.count.asked);
            Err(("is neither a number of nodes nor a range such as 2:8", hint))
        }
    });
    check(run, NPROC, report, check_processes);
    check(run, NODE_RANK, report, |value| check_count(value, &trainer.node_rank_hint()));
    check(run, MASTER_PORT, report, |value| check_count(value, "write --master-port=29500"));
    check(run, MAX_RESTARTS, report, |value| check_count(value, "write --max-restarts=0, or a higher number"));
}

fn rendezvous_values(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.run_with_known_arguments() else { return };
    if run.is_standalone() {
        return;
    }
    check(run, BACKEND, report, |backend| {
        if BACKENDS.contains(&backend) {
            return Ok(());
        }
        let near = closest(backend, BACKENDS).unwrap_or("c10d");
        Err(("is not c10d, static, etcd or etcd-v2", format!("write --rdzv-backend={near}")))
    });
    if run.address_parameter() == ENDPOINT {
        check(run, ENDPOINT, report, |endpoint| check_endpoint(endpoint.trim(), run.is_static()));
    } else if run.is_static() && run.nodes().is_some_and(|nodes| nodes.most > 1) {
        check(run, MASTER_ADDR, report, check_master_address);
    }
}

/// Reports the value of `parameter` if it is known and `validate` refuses it.
fn check(run: &Torchrun, parameter: Parameter, report: &mut Report, validate: impl Fn(&str) -> Result<(), Refusal>) {
    let setting = run.get(parameter);
    let Some(value) = setting.value else { return };
    let Err((problem, hint)) = validate(value) else { return };
    let flag = parameter.flag;
    if value.contains('$') {
        let message = format_args!("no shell expands the variable in {flag}, so torchrun cannot read it and exits");
        report.problem(setting.field, message, "write $(NAME) in place of $NAME");
    } else {
        report.problem(setting.field, format_args!("the value of {flag} {problem}, so torchrun exits"), hint);
    }
}

fn check_count(value: &str, hint: &str) -> Result<(), Refusal> {
    match value.trim().parse::<u64>() {
        Ok(_) => Ok(()),
        Err(_) => Err(("is not a whole number of 0 or more", hint.to_owned())),
    }
}

fn check_processes(value: &str) -> Result<(), Refusal> {
    let is_count = value.trim().parse::<u64>().is_ok_and(|count| count > 0);
    if is_count || DEVICE_KINDS.contains(&value) || VENDOR_DEVICE_KINDS.contains(&value) {
        return Ok(());
    }
    let hint = "write a number, as in --nproc-per-node=1, or gpu for one process on each GPU";
    Err(("is not a number above 0, auto, cpu, gpu or xpu", hint.to_owned()))
}

fn check_endpoint(endpoint: &str, needs_port: bool) -> Result<(), Refusal> {
    if endpoint.is_empty() {
        return Ok(());
    }
    if let Some((scheme, _)) = endpoint.split_once("://")
        && scheme.chars().all(|letter| letter.is_ascii_lowercase())
    {
        return Err(("is a URL", "remove the scheme, and write only host:port".to_owned()));
    }
    match split_port(endpoint) {
        (host, _) if !is_host(host) => Err(("has no valid host name", "write it as host:port".to_owned())),
        (_, Some(port)) if port.parse::<u16>().is_err() => {
            Err(("has an invalid port", "end it with :29500, or another port up to 65535".to_owned()))
        }
        (_, None) if needs_port => {
            Err(("has no port, which the default static backend needs", "end it with :29500".to_owned()))
        }
        _ => Ok(()),
    }
}

fn check_master_address(address: &str) -> Result<(), Refusal> {
    // An IPv6 address has more colons than one.
    if address.matches(':').count() == 1 || !is_host(address.trim()) {
        return Err(("is not a bare host name", "write only the host, and give the port in --master-port".to_owned()));
    }
    Ok(())
}

fn is_host(host: &str) -> bool {
    let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    !host.is_empty() && host.chars().all(|character| character.is_alphanumeric() || "_.:-".contains(character))
}
