//! Addresses at which the Pods of a JobSet will not find each other.

use super::Trainer;
use super::address::{Address, Usage};
use crate::rules::prelude::*;
use crate::workload::jobset::has_hostnames;
use crate::workload::torchrun::{BACKEND, NODE_RANK};

const HANGS: &str = "so training would never start";

rule! {
    /// An address is shaped like that of one of the JobSet's Pods, and no Pod will have it.
    ///
    /// A Pod is `<JobSet>-<replicated job>-<Job index>-<Pod index>.<subdomain>`, if its Job is Indexed and
    /// `network.enableDNSHostnames` is not false. The subdomain is the JobSet's name unless `network.subdomain` is set.
    ///
    /// An address in another JobSet is reported only if the ranks meet there, it names a replicated job that this
    /// JobSet has too, and nothing says that more Pods take part. That is what a renamed copy looks like.
    Warn "train/address",
    checks: [Trainer => addresses],
    example: Example::at(example::CONTAINER)
        .bad("env: [{name: MASTER_ADDR, value: train-workers-0-0.workers}]")
        .good("env: [{name: MASTER_ADDR, value: train-workers-0-0.train}]").finds(".env[0].value"),
}

/// Why an address does not resolve, and the hint.
type Flaw = (String, Advice);

fn addresses(trainer: &Trainer, report: &mut Report) {
    if !trainer.group.spec.host_aliases().is_empty() {
        return;
    }
    for address in &trainer.addresses {
        if address.is_handed_out || trainer.set.own_hostnames.contains(&address.host()) {
            continue;
        }
        let flaw = match trainer.target_of(address) {
            Some((target, job, pod)) => within_group(trainer, address, target, (job, pod)),
            None => in_no_group(trainer, address),
        };
        if let Some((reason, hint)) = flaw {
            report.problem(address.field, format_args!("a Pod's address here would never resolve: {reason}"), hint);
        }
    }
}

impl<'a> Trainer<'a> {
    /// The group of this JobSet that `address` is in, and its indexes.
    pub(super) fn target_of(&self, address: &Address) -> Option<(&'a PodGroup<'a>, i64, i64)> {
        let (stem, job, pod) = address.indexed()?;
        Some((self.set.group(self.set.after_name(stem)?)?, job, pod))
    }

    /// The hint that gives the address of the Pod with these indexes or, if there is none, of the first.
    fn write_address(&self, target: &PodGroup, (job, pod): (i64, i64), wrong: Option<&Address>) -> Advice {
        let workload = self.set.workload;
        match target.hostnames {
            None if !has_hostnames(self.set.spec) => "set network.enableDNSHostnames to true".no_fix(),
            None => format!("give {} completionMode Indexed", quoted(target.name)).no_fix(),
            Some(_) if workload.metadata.generate_name().is_set() => {
                "set spec.coordinator, and read the Pod's label jobset.sigs.k8s.io/coordinator".no_fix()
            }
            Some(names) => {
                let or_first = |index, count| if index < count { index } else { 0 };
                let address =
                    names.address(&workload.name, or_first(job, names.jobs), or_first(pod, names.pods_per_job));
                format!("write \"{}\"", escaped(&address)).unsafe_fix(wrong.and_then(|wrong| wrong.replace(&address)))
            }
        }
    }

    /// Whether it may count on more Pods than this JobSet runs.
    fn may_join_others(&self) -> bool {
        let exceeds = |name, limit| self.number(name).is_some_and(|(number, _)| number > limit);
        self.peers.pods == 1
            || self.torchrun.is_some_and(|run| run.nodes().is_none_or(|nodes| nodes.most > self.peers.pods))
            || exceeds("NNODES", self.peers.pods)
            || exceeds("NUM_NODES", self.peers.pods)
            || exceeds("WORLD_SIZE", self.peers.ranks)
    }
}

fn within_group(trainer: &Trainer, address: &Address, target: &PodGroup, (job, pod): (i64, i64)) -> Option<Flaw> {
    let (set, name, domain) = (trainer.set, quoted(target.name), address.domain());
    let is_file = address.usage == Usage::Unclear && domain.first().is_some_and(|label| *label != set.subdomain());
    if is_file || domain.contains(&"clusterset") {
        return None;
    }
    let reason = match target.hostnames {
        // With a Service of the user's own, the template's subdomain counts.
        None if !has_hostnames(set.spec) && !target.spec.subdomain().is_empty() => return None,
        None if !has_hostnames(set.spec) => "this JobSet's Pods get no names in DNS".to_owned(),
        None => format!("the Pods of {name} have no indexes"),
        Some(names) if job >= names.jobs => {
            format!("{name} has {}, counted from 0", counted(names.jobs as usize, "Job"))
        }
        Some(names) if pod >= names.pods_per_job => {
            format!("a Job of {name} has {}, counted from 0", counted(names.pods_per_job as usize, "Pod"))
        }
        Some(_) => wrong_domain(trainer, &domain)?,
    };
    Some((reason, trainer.write_address(target, (job, pod), Some(address))))
}

fn wrong_domain(trainer: &Trainer, domain: &[&str]) -> Option<String> {
    let (subdomain, own_namespace) = (trainer.set.subdomain(), trainer.set.workload.namespace);
    match *domain {
        [] if trainer.peers.pods == 1 || !trainer.group.spec.dns_config().searches().is_empty() => None,
        [] => Some("without its subdomain, a Pod's name is known only to that Pod".to_owned()),
        [first, "svc", ..] if first == subdomain => Some("the namespace is missing before svc".to_owned()),
        [first, namespace] | [first, namespace, "svc", ..] if first == subdomain => {
            let own = own_namespace.filter(|own| *own != namespace)?;
            Some(format!("this JobSet is in the namespace {}", quoted(own)))
        }
        [first, ..] if first == subdomain => None,
        [_] | [_, "svc", ..] | [_, _, "svc", ..] => Some(format!("the Pods' subdomain is {}", quoted(subdomain))),
        [_, namespace] if Some(namespace) == own_namespace => wrong_domain(trainer, &domain[..1]),
        // A name outside the cluster.
        _ => None,
    }
}

fn in_no_group(trainer: &Trainer, address: &Address) -> Option<Flaw> {
    let (set, indexed) = (trainer.set, address.indexed());
    let (stem, job, pod) = indexed.unwrap_or((address.host(), 0, 0));
    let after_name = set.after_name(stem);
    let namesake = stem.match_indices('-').find_map(|(dash, _)| set.group(&stem[dash + 1..]));
    let is_in_subdomain = has_hostnames(set.spec)
        && matches!(address.domain()[..], [first] | [first, _] | [first, _, "svc", ..] if first == set.subdomain());
    // A subdomain with a name of its own may be there for other JobSets to share.
    let is_ours = is_in_subdomain && (after_name.is_some() || set.subdomain() == set.workload.name);
    let is_renamed = address.usage == Usage::Rendezvous && namesake.is_some() && !trainer.may_join_others();
    let (reason, target) = match (indexed, after_name) {
        (Some(_), Some(name)) if is_ours => {
            let near = closest(name, set.group_names()).and_then(|near| set.group(near));
            ("no replicated job has the name in it".to_owned(), near.or(namesake))
        }
        (Some(_), _) if is_renamed || (is_ours && address.usage != Usage::Unclear) => (
            "it does not start with this JobSet's name and a replicated job's".to_owned(),
            namesake.or(set.group(stem)),
        ),
        (None, _) if is_ours && address.usage != Usage::Unclear => {
            let named = after_name.and_then(|rest| set.group(rest.rsplit_once('-')?.0));
            ("a Pod's name ends in two indexes, its Job's and its own".to_owned(), named)
        }
        _ => return None,
    };
    Some((reason, trainer.write_address(target.unwrap_or(trainer.group), (job, pod), Some(address))))
}

rule! {
    /// A Pod is given the address of another, and does not use the cluster's DNS.
    ///
    /// With `hostNetwork`, the default `dnsPolicy` falls back to the node's resolver, as `Default` always does.
    Warn "train/cluster-dns",
    checks: [Trainer => cluster_dns],
    example: Example::at(example::POD)
        .bad("
            hostNetwork: true
            containers: [{name: main, image: 'train:1', env: [{name: MASTER_ADDR, value: train-workers-0-0.train}]}]")
        .good("
            hostNetwork: true
            dnsPolicy: ClusterFirstWithHostNet
            containers: [{name: main, image: 'train:1', env: [{name: MASTER_ADDR, value: train-workers-0-0.train}]}]")
        .finds(".dnsPolicy"),
}

fn cluster_dns(trainer: &Trainer, report: &mut Report) {
    let pod = trainer.group.spec;
    let right = if pod.host_network().is_true() { "ClusterFirstWithHostNet" } else { "ClusterFirst" };
    let asks_the_node = match pod.dns_policy().as_str() {
        "" | "ClusterFirst" => pod.host_network().is_true(),
        policy => policy == "Default",
    };
    if asks_the_node
        && trainer.peers.pods > 1
        && !pod.dns_config().is_set()
        && pod.host_aliases().is_empty()
        && trainer.addresses.iter().any(|address| trainer.target_of(address).is_some())
    {
        let message =
            "the Pod would ask its node's resolver for the JobSet's Pods, whose names are in the cluster's DNS";
        report.problem(pod.dns_policy(), message, format!("set dnsPolicy to {right}").unsafe_fix(Edit::set(right)));
    }
}

rule! {
    /// torchrun waits for several nodes, and each Pod looks for the others on itself.
    ///
    /// torchrun does not read `MASTER_ADDR`. It takes the address from `--rdzv-endpoint` or, with the default backend
    /// only, from `--master-addr`; or from the variables `PET_RDZV_ENDPOINT` and `PET_MASTER_ADDR`.
    Warn "train/local-rendezvous",
    checks: [Trainer => local_rendezvous],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nnodes=2, --rdzv-backend=c10d, train.py]")
        .good("command: [torchrun, --nnodes=2, --rdzv-backend=c10d, --rdzv-endpoint=train-workers-0-0.train, train.py]")
        .finds(".command[0]"),
}

pub(super) fn is_local(host: &str) -> bool {
    matches!(host, "" | "localhost" | "0.0.0.0" | "[::1]") || host.starts_with("127.")
}

fn local_rendezvous(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.torchrun.filter(|run| run.nodes().is_some_and(|nodes| nodes.fewest > 1)) else { return };
    let host = run.host();
    // A group of one may be the Pod that the others come to.
    if trainer.group.count.asked > 1 && host.value.is_some_and(is_local) {
        let flag = if run.get(BACKEND).value == Some("static") { "--master-addr" } else { "--rdzv-endpoint" };
        let instead = if run.is_standalone() { "remove --standalone, and " } else { "" };
        let address = trainer.write_address(trainer.group, (0, 0), None);
        let message = format_args!("torchrun in each Pod would wait for the others on its own loopback, {HANGS}");
        report.problem(
            host.field,
            message,
            format_args!("{instead}give {flag} one Pod's address: {}", address.wording()),
        );
    }
}

rule! {
    /// Several Pods give torchrun the same node rank.
    ///
    /// With the default backend each node must be told its own, and one that is not told takes 0. The `c10d` backend
    /// hands out ranks itself.
    Warn "train/node-rank",
    checks: [Trainer => node_rank],
    example: Example::at(example::CONTAINER)
        .bad("command: [torchrun, --nnodes=2, --master-addr=train-workers-0-0.train, train.py]")
        .good("
            command: [torchrun, --nnodes=2, --master-addr=train-workers-0-0.train]
            args: [--node-rank=$(JOB_COMPLETION_INDEX), train.py]")
        .finds(".command[0]"),
}

fn node_rank(trainer: &Trainer, report: &mut Report) {
    let Some(run) = trainer.torchrun.filter(|run| run.nodes().is_some_and(|nodes| nodes.fewest > 1)) else { return };
    let (rank, pods) = (run.get(NODE_RANK), trainer.group.count.asked);
    if pods > 1
        && run.get(BACKEND).value == Some("static")
        && !run.is_standalone()
        && rank.value.is_some_and(|rank| rank.parse::<i64>().is_ok())
    {
        let is_one_job = trainer.group.jobs.is_some_and(|jobs| jobs.count == 1);
        let own = if is_one_job { "pass --node-rank=$(JOB_COMPLETION_INDEX)" } else { "give each its own --node-rank" };
        let message = format_args!("all {pods} Pods would have the same node rank, {HANGS}");
        report.problem(rank.field, message, format_args!("{own}, or use --rdzv-backend=c10d with --rdzv-endpoint"));
    }
}
