//! Computes the CEL fields that take more than reading one value of the workload.

use std::collections::BTreeMap;

use super::cost;
use super::cursor::{Added, Cursor};
use super::fields::Reading;
use super::functions::as_double;
use super::value::{Outcome, Value};
use crate::model::document::Value as Json;
use crate::model::{Field as _, Map, Quantity, Text};
use crate::policy::resource::Resource;
use crate::policy::runtime_envs;
use crate::policy::subject::Usage;
use crate::policy::unjudged::Unjudged;
use crate::workload::PodCount;
use crate::workload::environment::Environment;
use crate::workload::expansion::{Expanded, UNKNOWN};
use crate::workload::size::Amounts;

/// The longest image reference that a container inherits. No registry accepts a longer one, and an inherited reference
/// is repeated for every group.
const MAX_INHERITED_IMAGE: usize = 1024;
/// The cost of looking at one resource request or claim.
const STEPS_PER_ENTRY: usize = 10;
/// The cost of expanding one variable or argument, not counting the text that its references add.
const STEPS_PER_VALUE: usize = 10;
/// More than any cap allows, even in bytes, with room left for an expression to multiply it.
const PLENTY: i64 = 1 << 52;

pub fn pods(at: Cursor<'_>, pods: fn(&PodCount) -> i64) -> Reading<'_> {
    cost::scan(STEPS_PER_ENTRY * at.subject().groups.len())?;
    let counted = at.subject().usage(Resource::Pods, pods).counted;
    Ok(Some(number(Resource::Pods, counted + plenty(at, Resource::Pods))))
}

pub fn workload_sum<'a>(at: Cursor<'a>, resource: Resource<'_>) -> Reading<'a> {
    cost::scan(at.subject().groups.iter().map(|measured| STEPS_PER_ENTRY * measured.entries()).sum())?;
    let mut usage = at.subject().usage(resource, |count| count.most);
    usage.counted = usage.counted + plenty(at, resource);
    if let Added::Running(running) = at.added() {
        usage.counted = usage.counted + running.extra(resource);
    }
    exact(resource, &usage)
}

fn plenty(at: Cursor<'_>, resource: Resource<'_>) -> Quantity {
    match at.added() {
        Added::Plenty(resources) if resources.contains(&resource) => PLENTY.into(),
        _ => Quantity::ZERO,
    }
}

pub fn group_sum<'a>(at: Cursor<'a>, resource: Resource<'_>) -> Reading<'a> {
    cost::scan(STEPS_PER_ENTRY * at.measured().entries())?;
    exact(resource, &at.measured().usage(resource, at.measured().count.most))
}

pub fn pod_sum<'a>(at: Cursor<'a>, resource: Resource<'_>) -> Reading<'a> {
    cost::scan(STEPS_PER_ENTRY * at.measured().entries())?;
    exact(resource, &at.measured().usage(resource, 1))
}

pub fn container_sum<'a>(at: Cursor<'a>, resource: Resource<'_>) -> Reading<'a> {
    cost::scan(STEPS_PER_ENTRY * at.measured().entries())?;
    exact(resource, &at.measured().usage_of_container(resource, at.container()))
}

fn exact<'a>(resource: Resource<'_>, usage: &Usage<'_>) -> Reading<'a> {
    Ok(Some(number(resource, usage.exact(resource)?)))
}

fn number<'a>(resource: Resource<'_>, amount: Quantity) -> Value<'a> {
    if resource == Resource::CPU {
        Value::Double(as_double(amount))
    } else {
        Value::Int(amount.units().try_into().unwrap_or(i64::MAX))
    }
}

pub fn texts<'a>(map: Map<'a, Text<'a>>) -> Reading<'a> {
    Value::map(map.iter().map(|(key, value)| (key, Ok(value.as_str().into())))).map(Some)
}

pub fn amounts<'a>(amounts: &Amounts<'a>) -> Reading<'a> {
    Value::map(amounts.iter().map(|(name, amount)| (*name, Ok(Value::Double(as_double(*amount)))))).map(Some)
}

/// The container's image. A container that KubeRay adds without an image uses that of its Pod's Ray container, or else
/// the head's.
pub fn image(at: Cursor<'_>) -> &str {
    let container = at.container();
    if let Some(own) = container.written.and_then(|written| written.image().non_empty()) {
        return own;
    }
    if !container.is_added {
        return "";
    }
    let of_pod = at.group().spec.containers().first();
    let of_head = at.workload().ray_cluster.as_ref().and_then(|cluster| cluster.head.ray);
    let inherited = [of_pod, of_head].into_iter().find_map(|ray| ray?.image().non_empty());
    inherited.filter(|image| image.len() <= MAX_INHERITED_IMAGE).unwrap_or_default()
}

/// The group's Pod template. KubeRay's built-in submitter has none, and reads as a template without containers.
pub fn template(at: Cursor<'_>) -> Reading<'_> {
    let template = at.group().template.node();
    match template.value() {
        Json::Object { .. } => Ok(Some(Value::JsonObject(template))),
        _ => Value::map([("spec", Value::map([("containers", Value::list([]))]))]).map(Some),
    }
}

pub fn container_spec(at: Cursor<'_>) -> Reading<'_> {
    match at.container().written {
        Some(written) => Ok(Some(Value::of_json(written.node()))),
        None => Value::map([("name", Ok(at.container().name.into())), ("image", Ok(image(at).into()))]).map(Some),
    }
}

pub fn env(at: Cursor<'_>) -> Reading<'_> {
    let variables = environment(at)?.map(|environment| environment.variables).unwrap_or_default();
    let entries = variables
        .iter()
        .map(|variable| (variable.written.name().as_str(), expanded(variable.written.value(), &variable.value)));
    Value::map(entries).map(Some)
}

pub fn literal_env(at: Cursor<'_>) -> Reading<'_> {
    let Some(container) = at.container().written else { return Value::map([]).map(Some) };
    let mut entries = Vec::with_capacity(container.env().len());
    for variable in container.env() {
        match variable.value().as_str() {
            "" => {}
            value if value.contains('$') => return expanded_literal_env(at),
            value => entries.push((variable.name().as_str(), value)),
        }
    }
    Value::map(entries.into_iter().map(|(name, value)| (name, Ok(value.into())))).map(Some)
}

/// Computes `literalEnv` when a value may contain `$(NAME)` references. A variable is left out if it consists only of
/// references to unknown values.
fn expanded_literal_env(at: Cursor<'_>) -> Reading<'_> {
    let mut entries = Vec::new();
    for variable in environment(at)?.map(|environment| environment.variables).unwrap_or_default() {
        let written = variable.written.value();
        if !written.is_empty() && variable.value.with_gaps().contains(|character| character != UNKNOWN) {
            entries.push((variable.written.name().as_str(), expanded(written, &variable.value)));
        }
    }
    Value::map(entries).map(Some)
}

pub fn command(at: Cursor<'_>) -> Reading<'_> {
    let words = environment(at)?.map(|environment| environment.command_line).unwrap_or_default();
    Value::list(words.iter().map(|word| expanded(word.written, &word.value))).map(Some)
}

fn environment(at: Cursor<'_>) -> Result<Option<Environment<'_>>, Unjudged> {
    let Some(container) = at.container().written else { return Ok(None) };
    cost::scan(STEPS_PER_VALUE * (container.env().len() + container.command().len() + container.args().len()))?;
    Ok(Some(Environment::of(at.workload(), at.group(), container)))
}

/// The expanded text as a CEL value. It is copied only if it differs from `written`, which is rare.
fn expanded<'a>(written: Text<'a>, expanded: &Expanded<'_>) -> Outcome<'a> {
    if expanded.with_gaps() == written.as_str() {
        Ok(written.as_str().into())
    } else {
        Value::copy_of(expanded.with_gaps())
    }
}

/// The `env_vars` of all of the workload's runtime envs. If a name has several values, they are joined by line breaks,
/// so that a policy sees them all.
pub fn runtime_env_vars(at: Cursor<'_>) -> Reading<'_> {
    let mut by_name: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    if runtime_envs::may_mention(at.workload(), "env_vars") {
        for (name, value) in at.subject().runtime_envs().variables()? {
            cost::new_text(value.len())?;
            by_name.entry(name).or_default().push(value);
        }
    }
    for values in by_name.values_mut() {
        values.sort_unstable();
        values.dedup();
    }
    Value::map(by_name.into_iter().map(|(name, values)| (name, Value::copy_of(&values.join("\n"))))).map(Some)
}
