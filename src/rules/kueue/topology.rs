//! The annotations by which a Pod template asks for topology-aware scheduling.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::pod_set::count;
use super::{IN_QUEUE, Inspected, Queued, REFUSED};
use crate::rules::prelude::*;
use crate::workload::Role;

const REQUIRED: &str = "kueue.x-k8s.io/podset-required-topology";
const PREFERRED: &str = "kueue.x-k8s.io/podset-preferred-topology";
const UNCONSTRAINED: &str = "kueue.x-k8s.io/podset-unconstrained-topology";
const SLICE_LEVEL: &str = "kueue.x-k8s.io/podset-slice-required-topology";
const SLICE_SIZE: &str = "kueue.x-k8s.io/podset-slice-size";
const SLICE_LAYERS: &str = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
const GROUP: &str = "kueue.x-k8s.io/podset-group-name";
const MAX_LAYERS: usize = 3;
/// The longest slice layers annotation that is parsed, since it is read once for each flavor. Three layers fit easily.
const MAX_LAYERS_BYTES: usize = 2048;

/// Pairs of annotations that a Pod template cannot combine.
const EXCLUSIVE: [(&str, &str); 8] = [
    (REQUIRED, PREFERRED),
    (REQUIRED, UNCONSTRAINED),
    (PREFERRED, UNCONSTRAINED),
    (SLICE_LEVEL, SLICE_LAYERS),
    (SLICE_SIZE, SLICE_LAYERS),
    (SLICE_LEVEL, GROUP),
    (SLICE_SIZE, GROUP),
    (SLICE_LAYERS, GROUP),
];
/// The strings that Go parses as booleans.
const BOOLEANS: [&str; 12] = ["1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"];

/// The annotation by which a group asks for a flavor that has a topology.
pub fn request<'a>(group: &PodGroup<'a>) -> Option<Text<'a>> {
    [REQUIRED, PREFERRED, UNCONSTRAINED, SLICE_LEVEL, SLICE_LAYERS].into_iter().find_map(|key| annotation(group, key))
}

/// One entry of the annotation that gives several layers of slices.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Layer {
    topology: String,
    size: i64,
}

/// A topology level that a Pod template asks for.
pub struct Level<'a> {
    pub label: String,
    pub annotation: Text<'a>,
}

/// The level of the whole Pod set, and then those of its slices from the largest to the smallest.
pub fn requested_levels<'a>(group: &PodGroup<'a>) -> Vec<Level<'a>> {
    let mut levels = Vec::new();
    for annotation in [REQUIRED, PREFERRED, SLICE_LEVEL].into_iter().filter_map(|key| annotation(group, key)) {
        levels.push(Level { label: annotation.as_str().to_owned(), annotation });
    }
    if let Some((annotation, layers)) = layers(group) {
        levels.extend(layers.into_iter().map(|layer| Level { label: layer.topology, annotation }));
    }
    levels
}

/// Parses the slice layers annotation. Returns `None` if it is absent, malformed or too long to be valid.
fn layers<'a>(group: &PodGroup<'a>) -> Option<(Text<'a>, Vec<Layer>)> {
    let field = annotation(group, SLICE_LAYERS).filter(|field| field.as_str().len() <= MAX_LAYERS_BYTES)?;
    Some((field, serde_json::from_str(field.as_str()).ok()?))
}

fn annotation<'a>(group: &PodGroup<'a>, key: &str) -> Option<Text<'a>> {
    group.template.metadata().annotations().get(key)
}

/// Returns the annotated groups that Kueue's webhook checks. The webhook skips a RayJob's submitter.
fn inspected_groups<'a>(inspected: &Inspected<'a>) -> impl Iterator<Item = &'a PodGroup<'a>> + use<'a> {
    let groups = inspected.workload.groups.iter().filter(|group| group.role != Role::Submitter);
    groups.filter(|group| !group.template.metadata().annotations().is_empty())
}

rule! {
    /// A Pod template's topology annotations are malformed, or contradict each other.
    ///
    /// A template takes one of the required, preferred and unconstrained modes. A level is the key of a node label.
    /// Slices need both a level and a size, which is at most the number of Pods.
    Warn "kueue/topology-annotation",
    checks: [Inspected => |inspected, report| inspected_groups(inspected).for_each(|group| annotations(group, report))],
    example: Example::at(example::POD_TEMPLATE).given(IN_QUEUE).bad("
        metadata:
          annotations:
            kueue.x-k8s.io/podset-required-topology: example.com/block
            kueue.x-k8s.io/podset-preferred-topology: example.com/rack").good("
        metadata:
          annotations:
            kueue.x-k8s.io/podset-required-topology: example.com/block")
        .finds(".metadata.annotations[kueue.x-k8s.io/podset-preferred-topology]"),
}

fn annotations(group: &PodGroup, report: &mut Report) {
    let get = |key| annotation(group, key);
    for level in [REQUIRED, PREFERRED, SLICE_LEVEL].into_iter().filter_map(get) {
        report.require_format(level, "the topology level", level.as_str(), Format::QualifiedName, REFUSED);
    }
    let mut refuse = |field: Text, problem: &str, hint: &str| {
        report.problem(field, format_args!("{problem}, so {REFUSED}"), hint);
    };
    if let Some((other, field)) =
        EXCLUSIVE.iter().find_map(|(one, other)| Some((get(one).and(Some(one))?, get(other)?)))
    {
        return refuse(field, &format!("this annotation cannot be combined with {other}"), "remove one of the two");
    }
    if let Some(flag) = get(UNCONSTRAINED).filter(|flag| !BOOLEANS.contains(&flag.as_str())) {
        refuse(flag, &format!("{flag} is not a boolean"), "write \"true\"");
    }
    let pods = count(group);
    match (get(SLICE_LEVEL), get(SLICE_SIZE)) {
        (Some(level), None) => refuse(level, "a slice topology needs a slice size", &format!("add {SLICE_SIZE}")),
        (None, Some(size)) => refuse(size, "a slice size needs a slice topology", &format!("add {SLICE_LEVEL}")),
        (_, Some(size)) if !size.as_str().parse().is_ok_and(|size: i64| (1..=pods).contains(&size)) => {
            let problem = format!("the slice size {size} is not between 1 and the group's {pods} Pods");
            refuse(size, &problem, "write a whole number from 1 to the number of Pods");
        }
        _ => {}
    }
    if let Some(layers) = get(SLICE_LAYERS)
        && let Err(flaw) = check_layers(layers.as_str(), pods)
    {
        let hint =
            r#"write the largest slice first: [{"topology": "block", "size": 8}, {"topology": "rack", "size": 4}]"#;
        refuse(layers, flaw, hint);
    }
}

fn check_layers(json: &str, pods: i64) -> Result<(), &'static str> {
    let layers: Vec<Layer> =
        serde_json::from_str(json).map_err(|_| "this is not a JSON list of topologies and sizes")?;
    let mut levels = Seen::default();
    if !(1..=MAX_LAYERS).contains(&layers.len()) {
        Err("the list must have one to three layers")
    } else if !layers
        .iter()
        .all(|layer| Format::QualifiedName.accepts(&layer.topology) && levels.insert(&*layer.topology))
    {
        Err("a layer's topology is not a valid label key, or is listed twice")
    } else if !layers.iter().all(|layer| (1..=pods).contains(&layer.size)) {
        Err("a layer's size is not between 1 and the number of Pods")
    } else if layers.windows(2).any(|pair| pair[0].size % pair[1].size != 0) {
        Err("a layer's size does not divide that of the layer before")
    } else {
        Ok(())
    }
}

rule! {
    /// The size of a Pod set's slices does not divide its number of Pods.
    ///
    /// Kueue admits the workload, and places only whole slices. The Pods that are left over keep their scheduling gate.
    Warn "kueue/slice-remainder",
    checks: [Queued => slice_remainder],
    example: Example::at(example::JOB)
        .given(IN_QUEUE)
        .bad("
            parallelism: 5
            completions: 5
            template:
              metadata:
                annotations:
                  kueue.x-k8s.io/podset-slice-required-topology: example.com/rack
                  kueue.x-k8s.io/podset-slice-size: '2'")
        .good("
            parallelism: 6
            completions: 6
            template:
              metadata:
                annotations:
                  kueue.x-k8s.io/podset-slice-required-topology: example.com/rack
                  kueue.x-k8s.io/podset-slice-size: '2'")
        .finds(".template.metadata.annotations[kueue.x-k8s.io/podset-slice-size]"),
}

fn slice_remainder(queued: &Queued, report: &mut Report) {
    for group in &queued.workload.groups {
        let Some((field, size)) = largest_slice(group) else { continue };
        let pods = count(group);
        // A size outside this range is another rule's finding.
        if (1..=pods).contains(&size) && pods % size != 0 {
            let left_over = counted((pods % size) as usize, "Pod");
            let message = format_args!(
                "Kueue places only whole slices of {size}, so {left_over} of {pods} would never be scheduled"
            );
            let hint = format_args!("use a slice size that divides {pods}, or a multiple of {size} Pods");
            report.problem(field, message, hint);
        }
    }
}

fn largest_slice<'a>(group: &PodGroup<'a>) -> Option<(Text<'a>, i64)> {
    if let Some(field) = annotation(group, SLICE_SIZE) {
        return Some((field, field.as_str().parse().ok()?));
    }
    let (field, layers) = layers(group)?;
    Some((field, layers.first()?.size))
}

rule! {
    /// Pod sets that share a `kueue.x-k8s.io/podset-group-name` do not make a group that Kueue can place.
    ///
    /// A group is two Pod sets, one of them a single Pod, with the same required or preferred topology. Its name is
    /// not a number.
    Warn "kueue/pod-set-group",
    checks: [Inspected => groups],
    example: Example::at(example::POD_TEMPLATE).given(IN_QUEUE).bad("
        metadata:
          annotations:
            kueue.x-k8s.io/podset-group-name: ranks
            kueue.x-k8s.io/podset-required-topology: example.com/rack").good("
        metadata:
          annotations:
            kueue.x-k8s.io/podset-required-topology: example.com/rack")
        .finds(".metadata.annotations[kueue.x-k8s.io/podset-group-name]"),
}

fn groups(inspected: &Inspected, report: &mut Report) {
    let mut by_name: BTreeMap<&str, (Text, Vec<&PodGroup>)> = BTreeMap::new();
    for group in &inspected.workload.groups {
        if let Some(name) = annotation(group, GROUP) {
            by_name.entry(name.as_str()).or_insert((name, Vec::new())).1.push(group);
        }
    }
    let mode = |group: &PodGroup<'_>| {
        [REQUIRED, PREFERRED].map(|key| annotation(group, key).map(|level| level.as_str().to_owned()))
    };
    for (name, members) in by_name.into_values() {
        let (problem, hint) = match members[..] {
            _ if name.as_str().parse::<u64>().is_ok() => ("is named by a number", "start the name with a letter"),
            [one, other] if mode(one) != mode(other) || mode(one) == [None, None] => (
                "does not ask for one topology",
                "give both Pod sets the same podset-required-topology or podset-preferred-topology",
            ),
            [one, other] if count(one) != 1 && count(other) != 1 => {
                ("has no Pod set of a single Pod", "group a leader with its workers, or remove the annotation")
            }
            [_, _] => continue,
            _ => ("is not made of exactly two Pod sets", "group a leader with its workers, or remove the annotation"),
        };
        report.problem(name, format_args!("the group {name} {problem}, so {REFUSED}"), hint);
    }
}
