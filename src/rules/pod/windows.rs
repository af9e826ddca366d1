//! Fields that belong to one operating system.

use super::NO_POD;
use super::subjects::ContainerScope;
use crate::model::document::Value;
use crate::model::kinds::WindowsSecurityContextOptions;
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// The Pod sets a field that its `os` does not have.
    ///
    /// Most of a `securityContext` is for Linux only, and `windowsOptions` are for Windows only.
    Deny "pod/os-field",
    checks: [PodGroup => os_fields],
    example: Example::at(example::POD)
        .bad("{os: {name: windows}, securityContext: {runAsUser: 1000}}")
        .good("{os: {name: linux}, securityContext: {runAsUser: 1000}}").finds(".securityContext.runAsUser"),
}

/// The Linux-only keys of the Pod and of security contexts. A recent key comes with the first minor version of
/// Kubernetes that reads it.
const LINUX_ONLY_IN_POD: [(&str, Option<u16>); 5] = [
    ("hostPID", None),
    ("hostIPC", None),
    ("shareProcessNamespace", None),
    ("hostUsers", Some(33)),
    ("resources", Some(34)),
];
const LINUX_ONLY_IN_CONTEXT: [(&str, Option<u16>); 16] = [
    ("allowPrivilegeEscalation", None),
    ("appArmorProfile", None),
    ("capabilities", None),
    ("fsGroup", None),
    ("fsGroupChangePolicy", None),
    ("privileged", None),
    ("procMount", None),
    ("readOnlyRootFilesystem", None),
    ("runAsGroup", None),
    ("runAsUser", None),
    ("seLinuxChangePolicy", Some(33)),
    ("seLinuxOptions", None),
    ("seccompProfile", None),
    ("supplementalGroups", None),
    ("supplementalGroupsPolicy", Some(33)),
    ("sysctls", None),
];

fn os_fields(pod: &PodGroup, report: &mut Report) {
    let os = pod.spec.os().name().as_str();
    let in_context: &[_] = match os {
        "linux" => &[("windowsOptions", None)],
        "windows" => {
            foreign_fields(pod.spec.node(), &LINUX_ONLY_IN_POD, os, report);
            &LINUX_ONLY_IN_CONTEXT
        }
        _ => return,
    };
    foreign_fields(pod.spec.security_context().node(), in_context, os, report);
    pod.written_containers()
        .for_each(|container| foreign_fields(container.security_context().node(), in_context, os, report));
}

fn foreign_fields(object: Node, keys: &[(&'static str, Option<u16>)], os: &str, report: &mut Report) {
    for (key, since) in keys {
        let field = Opaque::view(object.child(key));
        let refuse = |field: Opaque, report: &mut Report| {
            report.problem(
                field,
                format_args!("a {os} Pod cannot have {key}, so {NO_POD}"),
                "remove it, or change os.name",
            );
        };
        match (field.node().value(), since) {
            (Value::Null | Value::List { len: 0 }, _) => {}
            (Value::Bool(false), _) if matches!(*key, "hostPID" | "hostIPC") => {}
            (_, Some(minor)) => from_kubernetes(*minor, field, report, refuse),
            (_, None) => refuse(field, report),
        }
    }
}

rule! {
    /// `windowsOptions` are invalid.
    ///
    /// If one container is a host process then all must be, and the Pod needs `hostNetwork`.
    Deny "pod/windows-options",
    checks: [
        PodGroup => |pod, report| options(pod.spec.security_context().windows_options(), report),
        ContainerScope => |scope, report| options(scope.container.security_context().windows_options(), report),
        PodGroup => host_processes,
    ],
    example: Example::at(example::POD)
        .bad("securityContext: {windowsOptions: {hostProcess: true}}")
        .good("{hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}}")
        .finds(".securityContext.windowsOptions.hostProcess"),
}

fn options(options: WindowsSecurityContextOptions, report: &mut Report) {
    if !options.is_set() {
        return;
    }
    if let Some(name) = options.gmsa_credential_spec_name().if_set() {
        named(name, "the credential spec's name", Format::Subdomain, NO_POD, report);
    }
    if let Some(spec) = options.gmsa_credential_spec().if_set()
        && required(spec, "leave it out", NO_POD, report)
        && spec.as_str().len() > 64 * 1024
    {
        report.problem(spec, format_args!("the credential spec is over 64 KiB, so {NO_POD}"), "shorten it");
    }
    if let Some(user) = options.run_as_user_name().if_set().filter(|user| !is_user_name(user.as_str())) {
        let hint = "write USER or DOMAIN\\USER";
        report.problem(user, format_args!("{user} is not a valid Windows user name, so {NO_POD}"), hint);
    }
}

fn is_user_name(name: &str) -> bool {
    let (domain, user) = name.split_once('\\').map_or((None, name), |(domain, user)| (Some(domain), user));
    let is_domain = |domain: &str| {
        let is_netbios = (1..=15).contains(&domain.chars().count())
            && !domain.starts_with('.')
            && !domain.contains(['/', ':', '*', '?', '"', '<', '>', '|']);
        is_netbios || Format::Subdomain.accepts(&domain.to_ascii_lowercase())
    };
    !name.contains(|character: char| character.is_ascii_control())
        && domain.is_none_or(is_domain)
        && user.len() <= 104
        && !user.trim_matches(['.', ' ']).is_empty()
        && !user.contains(|character| r#""/\:;|=,+*?<>@[]"#.contains(character))
}

fn host_processes(pod: &PodGroup, report: &mut Report) {
    let inherited = pod.spec.security_context().windows_options().host_process();
    let own = pod.written_containers().map(|container| container.security_context().windows_options().host_process());
    let mut effective = own.map(|own| own.if_set().unwrap_or(inherited));
    let first = effective.clone().find(|flag| flag.is_true());
    if first.is_none() && !inherited.is_true() {
        return;
    }
    let field = first.unwrap_or(inherited);
    if inherited.is_false() || !effective.all(Flag::is_true) {
        let message = format_args!("the Pod and its containers disagree on hostProcess, so {NO_POD}");
        report.problem(field, message, "set it in the Pod's securityContext, and remove it from the containers");
    } else if !pod.spec.host_network().is_true() {
        report.problem(field, format_args!("a host process needs hostNetwork, so {NO_POD}"), "set hostNetwork: true");
    }
}
