//! What the API server demands of a Service. The head Service and the Serve one share it.
//!
//! Findings belong to the caller's rule.

use std::net::IpAddr;

use super::address::{Cidr, require_ip};
use crate::model::kinds::{Service, ServicePort, ServiceSpec};
use crate::model::values::format::Flaw;
use crate::rules::checks::{self, PORTS, PROTOCOLS};
use crate::rules::prelude::*;

const TYPES: [&str; 4] = ["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"];

/// A Service that KubeRay completes and creates.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    /// The Service as the user wrote it, which may be unset.
    pub custom: Service<'a>,
    /// The Service's own `spec.type` or, if that is not set, the head's `serviceType`.
    pub type_: Text<'a>,
    pub outcome: &'static str,
}

impl<'a> Draft<'a> {
    pub fn new(custom: Service<'a>, fallback_type: Text<'a>, outcome: &'static str) -> Self {
        let own_type = custom.spec().type_();
        Self { custom, type_: if own_type.is_empty() { fallback_type } else { own_type }, outcome }
    }

    pub fn type_name(&self) -> &'a str {
        self.type_.non_empty().unwrap_or("ClusterIP")
    }

    /// Whether it is headless or an ExternalName. It then only puts a name in DNS, and its ports limit nothing.
    pub fn is_only_a_name(&self) -> bool {
        self.custom.spec().cluster_ip() == "None" || self.type_name() == "ExternalName"
    }

    /// Checks all but the ports.
    pub fn check(&self, report: &mut Report) {
        if let Some(metadata) = self.custom.metadata().if_set() {
            self.name(metadata.name(), report);
            checks::labels(metadata.labels(), self.outcome, report);
            checks::annotations(metadata.annotations(), self.outcome, report);
            checks::built_in_finalizers(metadata.finalizers(), self.outcome, report);
        }
        let spec = self.custom.spec();
        if !checks::one_of(self.type_, &TYPES, self.outcome, report) {
            return;
        }
        if self.type_name() == "ExternalName" {
            self.external_name(spec.external_name(), report);
        }
        if spec.is_set() {
            self.addresses(spec, report);
            self.traffic(spec, report);
            self.load_balancer(spec, report);
        }
    }

    fn name(&self, field: Text, report: &mut Report) {
        if checks::named_if_given(field, "the Service name", Format::Label, self.outcome, report)
            && let Err(flaw @ Flaw::Start(_)) = Format::LetterLabel.check(field.as_str())
        {
            let message = format_args!("the Service name {field} {flaw}, so before Kubernetes 1.36 {}", self.outcome);
            report.problem_on_kubernetes(..36, field, message, "start it with a letter");
        }
    }

    fn external_name(&self, field: Text, report: &mut Report) {
        match field.as_str().strip_suffix('.').unwrap_or(field.as_str()) {
            "" => {
                let message = format_args!("the type ExternalName needs an externalName, so {}", self.outcome);
                report.problem(self.type_, message, "use ClusterIP, NodePort or LoadBalancer to reach the Pods");
            }
            name => {
                report.require_format(field, "the external name", name, Format::Subdomain, self.outcome);
            }
        }
    }

    /// Reports `field`, which is in use, unless the Service has one of `types`.
    fn only_for<'d>(&self, types: &[&str], field: impl Field<'d>, report: &mut Report) -> bool {
        let key = checks::key_of(field);
        let actual = self.type_name();
        if !types.contains(&actual) {
            let message = format_args!("a Service of type {actual} cannot have {key}, so {}", self.outcome);
            report.problem(field, message, format_args!("remove it, or set the type to {}", alternatives(types)));
        }
        types.contains(&actual)
    }

    fn addresses(&self, spec: ServiceSpec, report: &mut Report) {
        const WITH_ADDRESS: [&str; 3] = ["ClusterIP", "NodePort", "LoadBalancer"];
        let outcome = self.outcome;
        let primary = spec.cluster_ip();
        let all = spec.cluster_ips();
        if primary == "None" && self.type_name() != "ClusterIP" {
            let message = format_args!("a Service of type {} cannot be headless, so {outcome}", self.type_name());
            report.problem(primary, message, "remove clusterIP, or set the type to ClusterIP");
        } else if !matches!(primary.as_str(), "" | "None") && self.only_for(&WITH_ADDRESS, primary, report) {
            require_ip(primary, outcome, report);
        }
        if all.first().is_some_and(|first| primary.is_empty() || first != primary.as_str()) {
            let message = format_args!("clusterIPs does not start with clusterIP, so {outcome}");
            report.problem(all, message, "set clusterIP to the first entry of clusterIPs");
        } else if checks::at_most(all, if primary == "None" { 1 } else { 2 }, outcome, report) {
            for second in all.iter().skip(1) {
                require_ip(second, outcome, report);
            }
        }
        for field in spec.external_ips() {
            if require_ip(field, outcome, report).is_some_and(is_unroutable) {
                let message = format_args!("{field} cannot be reached from another machine, so {outcome}");
                report.problem(field, message, "use an address that is routed to a node");
            }
        }
        let policy = spec.ip_family_policy();
        let families = spec.ip_families();
        if policy.is_set() && self.only_for(&WITH_ADDRESS, policy, report) {
            checks::required_one_of(policy, &["SingleStack", "PreferDualStack", "RequireDualStack"], outcome, report);
        }
        if !families.is_empty() && self.only_for(&WITH_ADDRESS, families, report) {
            let mut seen = Seen::default();
            for family in families {
                if checks::required_one_of(family, &["IPv4", "IPv6"], outcome, report) && !seen.insert(family.as_str())
                {
                    report.problem(family, format_args!("{family} is listed twice, so {outcome}"), "remove one");
                }
            }
        }
    }

    fn traffic(&self, spec: ServiceSpec, report: &mut Report) {
        const SCOPES: [&str; 2] = ["Cluster", "Local"];
        let outcome = self.outcome;
        let external = spec.external_traffic_policy();
        let has_external_ips = self.type_name() == "ClusterIP" && !spec.external_ips().is_empty();
        if !external.is_empty() && (has_external_ips || self.only_for(&["NodePort", "LoadBalancer"], external, report))
        {
            checks::one_of(external, &SCOPES, outcome, report);
        }
        checks::one_of_if_set(spec.internal_traffic_policy(), &SCOPES, outcome, report);
        checks::one_of(spec.session_affinity(), &["None", "ClientIP"], outcome, report);
        if spec.session_affinity() == "ClientIP" {
            checks::within(spec.session_affinity_config().client_ip().timeout_seconds(), 1..=86400, outcome, report);
        }
        checks::from_kubernetes(31, spec.traffic_distribution(), report, |field, report| {
            checks::required_one_of(field, &["PreferClose", "PreferSameZone", "PreferSameNode"], outcome, report);
        });
    }

    fn load_balancer(&self, spec: ServiceSpec, report: &mut Report) {
        const BALANCED: [&str; 1] = ["LoadBalancer"];
        let outcome = self.outcome;
        let ranges = spec.load_balancer_source_ranges();
        let class = spec.load_balancer_class();
        if !ranges.is_empty() && self.only_for(&BALANCED, ranges, report) {
            for range in ranges {
                Cidr::require(range, range.as_str().trim(), outcome, report);
            }
        }
        if class.is_set() && self.only_for(&BALANCED, class, report) {
            checks::named(class, "the load balancer class", Format::QualifiedName, outcome, report);
        }
        if let Some(allocation) = spec.allocate_load_balancer_node_ports().if_set() {
            self.only_for(&BALANCED, allocation, report);
        }
        let health_port = spec.health_check_node_port();
        if health_port.or(0) != 0 && self.only_for(&BALANCED, health_port, report) {
            if spec.external_traffic_policy() == "Local" {
                self.node_port(health_port, report);
            } else {
                let message = format_args!("healthCheckNodePort needs externalTrafficPolicy: Local, so {outcome}");
                report.problem(health_port, message, "remove it, or set externalTrafficPolicy to Local");
            }
        }
    }

    /// Checks a port of the user's own, except for its name and for clashes.
    pub fn check_port(&self, port: ServicePort, report: &mut Report) {
        let outcome = self.outcome;
        checks::required_within(port.port(), PORTS, outcome, report);
        checks::one_of(port.protocol(), &PROTOCOLS, outcome, report);
        if port.target_port().number() != Some(0) && port.target_port().text() != Some("") {
            checks::port_reference(port.target_port(), outcome, report);
        }
        if port.app_protocol().is_set() {
            checks::named(port.app_protocol(), "the application protocol", Format::QualifiedName, outcome, report);
        }
        // An ExternalName Service ignores a node port.
        if port.node_port().or(0) != 0
            && self.type_name() != "ExternalName"
            && TYPES.contains(&self.type_name())
            && self.only_for(&["NodePort", "LoadBalancer"], port.node_port(), report)
        {
            self.node_port(port.node_port(), report);
        }
    }

    fn node_port(&self, field: Int, report: &mut Report) {
        if checks::within(field, PORTS, self.outcome, report) && !(30000..=32767).contains(&field.or(0)) {
            let message = format_args!(
                "the port is outside the default node port range, so unless this cluster widens it, {}",
                self.outcome
            );
            report.warning(field, message, "use a number from 30000 to 32767");
        }
    }
}

fn is_unroutable(address: IpAddr) -> bool {
    let is_link_local = match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local() || matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02,
    };
    is_link_local || address.is_loopback() || address.is_unspecified()
}
