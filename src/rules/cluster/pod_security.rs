//! The Pod Security Standards, as a namespace's `enforce` label applies them.

use std::fmt::Display;

use super::SizedPod;
use crate::facts::{CLUSTER_WIDE, SecurityLevel};
use crate::model::kinds::{Container, LifecycleHandler, SecurityContext};
use crate::rules::pod::APP_ARMOR_ANNOTATION;
use crate::rules::prelude::*;
use crate::workload::SizedContainer;
use crate::workload::ray::{AUTOSCALER, COLLECTOR, SUBMITTER};

/// The minor version of Kubernetes to go by when neither the namespace nor the target names one.
const ASSUMED_MINOR: u16 = 34;

const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];
const RESTRICTED_VOLUMES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// The sysctls that the standards allow, each with the first minor version of Kubernetes that allows it.
const SAFE_SYSCTLS: &[(&str, u16)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
];
const SE_LINUX_TYPES: &[(&str, u16)] =
    &[("", 0), ("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];

rule! {
    /// The namespace enforces a Pod Security level that the Pod does not meet.
    ///
    /// The API server refuses such Pods, and gives no warning for the templates inside a custom resource. The level
    /// and its version come from the namespace's labels. Defaults and exemptions in the API server's own configuration
    /// cannot be seen.
    Warn "cluster/pod-security",
    checks: [SizedPod => pod_security],
    example: Example::at(example::CONTAINER)
        .facts("namespaces: {ml: {pod-security.kubernetes.io/enforce: baseline}}")
        .bad("securityContext: {capabilities: {add: [IPC_LOCK]}}")
        .good("securityContext: {capabilities: {drop: [ALL]}}").finds(".securityContext.capabilities.add[0]"),
}

fn pod_security(pod: &SizedPod, report: &mut Report) {
    let namespace = pod.workload.namespace.and_then(|name| report.facts().namespaces.get(CLUSTER_WIDE, name));
    let Some(namespace) = namespace.filter(|namespace| namespace.level != SecurityLevel::Privileged) else { return };
    let pinned = namespace.version.as_deref().and_then(|version| version.parse::<Version>().ok());
    let minor =
        pinned.into_iter().chain(report.target().kubernetes()).min().map_or(ASSUMED_MINOR, |version| version.minor);
    let mut standard = Standard { pod, is_restricted: namespace.level == SecurityLevel::Restricted, minor, report };
    standard.check_pod();
    // KubeRay's other containers copy the settings of the Ray container.
    for sized in pod
        .containers
        .iter()
        .filter(|sized| !sized.container.is_added || [AUTOSCALER, COLLECTOR, SUBMITTER].contains(&sized.container.name))
    {
        if let Some(container) = sized.container.written {
            standard.check_container(container);
        }
        if standard.is_restricted {
            standard.check_hardening(sized);
        }
    }
}

/// Checks one Pod against one level and version of the Pod Security Standards.
struct Standard<'s, 'a, 'r> {
    pod: &'s SizedPod<'a>,
    is_restricted: bool,
    minor: u16,
    report: &'s mut Report<'r>,
}

impl<'a> Standard<'_, 'a, '_> {
    fn forbid(&mut self, field: impl Field<'a>, what: impl Display, hint: impl Display) {
        let level = if self.is_restricted { "restricted" } else { "baseline" };
        let message =
            format_args!("the namespace's Pod Security level, {level}, forbids {what}, so no Pod can be created");
        self.report.problem(field, message, hint);
    }

    /// Reports a forbidden setting that has no allowed alternative.
    fn forbid_outright(&mut self, field: impl Field<'a>, what: impl Display) {
        self.forbid(field, what, "remove it, or use a namespace with a less strict level");
    }

    fn lists(&self, allowed: &[(&str, u16)], value: Text) -> bool {
        allowed.iter().any(|(name, since)| value == *name && self.minor >= *since)
    }

    /// Whether a Linux-only requirement of the restricted level applies, given the minor version that added it.
    fn demands_of_linux(&self, since: u16) -> bool {
        self.is_restricted && self.minor >= since && !(self.minor >= 25 && self.pod.spec.os().name() == "windows")
    }

    /// Whether the Pod has its own user namespace and the standard allows for that. Root in a user namespace is not
    /// root on the node.
    fn trusts_user_namespace(&self) -> bool {
        self.minor >= 35 && self.pod.spec.host_users().is_false()
    }

    fn check_pod(&mut self) {
        let spec = self.pod.spec;
        for shared in [spec.host_network(), spec.host_pid(), spec.host_ipc()].into_iter().filter(|flag| flag.is_true())
        {
            self.forbid_outright(shared, shared.node().key());
        }
        for source in spec.volumes().iter().flat_map(|volume| volume.node().children()) {
            let (kind, source) = (source.key(), Opaque::view(source));
            let is_source = kind != "name" && source.is_set() && kinds::Volume::SCHEMA.property(kind).is_some();
            if is_source && (kind == "hostPath" || (self.is_restricted && !RESTRICTED_VOLUMES.contains(&kind))) {
                self.forbid(source, format_args!("{kind} volumes"), "use a PersistentVolumeClaim or an emptyDir");
            }
        }
        for name in spec.security_context().sysctls().iter().map(|sysctl| sysctl.name()) {
            if !self.lists(SAFE_SYSCTLS, name) {
                self.forbid_outright(name, format_args!("the sysctl {name}"));
            }
        }
        for (key, profile) in self.pod.group.template.metadata().annotations().iter() {
            let is_confined = |name: &str| matches!(name, "" | "runtime/default") || name.starts_with("localhost/");
            if key.starts_with(APP_ARMOR_ANNOTATION) && !is_confined(profile.as_str()) {
                self.forbid(profile, "running without AppArmor", "use runtime/default");
            }
        }
        self.check_context(SecurityContext::view(spec.security_context().node()));
    }

    /// The settings that a Pod and a container both have.
    fn check_context(&mut self, context: SecurityContext<'a>) {
        let host_process = context.windows_options().host_process();
        if host_process.is_true() {
            self.forbid_outright(host_process, "host processes");
        }
        for (profile, what) in
            [(context.app_armor_profile().type_(), "AppArmor"), (context.seccomp_profile().type_(), "seccomp")]
        {
            if profile == "Unconfined" && (what == "AppArmor" || self.minor >= 19) {
                self.forbid(profile, format_args!("running without {what}"), "use RuntimeDefault");
            }
        }
        let se_linux = context.se_linux_options();
        if !self.lists(SE_LINUX_TYPES, se_linux.type_()) {
            self.forbid(se_linux.type_(), format_args!("the SELinux type {}", se_linux.type_()), "use container_t");
        }
        for field in [se_linux.user(), se_linux.role()].into_iter().filter(|field| !field.is_empty()) {
            self.forbid_outright(field, format_args!("setting an SELinux {}", field.node().key()));
        }
        if self.is_restricted && !self.trusts_user_namespace() {
            if context.run_as_non_root().is_false() {
                self.forbid(context.run_as_non_root(), "running as root", "set it to true");
            }
            if self.minor >= 23 && context.run_as_user().get() == Some(0) {
                self.forbid(context.run_as_user(), "running as root", "use another user, such as 1000");
            }
        }
    }

    fn check_container(&mut self, container: Container<'a>) {
        let context = container.security_context();
        self.check_context(context);
        if context.privileged().is_true() {
            self.forbid_outright(context.privileged(), "privileged containers");
        }
        if context.proc_mount() == "Unmasked" && (self.is_restricted || !self.trusts_user_namespace()) {
            self.forbid(context.proc_mount(), "an unmasked /proc", "use Default");
        }
        let allowed = if self.demands_of_linux(22) { &["NET_BIND_SERVICE"] } else { BASELINE_CAPABILITIES };
        for capability in context.capabilities().add().iter().filter(|name| !allowed.contains(&name.as_str())) {
            self.forbid_outright(capability, format_args!("adding the capability {capability}"));
        }
        for port in container.ports().iter().map(|port| port.host_port()).filter(|port| port.or(0) != 0) {
            self.forbid(port, "host ports", "remove it, and reach the Pod through a Service");
        }
        if self.minor >= 34 {
            let probes = [container.liveness_probe(), container.readiness_probe(), container.startup_probe()];
            let hooks = [container.lifecycle().post_start(), container.lifecycle().pre_stop()];
            let handlers = probes.map(|probe| LifecycleHandler::view(probe.node())).into_iter().chain(hooks);
            for host in handlers.flat_map(|handler| [handler.http_get().host(), handler.tcp_socket().host()]) {
                if !host.is_empty() {
                    self.forbid(
                        host,
                        "naming a host in a probe or a hook",
                        "remove it, so that the Pod's own address is used",
                    );
                }
            }
        }
    }

    /// Checks the settings that the restricted level requires. All that one container lacks are reported in one
    /// finding.
    fn check_hardening(&mut self, sized: &SizedContainer<'a>) {
        let own = sized.container.written.map(Container::security_context);
        let shared = self.pod.spec.security_context();
        let sets = |is_set: fn(SecurityContext) -> bool| own.is_some_and(is_set);
        let demands = [
            (
                "allowPrivilegeEscalation: false",
                self.demands_of_linux(8) && !sets(|own| own.allow_privilege_escalation().is_false()),
            ),
            (
                "capabilities: {drop: [ALL]}",
                self.demands_of_linux(22) && !sets(|own| own.capabilities().drop().iter().any(|name| name == "ALL")),
            ),
            (
                "runAsNonRoot: true",
                !(self.trusts_user_namespace()
                    || shared.run_as_non_root().is_set()
                    || sets(|own| own.run_as_non_root().is_set())),
            ),
            (
                "seccompProfile: {type: RuntimeDefault}",
                self.demands_of_linux(19)
                    && !(shared.seccomp_profile().is_set() || sets(|own| own.seccomp_profile().is_set())),
            ),
        ];
        let lacking: Vec<_> = demands.into_iter().filter_map(|(setting, lacks)| lacks.then_some(setting)).collect();
        if lacking.is_empty() {
            return;
        }
        let settings = lacking.join(", ");
        let problem =
            "lacks settings that the namespace's Pod Security level, restricted, requires, so no Pod can be created";
        if sized.container.name == COLLECTOR && sized.container.is_added {
            // Only the head's collector carries the user's options, so the problem is reported once.
            if let Some(options) = sized.container.written {
                let hint = "KubeRay gives the collector no securityContext, so use a namespace of the level baseline";
                self.report.problem(options, format_args!("{sized} {problem}"), hint);
            }
            return;
        }
        let hint = match own {
            Some(_) => format!("set {settings}"),
            None if sized.container.name == AUTOSCALER => {
                format!("in autoscalerOptions.securityContext set {settings}")
            }
            None => "use K8sJobMode, with a submitterPodTemplate that has a securityContext".to_owned(),
        };
        self.report.problem(
            Opaque::view(own.map_or(self.pod.group.template.node(), Field::node)),
            format_args!("{sized} {problem}"),
            hint,
        );
    }
}
