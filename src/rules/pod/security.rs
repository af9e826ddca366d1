//! Security contexts, and the namespaces that a Pod shares with its node.

use std::ops::RangeInclusive;

use super::NO_POD;
use super::subjects::ContainerScope;
use crate::model::kinds::{AppArmorProfile, PodSecurityContext, SeccompProfile, Sysctl};
use crate::rules::checks::*;
use crate::rules::prelude::*;

const IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;

rule! {
    /// A user or group id is not between 0 and 2147483647.
    Deny "pod/security-id",
    checks: [PodGroup => pod_ids, ContainerScope => container_ids],
    example: Example::at(example::POD).bad("securityContext: {runAsUser: -1}").good("securityContext: {runAsUser: 1000}")
        .finds(".securityContext.runAsUser"),
}

fn pod_ids(pod: &PodGroup, report: &mut Report) {
    let Some(context) = pod.spec.security_context().if_set() else { return };
    for id in [context.run_as_user(), context.run_as_group(), context.fs_group()]
        .into_iter()
        .chain(context.supplemental_groups())
    {
        within(id, IDS, NO_POD, report);
    }
}

fn container_ids(scope: &ContainerScope, report: &mut Report) {
    let context = scope.container.security_context();
    within(context.run_as_user(), IDS, NO_POD, report);
    within(context.run_as_group(), IDS, NO_POD, report);
}

rule! {
    /// A container forbids privilege escalation, and is privileged or adds `CAP_SYS_ADMIN`.
    Deny "pod/security-escalation",
    checks: [ContainerScope => escalation],
    example: Example::at(example::CONTAINER)
        .bad("securityContext: {privileged: true, allowPrivilegeEscalation: false}")
        .good("securityContext: {capabilities: {add: [IPC_LOCK]}, allowPrivilegeEscalation: false}")
        .finds(".securityContext.allowPrivilegeEscalation"),
}

fn escalation(scope: &ContainerScope, report: &mut Report) {
    let context = scope.container.security_context();
    let field = context.allow_privilege_escalation();
    if !field.is_false() {
        return;
    }
    let is_admin = context.capabilities().add().iter().any(|capability| capability == "CAP_SYS_ADMIN");
    let cause = if context.privileged().is_true() {
        "privileged: true"
    } else if is_admin {
        "the capability CAP_SYS_ADMIN"
    } else {
        return;
    };
    let message = format_args!("allowPrivilegeEscalation: false contradicts {cause}, so {NO_POD}");
    report.problem(field, message, "remove one of the two");
}

rule! {
    /// A seccomp or AppArmor profile has an invalid type, or its `localhostProfile` does not fit the type.
    Deny "pod/security-profile",
    checks: [
        PodGroup => |pod, report| {
            let context = pod.spec.security_context();
            profiles(context.seccomp_profile(), context.app_armor_profile(), report);
        },
        ContainerScope => |scope, report| {
            let context = scope.container.security_context();
            profiles(context.seccomp_profile(), context.app_armor_profile(), report);
        },
    ],
    example: Example::at(example::POD)
        .bad("securityContext: {seccompProfile: {type: runtime/default}}")
        .good("securityContext: {seccompProfile: {type: RuntimeDefault}}")
        .finds(".securityContext.seccompProfile.type"),
}

fn profiles(seccomp: SeccompProfile, app_armor: AppArmorProfile, report: &mut Report) {
    if seccomp.is_set() && has_local_profile(seccomp.type_(), seccomp.localhost_profile(), report) {
        relative_path(seccomp.localhost_profile(), NO_POD, report);
    }
    let name = app_armor.localhost_profile();
    if app_armor.is_set()
        && has_local_profile(app_armor.type_(), name, report)
        && required(name, "name a profile that is loaded on the nodes", NO_POD, report)
        && (name.as_str().trim() != name.as_str() || name.as_str().len() > 4095)
    {
        let message = format_args!("the profile name {name} has white space around it or is too long, so {NO_POD}");
        report.problem(name, message, "write just the name");
    }
}

/// Checks the type. Returns whether it is Localhost with a name, which the caller must check.
fn has_local_profile(kind: Text, name: Text, report: &mut Report) -> bool {
    if !required_one_of(kind, &["RuntimeDefault", "Unconfined", "Localhost"], NO_POD, report) {
        return false;
    }
    match (kind == "Localhost", name.is_set()) {
        (true, false) => drop(required(name, "name the profile on the node, or use RuntimeDefault", NO_POD, report)),
        (false, true) => {
            let message = format_args!("localhostProfile needs type: Localhost, so {NO_POD}");
            report.problem(name, message, "remove it, or set type: Localhost");
        }
        (is_local, _) => return is_local,
    }
    false
}

rule! {
    /// A policy of the Pod's `securityContext` has an invalid value, or both `hostPID` and `shareProcessNamespace` are set.
    Deny "pod/security-pod",
    checks: [PodGroup => pod_context],
    example: Example::at(example::POD)
        .bad("securityContext: {fsGroupChangePolicy: Never}")
        .good("securityContext: {fsGroupChangePolicy: OnRootMismatch}").finds(".securityContext.fsGroupChangePolicy"),
}

fn pod_context(pod: &PodGroup, report: &mut Report) {
    let shared = pod.spec.share_process_namespace();
    if shared.is_true() && pod.spec.host_pid().is_true() {
        several(shared, ["shareProcessNamespace", "hostPID"].into_iter(), NO_POD, report);
    }
    if let Some(context) = pod.spec.security_context().if_set() {
        policies(context, report);
    }
}

fn policies(context: PodSecurityContext, report: &mut Report) {
    one_of_if_set(context.fs_group_change_policy(), &["Always", "OnRootMismatch"], NO_POD, report);
    from_kubernetes(33, context.supplemental_groups_policy(), report, |policy, report| {
        required_one_of(policy, &["Merge", "Strict"], NO_POD, report);
    });
    from_kubernetes(33, context.se_linux_change_policy(), report, |policy, report| {
        required_one_of(policy, &["Recursive", "MountOption"], NO_POD, report);
        if policy == "MountOption" && report.target().kubernetes().is_none_or(|version| version.minor <= 35) {
            let message = format_args!("MountOption needs the feature gate SELinuxMount, and without it {NO_POD}");
            report.warning(policy, message, "leave the policy out, or use Recursive");
        }
    });
}

rule! {
    /// A sysctl has an invalid or repeated name, or would change a namespace that the Pod shares with its node.
    Deny "pod/sysctl",
    checks: [PodGroup => sysctls],
    example: Example::at(example::POD)
        .bad("{hostNetwork: true, securityContext: {sysctls: [{name: net.core.somaxconn, value: '4096'}]}}")
        .good("securityContext: {sysctls: [{name: net.core.somaxconn, value: '4096'}]}")
        .finds(".securityContext.sysctls[0].name"),
}

fn sysctls(pod: &PodGroup, report: &mut Report) {
    let mut seen = Seen::default();
    for name in pod.spec.security_context().sysctls().iter().map(Sysctl::name) {
        let hint = "write a name such as net.core.somaxconn";
        if !required(name, hint, NO_POD, report) {
            continue;
        }
        if name.as_str().len() > 253 || !name.as_str().split(['.', '/']).all(is_sysctl_segment) {
            report.problem(name, format_args!("{name} is not a valid sysctl name, so {NO_POD}"), hint);
        } else if !seen.insert(name.as_str()) {
            report.problem(name, format_args!("the sysctl {name} is set twice, so {NO_POD}"), "keep only one");
        } else if let Some(shared) = host_switch(pod, name.as_str()).filter(|switch| switch.is_true()) {
            let message = format_args!("with {}, {name} would change the node itself, so {NO_POD}", key_of(shared));
            report.problem(name, message, "remove the sysctl, and have it set on the nodes");
        }
    }
}

fn is_sysctl_segment(segment: &str) -> bool {
    let is_edge = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit();
    segment.starts_with(is_edge)
        && segment.ends_with(is_edge)
        && segment.chars().all(|character| is_edge(character) || matches!(character, '-' | '_'))
}

/// The field that makes the Pod share this sysctl's namespace with the node.
fn host_switch<'a>(pod: &PodGroup<'a>, name: &str) -> Option<Flag<'a>> {
    let separator = name.chars().find(|character| matches!(character, '.' | '/'))?;
    match name.split_once(separator)? {
        ("net", _) => Some(pod.spec.host_network()),
        ("fs", rest) if rest.split_once(separator).is_some_and(|(area, _)| area == "mqueue") => {
            Some(pod.spec.host_ipc())
        }
        ("kernel", "sem" | "shm" | "shmall" | "shmmax" | "shmmni" | "shm_rmid_forced") => Some(pod.spec.host_ipc()),
        ("kernel", "msg" | "msgmax" | "msgmnb" | "msgmni") => Some(pod.spec.host_ipc()),
        _ => None,
    }
}

rule! {
    /// A Pod with `hostUsers: false` shares a namespace with its node, or `procMount: Unmasked` lacks `hostUsers: false`.
    ///
    /// With `hostUsers: false` a Pod cannot have `hostNetwork`, `hostPID`, `hostIPC` or block devices. Kubernetes reads `hostUsers` and
    /// `procMount` from 1.33 on.
    Deny "pod/user-namespace",
    checks: [PodGroup => user_namespace, ContainerScope => proc_mount],
    example: Example::at(example::POD).bad("{hostUsers: false, hostIPC: true}").good("hostUsers: false")
        .finds(".hostIPC"),
}

fn user_namespace(pod: &PodGroup, report: &mut Report) {
    let spec = pod.spec;
    if !spec.host_users().is_false() {
        return;
    }
    let clash = |field: Node, certain, report: &mut Report| {
        let message = format_args!("{} is not allowed with hostUsers: false, so {NO_POD}", field.key());
        report.problem_if(certain, Opaque::view(field), message, "remove one of the two");
    };
    for shared in [spec.host_network(), spec.host_pid(), spec.host_ipc()].into_iter().filter(|it| it.is_true()) {
        // From 1.35 on, a feature gate allows the node's network.
        let may_be_allowed =
            key_of(shared) == "hostNetwork" && report.target().kubernetes().is_none_or(|it| it.minor >= 35);
        from_kubernetes(33, shared, report, |shared, report| clash(shared.node(), !may_be_allowed, report));
    }
    for devices in
        pod.written_containers().map(|container| container.volume_devices()).filter(|devices| !devices.is_empty())
    {
        if report.target().kubernetes().is_none_or(|version| version.minor >= 34) {
            clash(devices.node(), report.target().kubernetes().is_some(), report);
        }
    }
}

fn proc_mount(scope: &ContainerScope, report: &mut Report) {
    from_kubernetes(33, scope.container.security_context().proc_mount(), report, |mount, report| {
        required_one_of(mount, &["Default", "Unmasked"], NO_POD, report);
        if mount == "Unmasked" && !scope.pod.spec.host_users().is_false() {
            let message = format_args!("procMount: Unmasked needs hostUsers: false, so {NO_POD}");
            report.problem(mount, message, "set hostUsers: false on the Pod, or remove procMount");
        }
    });
}
