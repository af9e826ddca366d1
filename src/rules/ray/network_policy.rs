//! The NetworkPolicies that KubeRay makes for the head and for each worker group.

use std::collections::HashMap;

use super::{REJECTED, refuse, require_gate};
use crate::model::kinds::{NetworkPolicyOptions, NetworkPolicyPeer, NetworkPolicyPort, NetworkRules};
use crate::rules::checks;
use crate::rules::checks::address::Cidr;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

pub struct NetworkPolicy<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: NetworkPolicyOptions<'a>,
}

subject!(NetworkPolicy);

impl<'a> NetworkPolicy<'a> {
    fn rule_sets(&self) -> impl Iterator<Item = NetworkRules<'a>> {
        let of_groups = self.options.worker_groups().iter().map(|group| NetworkRules::view(group.node()));
        [self.options.head(), self.options.worker()].into_iter().chain(of_groups)
    }

    fn group_names(&self) -> impl Iterator<Item = Text<'a>> {
        self.cluster.spec.worker_group_specs().iter().map(|worker| worker.group_name())
    }
}

const GATE_ON: &str = "RayClusterNetworkPolicy=true";
const OPTIONS: Example = Example::at(example::Place::new(Kind::RayCluster, "spec.networkPolicy")).gates(GATE_ON);
const INGRESS_ONLY: &str = "spec: {networkPolicy: {mode: DenyAllIngress}}";
const NO_POLICY: &str = "the NetworkPolicy cannot be created";

rule! {
    /// `networkPolicy` is set while the `RayClusterNetworkPolicy` feature gate is off.
    Deny "ray/network-policy-gate",
    checks: [NetworkPolicy => gate],
    example: Example::at(example::CLUSTER_SPEC)
        .gates("RayClusterNetworkPolicy=false")
        .bad("networkPolicy: {mode: DenyAll}")
        .good("networkPolicy: null").finds(".networkPolicy"),
    since: Behaviour::NetworkPolicies,
    gate: Gate::RayClusterNetworkPolicy,
}

fn gate(policy: &NetworkPolicy, report: &mut Report) {
    require_gate(Gate::RayClusterNetworkPolicy, "networkPolicy", policy.options, report);
}

rule! {
    /// `networkPolicy` has rules for a direction that its mode leaves open.
    Deny "ray/network-policy-mode",
    checks: [NetworkPolicy => mode],
    example: OPTIONS
        .bad("mode: DenyAllEgress\nhead: {ingressRules: [{ports: [{port: 8265}]}]}")
        .good("mode: DenyAllIngress\nhead: {ingressRules: [{ports: [{port: 8265}]}]}").finds(".head.ingressRules"),
    since: Behaviour::NetworkPolicies,
}

fn mode(policy: &NetworkPolicy, report: &mut Report) {
    let mode = policy.options.mode().as_str();
    for rules in policy.rule_sets() {
        let (field, direction) = match mode {
            "DenyAllEgress" if !rules.ingress_rules().is_empty() => (rules.ingress_rules().node(), "ingress"),
            "DenyAllIngress" if !rules.egress_rules().is_empty() => (rules.egress_rules().node(), "egress"),
            _ => continue,
        };
        let problem = format_args!("the mode {mode} allows all {direction} and cannot have {direction} rules");
        refuse(Opaque::view(field), problem, "remove these rules, or set mode to DenyAll", report);
    }
}

rule! {
    /// With `networkPolicy`, a worker group's name has capitals, dots or underscores.
    ///
    /// Each group's NetworkPolicy is named after it.
    Deny "ray/network-policy-group-name",
    checks: [NetworkPolicy => group_name],
    example: Example::at(example::WORKER)
        .gates(GATE_ON)
        .given(INGRESS_ONLY)
        .bad("groupName: GPU")
        .good("groupName: gpu").finds(".groupName"),
    since: Behaviour::NetworkPolicies,
}

fn group_name(policy: &NetworkPolicy, report: &mut Report) {
    for name in policy.group_names() {
        report.require_format(name, "with networkPolicy, the group name", name.as_str(), Format::Label, REJECTED);
    }
}

rule! {
    /// `networkPolicy.workerGroups` names a group that the cluster does not have.
    Deny "ray/network-policy-unknown-group",
    checks: [NetworkPolicy => unknown_group],
    example: OPTIONS
        .given(INGRESS_ONLY)
        .bad("workerGroups: [{groupName: worker}]")
        .good("workerGroups: [{groupName: workers}]")
        .finds(".workerGroups[0].groupName"),
    since: Behaviour::NetworkPolicies,
}

fn unknown_group(policy: &NetworkPolicy, report: &mut Report) {
    let groups: Seen<&str> = policy.group_names().map(Text::as_str).collect();
    for name in policy.options.worker_groups().iter().map(|group| group.group_name()) {
        if !groups.contains(&name.as_str()) {
            let hint = match groups.sample() {
                [] => "remove this entry".no_fix(),
                known => pick_value(name.as_str(), known.iter().copied()),
            };
            refuse(name, format_args!("no worker group is named {name}"), hint, report);
        }
    }
}

rule! {
    /// An ingress or egress rule is one that the API server refuses in a NetworkPolicy.
    ///
    /// The Pods would then run without the isolation that was asked for.
    Deny "ray/network-policy-rule",
    checks: [NetworkPolicy => rules],
    example: OPTIONS
        .given(INGRESS_ONLY)
        .bad("head: {ingressRules: [{from: [{ipBlock: {cidr: 10.1.2.3}}]}]}")
        .good("head: {ingressRules: [{from: [{ipBlock: {cidr: 10.1.2.3/32}}]}]}")
        .finds(".head.ingressRules[0].from[0].ipBlock.cidr"),
    since: Behaviour::NetworkPolicies,
}

fn rules(policy: &NetworkPolicy, report: &mut Report) {
    if !policy.cluster.is_created {
        return;
    }
    for rules in policy.rule_sets() {
        let ingress = rules.ingress_rules().iter().map(|rule| (rule.from(), rule.ports()));
        for (peers, ports) in ingress.chain(rules.egress_rules().iter().map(|rule| (rule.to(), rule.ports()))) {
            peers.iter().for_each(|entry| peer(entry, report));
            ports.iter().for_each(|entry| port(entry, report));
        }
    }
}

fn peer(peer: NetworkPolicyPeer, report: &mut Report) {
    let selectors = [peer.pod_selector(), peer.namespace_selector()];
    let block = peer.ip_block();
    selectors.into_iter().for_each(|selector| checks::selector(selector, NO_POLICY, report));
    match (selectors.into_iter().any(Field::is_set), block.is_set()) {
        (false, false) => {
            let hint = "add a podSelector, a namespaceSelector or an ipBlock";
            report.problem(peer, format_args!("this peer is empty, so {NO_POLICY}"), hint);
        }
        (true, true) => {
            let message = format_args!("one peer has both an ipBlock and a selector, so {NO_POLICY}");
            report.problem(peer, message, "split it into two peers");
        }
        _ => {}
    }
    let cidr = block.cidr();
    if !block.is_set() {
        return;
    }
    let Some(range) = Cidr::require(cidr, cidr.as_str(), NO_POLICY, report) else { return };
    for field in block.except() {
        if Cidr::require(field, field.as_str(), NO_POLICY, report).is_some_and(|hole| !range.strictly_contains(hole)) {
            let message = format_args!("{field} is not a smaller range inside {cidr}, so {NO_POLICY}");
            report.problem(field, message, "list only ranges inside the cidr");
        }
    }
}

fn port(entry: NetworkPolicyPort, report: &mut Report) {
    checks::one_of_if_set(entry.protocol(), &checks::PROTOCOLS, NO_POLICY, report);
    if !checks::port_reference(entry.port(), NO_POLICY, report) || !entry.end_port().is_set() {
        return;
    }
    match entry.port().number() {
        Some(first) => _ = checks::within(entry.end_port(), first..=65535, NO_POLICY, report),
        None => {
            let message = format_args!("endPort needs a numeric port, so {NO_POLICY}");
            report.problem(entry.end_port(), message, "set port to a number, or remove endPort");
        }
    }
}

rule! {
    /// `networkPolicy` denies egress, and no rule lets a worker group reach DNS.
    ///
    /// KubeRay allows only traffic within the Ray cluster, and workers find the head by its Service's name. Another
    /// NetworkPolicy may allow DNS, so this only warns.
    Warn "ray/network-policy-dns",
    checks: [NetworkPolicy => dns],
    example: OPTIONS
        .bad("mode: DenyAll")
        .good("mode: DenyAll\nworker: {egressRules: [{ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]}]}")
        .finds("spec.networkPolicy"),
    since: Behaviour::NetworkPolicies,
}

fn dns(policy: &NetworkPolicy, report: &mut Report) {
    let options = policy.options;
    if options.mode() == "DenyAllIngress"
        || !policy.cluster.is_created
        || !report.target().is_on(Gate::RayClusterNetworkPolicy)
    {
        return;
    }
    // OpenShift's DNS Pods listen on 5353, and a named port may be any.
    let is_dns = |port: NetworkPolicyPort| {
        let range = port.port().number().map(|first| first..=port.end_port().or(first));
        port.protocol() == "UDP" && range.is_none_or(|range| range.contains(&53) || range.contains(&5353))
    };
    let allows = |rules: NetworkRules| {
        rules.egress_rules().iter().any(|rule| rule.ports().is_empty() || rule.ports().iter().any(is_dns))
    };
    let allowed_by_default = allows(options.worker());
    let mut allowed_by_group = HashMap::new();
    for group in options.worker_groups() {
        allowed_by_group.insert(group.group_name().as_str(), allows(NetworkRules::view(group.node())));
    }
    let is_allowed = |name: &Text| allowed_by_group.get(name.as_str()).copied().unwrap_or(allowed_by_default);
    if let Some(name) = policy.group_names().find(|name| !is_allowed(name)) {
        let message =
            format_args!("no egress rule lets the group {name} reach DNS, so its workers cannot find the head");
        report.problem(
            options,
            message,
            "allow port 53 over UDP and TCP in the group's entry of workerGroups, or else in worker.egressRules",
        );
    }
}
