//! The parameters that KubeRay gives `ray start`: the user's, and those that it derives or adds.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Source;
use crate::facts::Target;
use crate::model::Behaviour;
use crate::model::{Amount, Field, Opaque, Quantity};
use crate::workload::ray::{Cluster, Group};

/// Ray's names for the devices other than GPUs that KubeRay counts.
const ACCELERATORS: [(&str, &str); 2] = [("aws.amazon.com/neuroncore", "neuron_cores"), ("google.com/tpu", "TPU")];

/// One parameter, as KubeRay pastes it into the line.
pub(super) struct Piece<'a> {
    pub text: String,
    pub source: Source<'a>,
}

/// The parameters, sorted by name as KubeRay writes them.
type Params<'a> = BTreeMap<&'a str, (Cow<'a, str>, Source<'a>)>;

pub(super) fn pieces<'a>(cluster: &Cluster<'a>, group: &Group<'a>, target: &Target) -> Vec<Piece<'a>> {
    let written = group.params.iter().map(|(key, value)| (key, (value.as_str().into(), Source::written(value))));
    let mut params: Params = written.collect();
    add_group_fields(&mut params, group);
    add_limits(&mut params, group);

    let added = Source { field: Opaque::view(group.params.node()), is_written: false };
    let of_role = if group.is_head { ("dashboard-host", "0.0.0.0") } else { ("address", "head:6379") };
    for (key, value) in [of_role, ("metrics-export-port", "8080"), ("dashboard-agent-listen-port", "52365")] {
        params.entry(key).or_insert((value.into(), added));
    }
    params.insert("block", ("true".into(), added));
    if group.is_head && cluster.autoscaling {
        params.insert("no-monitor", ("true".into(), added));
    }

    let head = group.is_head.then(|| Piece { text: "--head".to_owned(), source: added });
    let rendered = params.into_iter().filter_map(|(key, (value, source))| {
        let keeps_booleans = matches!(key, "log-color" | "include-dashboard")
            || (key == "include-log-monitor" && target.has(Behaviour::LogMonitorTakesValue));
        let text = match &*value {
            value if !keeps_booleans && value.eq_ignore_ascii_case("false") => return None,
            value if !keeps_booleans && value.eq_ignore_ascii_case("true") => ["--", key].concat(),
            value => ["--", key, "=", value].concat(),
        };
        Some(Piece { text, source })
    });
    head.into_iter().chain(rendered).collect()
}

/// Adds the parameters that KubeRay derives from a group's `resources` and `labels`. They override `rayStartParams`.
fn add_group_fields<'a>(params: &mut Params<'a>, group: &Group<'a>) {
    let mut custom = BTreeMap::new();
    for (name, field) in group.resources.iter() {
        let Ok(amount) = field.as_str().parse::<Quantity>() else { continue };
        let flag = match name.to_lowercase().as_str() {
            "cpu" => "num-cpus",
            "memory" => "memory",
            name if is_gpu(name) => "num-gpus",
            _ => {
                custom.insert(name.to_owned(), approximate(amount));
                continue;
            }
        };
        params.insert(flag, (amount.units().to_string().into(), Source::written(field)));
    }
    if !custom.is_empty() {
        params.insert("resources", (in_quotes(&custom), Source::written(group.resources)));
    }
    if !group.labels.is_empty() {
        let pairs: Vec<_> = group.labels.iter().map(|(key, value)| [key, "=", value.as_str()].concat()).collect();
        params.insert("labels", (pairs.join(",").into(), Source::written(group.labels)));
    }
}

fn add_limits<'a>(params: &mut Params<'a>, group: &Group<'a>) {
    let Some(resources) = group.ray.map(|ray| ray.resources()) else { return };
    let limits = resources.limits();
    let positive = |field: Amount<'a>| field.get().filter(|amount| amount.is_positive()).map(|amount| (amount, field));
    let derived = |field: Amount<'a>| Source { field: Opaque::view(field.node()), is_written: false };
    let cpus = positive(limits.at("cpu")).or_else(|| positive(resources.requests().at("cpu")));
    let gpus = limits.iter().filter(|(name, field)| is_gpu(name) && positive(*field).is_some());
    let gpus = gpus.min_by_key(|(name, _)| *name).and_then(|(_, field)| positive(field));
    for (flag, given) in [("num-cpus", cpus), ("memory", positive(limits.at("memory"))), ("num-gpus", gpus)] {
        if let Some((amount, field)) = given {
            params.entry(flag).or_insert_with(|| (amount.units().to_string().into(), derived(field)));
        }
    }

    let accelerator = ACCELERATORS.iter().find_map(|(key, name)| Some((*name, positive(limits.at(key))?)));
    if accelerator.is_none() && gpus.is_none() {
        return;
    }
    let (stated, source) = params.get("resources").map_or(("{}", None), |(value, source)| (value, Some(*source)));
    let Ok(mut custom) = serde_json::from_str::<BTreeMap<String, f64>>(stated.trim_matches(['\'', '"', '`', ' ']))
    else {
        // If `resources` is not valid JSON, KubeRay derives no device counts, and Ray detects the GPUs itself.
        params.retain(|flag, (_, source)| *flag != "num-gpus" || source.is_written);
        return;
    };
    if let Some((name, (amount, field))) = accelerator
        && !ACCELERATORS.iter().any(|(_, name)| custom.contains_key(*name))
    {
        custom.insert(name.to_owned(), approximate(amount));
        params.insert("resources", (in_quotes(&custom), source.unwrap_or(derived(field))));
    }
}

/// Whether KubeRay counts the resource `name` as GPUs.
pub fn is_gpu(name: &str) -> bool {
    name.ends_with("gpu") || (name.contains("nvidia.com/mig-") && name.ends_with("gb"))
}

pub(in crate::workload) fn approximate(amount: Quantity) -> f64 {
    if amount.is_whole() { amount.units() as f64 } else { amount.millis() as f64 / 1000.0 }
}

fn in_quotes(resources: &BTreeMap<String, f64>) -> Cow<'static, str> {
    format!("'{}'", serde_json::to_string(resources).unwrap_or_default()).into()
}
