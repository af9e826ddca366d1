//! A Pod's host name, and how it resolves those of others.

use std::net::IpAddr;

use super::{NO_POD, repairable};
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// `dnsPolicy` has a value that does not exist, or is `None` with no name server.
    ///
    /// In a Ray cluster a missing name server is only a warning, since a Pod webhook may add the servers.
    Deny "pod/dns-policy",
    checks: [PodGroup => policy],
    example: Example::at(example::POD)
        .bad("dnsPolicy: ClusterFirstWithHostNetwork")
        .good("dnsPolicy: ClusterFirstWithHostNet").finds(".dnsPolicy"),
}

fn policy(pod: &PodGroup, report: &mut Report) {
    let policy = pod.spec.dns_policy();
    one_of(policy, &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"], NO_POD, report);
    if policy == "None" && pod.spec.dns_config().nameservers().is_empty() {
        let problem = "dnsPolicy is None and dnsConfig has no nameservers";
        let hint = "add a server to dnsConfig.nameservers, or remove dnsPolicy";
        repairable(pod.is_made_by_job(), policy, problem, "a Pod webhook adds one", hint, report);
    }
}

rule! {
    /// `dnsConfig` has an invalid name server, search domain or option, or too many.
    ///
    /// There can be 3 name servers, and 32 search domains of 2048 characters in all.
    Deny "pod/dns-config",
    checks: [PodGroup => config],
    example: Example::at(example::POD)
        .bad("dnsConfig: {nameservers: [dns.example.com]}")
        .good("dnsConfig: {nameservers: [192.0.2.53]}").finds(".dnsConfig.nameservers[0]"),
}

fn config(pod: &PodGroup, report: &mut Report) {
    let Some(config) = pod.spec.dns_config().if_set() else { return };
    at_most(config.nameservers(), 3, NO_POD, report);
    config.nameservers().iter().for_each(|server| address(server, report));
    let searches = config.searches();
    let length = searches.iter().map(|domain| domain.as_str().len() + 1).sum::<usize>().saturating_sub(1);
    if at_most(searches, 32, NO_POD, report) && length > 2048 {
        let message = format_args!("the search domains take {length} characters and the limit is 2048, so {NO_POD}");
        report.problem(searches, message, "remove some");
    }
    searches.iter().for_each(|domain| search_domain(domain, report));
    for option in config.options() {
        required(option.name(), "name the option, such as ndots", NO_POD, report);
    }
}

fn search_domain(field: Text, report: &mut Report) {
    let domain = field.as_str().strip_suffix('.').unwrap_or(field.as_str());
    if Format::Subdomain.accepts(domain) {
        return;
    }
    // Newer versions take an underscore at the start of a part, and wherever a hyphen may be.
    let part_passes = |part: &str| Format::Subdomain.accepts(&part.strip_prefix('_').unwrap_or(part).replace('_', "-"));
    if field == "." || (domain.len() <= 253 && domain.split('.').all(part_passes)) {
        let message = format_args!("the search domain {field} needs Kubernetes 1.33, so on older versions {NO_POD}");
        report.problem_on_kubernetes(..=32, field, message, "remove it");
    } else {
        report.require_format(field, "the search domain", domain, Format::Subdomain, NO_POD);
    }
}

fn address(field: Text, report: &mut Report) {
    let text = field.as_str();
    let hint = "write an address such as 192.0.2.1 or 2001:db8::1";
    let meant = match text.parse::<IpAddr>() {
        Ok(address) if address == address.to_canonical() => return,
        Ok(mapped) => mapped.to_canonical(),
        Err(_) => match without_leading_zeros(text).parse::<IpAddr>() {
            Ok(address) => address.to_canonical(),
            Err(_) => return report.problem(field, format_args!("{field} is not an IP address, so {NO_POD}"), hint),
        },
    };
    let message = format_args!(
        "{field} has leading zeros or is an IPv4 address in IPv6 form, so from Kubernetes 1.36 on {NO_POD}"
    );
    report.problem_on_kubernetes(
        36..,
        field,
        message,
        format!("write {meant}").unsafe_fix(Edit::set(meant.to_string())),
    );
}

fn without_leading_zeros(address: &str) -> String {
    let trim = |mut part: &'_ str| -> String {
        while part.starts_with('0') && part[1..].starts_with(|next: char| next.is_ascii_hexdigit()) {
            part = &part[1..];
        }
        part.to_owned()
    };
    address.split_inclusive(['.', ':']).map(trim).collect()
}

rule! {
    /// An entry of `hostAliases` has an invalid address or host name.
    Deny "pod/host-alias",
    checks: [PodGroup => host_aliases],
    example: Example::at(example::POD)
        .bad("hostAliases: [{ip: '192.0.2.7:443', hostnames: [registry.internal]}]")
        .good("hostAliases: [{ip: 192.0.2.7, hostnames: [registry.internal]}]").finds(".hostAliases[0].ip"),
}

fn host_aliases(pod: &PodGroup, report: &mut Report) {
    for alias in pod.spec.host_aliases() {
        address(alias.ip(), report);
        for name in alias.hostnames() {
            named(name, "the host name", Format::Subdomain, NO_POD, report);
        }
    }
}

rule! {
    /// The Pod's `hostname`, `subdomain` or `hostnameOverride` is invalid.
    ///
    /// The first two are single parts of a DNS name, so they have no dots.
    Deny "pod/hostname",
    checks: [PodGroup => host_names],
    example: Example::at(example::POD).bad("hostname: trainer.ml").good("hostname: trainer").finds(".hostname"),
}

fn host_names(pod: &PodGroup, report: &mut Report) {
    let spec = pod.spec;
    named_if_given(spec.hostname(), "the host name", Format::Label, NO_POD, report);
    named_if_given(spec.subdomain(), "the subdomain", Format::Label, NO_POD, report);
    from_kubernetes(35, spec.hostname_override(), report, |name, report| {
        if named(name, "the host name", Format::Subdomain, NO_POD, report) && name.as_str().len() > 64 {
            report.problem(name, format_args!("the host name is over 64 characters long, so {NO_POD}"), "shorten it");
        }
        for other in [spec.host_network(), spec.set_hostname_as_fqdn()].into_iter().filter(|other| other.is_true()) {
            several(name, ["hostnameOverride", key_of(other)].into_iter(), NO_POD, report);
        }
    });
}
