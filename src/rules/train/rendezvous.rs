//! Addresses at which the Pods of a JobSet will not find each other.

use super::Trainer;
use super::address::{Address, Usage};
use crate::rules::prelude::*;
use crate::workload::jobset::has_hostnames;

rule! {
    /// An address looks like that of one of the JobSet's Pods, but no Pod will have it.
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
            report.problem(address.field, format_args!("the Pod host name here would never resolve: {reason}"), hint);
        }
    }
}

impl<'a> Trainer<'a> {
    /// The group of this JobSet that `address` is in, and its indexes.
    pub(super) fn target_of(&self, address: &Address) -> Option<(&'a PodGroup<'a>, i64, i64)> {
        let (stem, job, pod) = address.indexed()?;
        Some((self.set.group(self.set.after_name(stem)?)?, job, pod))
    }

    /// The address of the Pod with these indexes or, if there is none, of the first. The error says how to get one.
    pub(super) fn address_in(&self, target: &PodGroup, (job, pod): (i64, i64)) -> Result<String, String> {
        let workload = self.set.workload;
        if !has_hostnames(self.set.spec) {
            return Err("set network.enableDNSHostnames to true".to_owned());
        }
        let Some(names) = target.hostnames else {
            return Err(format!("set completionMode: Indexed on {}", quoted(target.name)));
        };
        if workload.metadata.generate_name().is_set() {
            return Err("set spec.coordinator, and read the Pod's label jobset.sigs.k8s.io/coordinator".to_owned());
        }
        let job = if job < names.jobs { job } else { 0 };
        let pod = if pod < names.pods_per_job { pod } else { 0 };
        Ok(names.address(&workload.name, job, pod))
    }

    fn write_address(&self, target: &PodGroup, indexes: (i64, i64), wrong: &Address) -> Advice {
        match self.address_in(target, indexes) {
            Ok(address) => format!("write \"{}\"", escaped(&address)).unsafe_fix(wrong.replace(&address)),
            Err(step) => step.no_fix(),
        }
    }

    /// Whether the container may expect more Pods than this JobSet runs, as when it joins Pods from elsewhere.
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
    let set = trainer.set;
    let name = quoted(target.name);
    let domain = address.domain();
    let is_file = address.usage == Usage::Unclear && domain.first().is_some_and(|label| *label != set.subdomain());
    if is_file || domain.contains(&"clusterset") {
        return None;
    }
    let reason = match target.hostnames {
        // With a Service of the user's own, the template's subdomain counts.
        None if !has_hostnames(set.spec) && !target.spec.subdomain().is_empty() => return None,
        None if !has_hostnames(set.spec) => "network.enableDNSHostnames is false".to_owned(),
        None => format!("{name} is not an Indexed Job, so its Pods get no host names"),
        Some(names) if job >= names.jobs => {
            format!("{name} has only {}, and indexes start at 0", counted(names.jobs as usize, "Job"))
        }
        Some(names) if pod >= names.pods_per_job => {
            format!("a Job of {name} has only {}, and indexes start at 0", counted(names.pods_per_job as usize, "Pod"))
        }
        Some(_) => wrong_domain(trainer, &domain)?,
    };
    Some((reason, trainer.write_address(target, (job, pod), address)))
}

fn wrong_domain(trainer: &Trainer, domain: &[&str]) -> Option<String> {
    let subdomain = trainer.set.subdomain();
    let own_namespace = trainer.set.workload.namespace;
    match *domain {
        [] if trainer.peers.pods == 1 || !trainer.group.spec.dns_config().searches().is_empty() => None,
        [] => Some("other Pods can resolve it only with its subdomain".to_owned()),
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
    let set = trainer.set;
    let indexed = address.indexed();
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
            ("it names a replicated job that this JobSet does not have".to_owned(), near.or(namesake))
        }
        (Some(_), _) if is_renamed || (is_ours && address.usage != Usage::Unclear) => {
            ("it does not start with <JobSet>-<replicated job>".to_owned(), namesake.or(set.group(stem)))
        }
        (None, _) if is_ours && address.usage != Usage::Unclear => {
            let named = after_name.and_then(|rest| set.group(rest.rsplit_once('-')?.0));
            ("it must end in two indexes, -<Job index>-<Pod index>".to_owned(), named)
        }
        _ => return None,
    };
    Some((reason, trainer.write_address(target.unwrap_or(trainer.group), (job, pod), address)))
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
            "the Pod would use its node's DNS servers, so it could not resolve the host names of the JobSet's Pods";
        report.problem(pod.dns_policy(), message, format!("set dnsPolicy to {right}").unsafe_fix(Edit::set(right)));
    }
}
