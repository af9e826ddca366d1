//! Where and when a Pod may be placed, and the objects that it names.

use super::NO_POD;
use crate::model::kinds::Toleration;
use crate::rules::checks::*;
use crate::rules::prelude::*;

rule! {
    /// `nodeSelector` has a key or a value that no label can have.
    ///
    /// It matches one exact value for each key. To allow several, use `nodeAffinity`.
    Deny "pod/node-selector",
    checks: [PodGroup => |pod, report| labels(pod.spec.node_selector(), NO_POD, report)],
    example: Example::at(example::POD)
        .bad("nodeSelector: {nvidia.com/gpu.product: NVIDIA H100}")
        .good("nodeSelector: {nvidia.com/gpu.product: NVIDIA-H100}").finds(".nodeSelector[nvidia.com/gpu.product]"),
}

rule! {
    /// A toleration is invalid.
    ///
    /// `Exists` takes no value, an empty key needs `Exists`, and `tolerationSeconds` needs the effect `NoExecute`.
    Deny "pod/toleration",
    checks: [PodGroup => |pod, report| pod.spec.tolerations().iter().for_each(|it| toleration(it, report))],
    example: Example::at(example::POD)
        .bad("tolerations: [{key: nvidia.com/gpu, operator: Exists, value: present}]")
        .good("tolerations: [{key: nvidia.com/gpu, operator: Exists}]").finds(".tolerations[0].value"),
}

fn toleration(toleration: Toleration, report: &mut Report) {
    let key = toleration.key();
    let operator = toleration.operator();
    let value = toleration.value();
    let effect = toleration.effect();
    named_if_given(key, "the taint key", Format::QualifiedName, NO_POD, report);
    match operator.as_str() {
        "Exists" if !value.is_empty() => {
            let message = format_args!("the operator Exists takes no value, so {NO_POD}");
            report.problem(value, message, "remove value, or use Equal");
        }
        "" | "Equal" if key.is_empty() => {
            let message = format_args!("a toleration without a key needs operator: Exists, so {NO_POD}");
            report.problem(key, message, "add the taint's key, or write only operator: Exists to tolerate every taint");
        }
        "" | "Equal" => {
            named_if_given(value, "the taint value", Format::LabelValue, NO_POD, report);
        }
        "Gt" | "Lt" => {
            let has_no_gate = report.target().kubernetes().is_some_and(|version| version.minor < 35);
            let message = format_args!(
                "the operator {operator} needs Kubernetes 1.35 with an alpha feature gate, so without that {NO_POD}"
            );
            report.problem_if(has_no_gate, operator, message, "use Equal or Exists");
        }
        _ => {
            one_of(operator, &["Equal", "Exists"], NO_POD, report);
        }
    }
    let seconds = toleration.toleration_seconds();
    if one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"], NO_POD, report)
        && seconds.is_set()
        && effect != "NoExecute"
    {
        let message = format_args!("tolerationSeconds needs effect: NoExecute, so {NO_POD}");
        report.problem(seconds, message, "remove it, or set effect: NoExecute");
    }
}

rule! {
    /// A scheduling gate has an invalid or repeated name, or the Pod has a `nodeName` already.
    Deny "pod/scheduling-gate",
    checks: [PodGroup => scheduling_gates],
    example: Example::at(example::POD)
        .bad("schedulingGates: [{name: wait for data}]")
        .good("schedulingGates: [{name: example.com/wait-for-data}]").finds(".schedulingGates[0].name"),
}

fn scheduling_gates(pod: &PodGroup, report: &mut Report) {
    let gates = pod.spec.scheduling_gates();
    let node = pod.spec.node_name();
    let mut seen = Seen::default();
    for name in gates.iter().map(|gate| gate.name()) {
        if named(name, "the gate name", Format::QualifiedName, NO_POD, report) && !seen.insert(name.as_str()) {
            report.problem(name, format_args!("the gate {name} is listed twice, so {NO_POD}"), "keep only one");
        }
    }
    if !gates.is_empty() && !node.is_empty() {
        let message = format_args!("a Pod cannot have both schedulingGates and a nodeName, so {NO_POD}");
        report.problem(node, message, "replace nodeName with a nodeSelector on kubernetes.io/hostname");
    }
}

rule! {
    /// The Pod names a ServiceAccount, a PriorityClass, a RuntimeClass or a node with an invalid name.
    Deny "pod/reference-name",
    checks: [PodGroup => references],
    example: Example::at(example::POD).bad("serviceAccountName: ml_trainer").good("serviceAccountName: ml-trainer")
        .finds(".serviceAccountName"),
}

fn references(pod: &PodGroup, report: &mut Report) {
    let spec = pod.spec;
    named_if_given(pod.service_account(), "the ServiceAccount name", Format::Subdomain, NO_POD, report);
    named_if_given(spec.priority_class_name(), "the PriorityClass name", Format::Subdomain, NO_POD, report);
    named_if_given(spec.node_name(), "the node name", Format::Subdomain, NO_POD, report);
    if let Some(class) = spec.runtime_class_name().if_set()
        && required(class, "leave it out to get the default runtime", NO_POD, report)
    {
        named(class, "the RuntimeClass name", Format::Subdomain, NO_POD, report);
    }
}

rule! {
    /// `preemptionPolicy`, `os.name` or a readiness gate has an invalid value.
    Deny "pod/spec-value",
    checks: [PodGroup => spec_values],
    example: Example::at(example::POD).bad("os: {name: Linux}").good("os: {name: linux}").finds(".os.name"),
}

fn spec_values(pod: &PodGroup, report: &mut Report) {
    one_of_if_set(pod.spec.preemption_policy(), &["PreemptLowerPriority", "Never"], NO_POD, report);
    if let Some(os) = pod.spec.os().if_set() {
        required_one_of(os.name(), &["linux", "windows"], NO_POD, report);
    }
    for gate in pod.spec.readiness_gates() {
        named(gate.condition_type(), "the condition type", Format::QualifiedName, NO_POD, report);
    }
}

rule! {
    /// The template sets `priority`, `preemptionPolicy` or `overhead`, and names no class that they could come from.
    ///
    /// Kubernetes copies the first two from the PriorityClass and the last from the RuntimeClass, and refuses a Pod
    /// that says otherwise. Only a default PriorityClass with the same values, or a webhook, lets it through.
    Warn "pod/class-field",
    checks: [PodGroup => class_fields],
    example: Example::at(example::POD).bad("priority: 1000").good("priorityClassName: high").finds(".priority"),
}

fn class_fields(pod: &PodGroup, report: &mut Report) {
    let spec = pod.spec;
    let mut stray = |field: Node, class: &str, key: &str| {
        let message = format_args!(
            "Kubernetes sets {} from the Pod's {class}, and rejects a Pod that has another value",
            field.key()
        );
        report.problem(Opaque::view(field), message, format_args!("remove it, and choose a {class} with {key}"));
    };
    if spec.priority().or(0) != 0 && spec.priority_class_name().is_empty() {
        stray(spec.priority().node(), "PriorityClass", "priorityClassName");
    }
    if spec.preemption_policy() == "Never" && spec.priority_class_name().is_empty() {
        stray(spec.preemption_policy().node(), "PriorityClass", "priorityClassName");
    }
    if !spec.overhead().is_empty() && !spec.runtime_class_name().is_set() {
        stray(spec.overhead().node(), "RuntimeClass", "runtimeClassName");
    }
}
