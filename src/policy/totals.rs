//! The `maxTotal` form: a cap on what one workload takes, at the most Pods that it can scale to.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;

use super::subject::{Measured, Subject};
use super::update::{Violation, Violations};
use crate::model::wording::{all_of, closest, did_you_mean, one_line, quoted};
use crate::model::{Field, Format, Opaque, Quantity};
use crate::workload::PodCount;
use crate::workload::size::shown;

/// Counts Pods, as in a ResourceQuota.
const PODS: &str = "pods";
const PLAIN_RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", PODS];
/// The most terms of a sum that a message spells out.
const MAX_TERMS: usize = 5;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct MaxTotal(BTreeMap<ResourceName, Cap>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct ResourceName(String);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "serde_json::Value")]
struct Cap(Quantity);

/// What one group adds to a total.
struct Term<'s, 'a> {
    measured: &'s Measured<'a>,
    each: Quantity,
    is_unbounded: bool,
}

impl MaxTotal {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn violations<'a>(&self, subject: &Subject<'a>) -> Violations<'a> {
        self.0.iter().filter_map(|(resource, cap)| violation(&resource.0, cap.0, subject)).collect()
    }
}

fn violation<'a>(resource: &str, cap: Quantity, subject: &Subject<'a>) -> Option<Violation<'a>> {
    let terms = subject.groups.iter().filter_map(|measured| {
        let each = if resource == PODS { 1.into() } else { *measured.requests.get(resource)? };
        Some(Term { measured, each, is_unbounded: measured.group().is_unbounded })
    });
    let terms: Vec<_> = terms.filter(|term| term.total().is_positive()).collect();
    let total: Quantity = terms.iter().map(Term::total).sum();
    let largest = terms.iter().rev().max_by_key(|term| (term.is_unbounded, term.total()))?;
    if total <= cap && !largest.is_unbounded {
        return None;
    }

    let (group, limit) = (largest.measured.group(), shown(resource, cap));
    let (message, hint) = if largest.is_unbounded {
        let message = format!("with no maxReplicas the autoscaler can take any amount of {resource}");
        (message, "set maxReplicas".to_owned())
    } else {
        let message = format!("{resource} can add up to {} ({})", shown(resource, total), sum(resource, &terms));
        (message, format!("ask for {} less", shown(resource, total + cap * -1)))
    };
    let field = if group.count.most == 1 || largest.each > cap {
        largest.measured.pod.main_user_of(resource).node()
    } else {
        group.count_field.map_or(group.template.node(), Field::node)
    };
    let violation =
        Violation::new(resource, Opaque::view(field), format!("{message}, and this site allows {limit}"), hint);
    // Under a maximum that is already past the cap, what the workload holds must not be raised past it either.
    let held = |pods: fn(&PodCount) -> i64| -> Quantity {
        terms.iter().map(|term| term.each * pods(&term.measured.group().count)).sum()
    };
    let extent = [total, held(|count| count.asked), held(|count| count.fewest)];
    Some(violation.with_extent(extent.map(|amount| amount.max(cap).millis() as f64).to_vec()))
}

impl Term<'_, '_> {
    fn total(&self) -> Quantity {
        self.each * self.measured.group().count.most
    }
}

/// `head 1 + workers 16 x 8`
fn sum(resource: &str, terms: &[Term<'_, '_>]) -> String {
    let spelt = terms.iter().take(MAX_TERMS).map(|term| {
        let (group, each) = (term.measured.group(), shown(resource, term.each));
        match (one_line(group.name, 30), group.count.most) {
            (name, pods) if resource == PODS => format!("{name} {pods}"),
            (name, 1) => format!("{name} {each}"),
            (name, pods) => format!("{name} {pods} x {each}"),
        }
    });
    let rest = (terms.len() > MAX_TERMS).then(|| format!("{} more", terms.len() - MAX_TERMS));
    spelt.chain(rest).collect::<Vec<_>>().join(" + ")
}

impl Display for MaxTotal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let caps = self.0.iter().map(|(ResourceName(name), cap)| format!("{} {name}", shown(name, cap.0)));
        write!(formatter, "that a workload can scale to at most {}", all_of(caps))
    }
}

impl TryFrom<String> for ResourceName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_extended = name.contains('/') && !name.starts_with("requests.") && !name.starts_with("limits.");
        let is_known = PLAIN_RESOURCES.contains(&name.as_str()) || name.starts_with("hugepages-") || is_extended;
        if is_known && Format::QualifiedName.accepts(&name) {
            return Ok(Self(name));
        }
        let advice = || "name it as a container does, such as cpu or nvidia.com/gpu".to_owned();
        Err(format!(
            "{} is no resource; {}",
            quoted(&name),
            closest(&name, PLAIN_RESOURCES).filter(|_| !name.contains("gpu")).map_or_else(advice, did_you_mean)
        ))
    }
}

impl TryFrom<serde_json::Value> for Cap {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let cap = text.parse::<Quantity>().ok().filter(|cap| !cap.is_negative());
        cap.map(Self).ok_or_else(|| format!("{} is no amount; write one such as 64, 500m or 2Ti", quoted(&text)))
    }
}
