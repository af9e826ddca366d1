//! The `maxTotal` form: a cap on what one workload takes, at the most Pods that it can scale to.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::Deserialize;

use super::resource::{Resource, check_resource_name};
use super::running_pods::RunningPods;
use super::subject::{Measured, Subject, Usage};
use super::violation::{Extent, Violation};
use crate::model::wording::{all_of, one_line, quoted};
use crate::model::{Field, Node, Opaque, Quantity};
use crate::workload::size::shown;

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
struct Share<'s, 'a> {
    measured: &'s Measured<'a>,
    per_pod: Quantity,
    total: Quantity,
    /// Whether the share has no upper bound, because it grows with every Pod and the autoscaler has no maximum.
    is_unbounded: bool,
}

impl MaxTotal {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn caps(&self) -> impl Iterator<Item = (Resource<'_>, Quantity)> {
        self.0.iter().map(|(name, cap)| (Resource::named(&name.0), cap.0))
    }

    pub fn violations<'a>(&self, subject: &Subject<'a>) -> Vec<Violation<'a>> {
        let mut violations = Vec::new();
        for (resource, cap) in self.caps() {
            violations.extend(excess(subject, resource, cap));
            for measured in &subject.groups {
                violations.extend(uncounted_claims(measured, resource, cap));
            }
        }
        violations
    }

    /// Whether the cap on `resource` still holds once the Pods that go on running are added.
    pub fn holds_with(&self, subject: &Subject<'_>, running: &RunningPods<'_>, resource: Resource<'_>) -> bool {
        let total = subject.usage(resource, |count| count.most).counted + running.extra(resource);
        self.caps().all(|(capped, cap)| capped != resource || total <= cap)
    }
}

fn uncounted_claims<'a>(measured: &Measured<'a>, resource: Resource<'_>, cap: Quantity) -> Vec<Violation<'a>> {
    if !resource.is_device() {
        return Vec::new();
    }
    let Usage { uncounted, .. } = measured.share_of_total(resource, measured.count.most);
    let mut violations = Vec::new();
    for each in uncounted {
        let cause = each.claim.explain(each.reason, resource);
        let message = format_args!("{cause}, while this site allows {}", shown(resource.name(), cap));
        let key = (resource, measured.group().name, each.claim.source.as_str());
        let violation = Violation::new(key, each.claim.source, message, each.reason.hint());
        violations.push(violation.with_extent(Extent::of_sizes([each.copies.into()])).keeping_its_hint());
    }
    violations
}

fn excess<'a>(subject: &Subject<'a>, resource: Resource<'_>, cap: Quantity) -> Option<Violation<'a>> {
    let shares: Vec<_> = subject.groups.iter().filter_map(|measured| Share::of(measured, resource)).collect();
    let total: Quantity = shares.iter().map(|share| share.total).sum();
    let largest = shares.iter().rev().max_by_key(|share| (share.is_unbounded, share.total))?;
    if total <= cap && !largest.is_unbounded {
        return None;
    }

    let amount = |amount| shown(resource.name(), amount);
    let (problem, hint) = if largest.is_unbounded {
        (format!("with no maxReplicas the autoscaler can take any amount of {resource}"), "set maxReplicas".to_owned())
    } else if largest.negative_hosts().is_some() {
        (format!("with a negative numOfHosts KubeRay can take any amount of {resource}"), "use 1 or more".to_owned())
    } else {
        let problem = format!("{resource} can add up to {} ({})", amount(total), spelt_out(resource, &shares));
        (problem, format!("ask for {} less", amount(total.saturating_sub(cap))))
    };
    let message = format_args!("{problem}, and this site allows {}", amount(cap));

    // The extent also has the initial and the minimum totals. Even if the stored maximum already exceeds the cap, an
    // update must not raise either of those past the cap.
    let asked = subject.usage(resource, |count| count.asked).counted;
    let fewest = subject.usage(resource, |count| count.fewest).counted;
    let extent = Extent::of_sizes([total, asked, fewest].map(|amount| amount.max(cap).millis()));
    let field = Opaque::view(largest.field_to_lower(resource, cap));
    Some(Violation::new(resource, field, message, hint).with_extent(extent))
}

impl<'s, 'a> Share<'s, 'a> {
    /// `None` if the group takes none of `resource`.
    fn of(measured: &'s Measured<'a>, resource: Resource<'_>) -> Option<Self> {
        let total = measured.share_of_total(resource, measured.count.most).counted;
        if !total.is_positive() {
            return None;
        }
        let per_pod = measured.share_of_total(resource, 1).counted;
        Some(Self { measured, per_pod, total, is_unbounded: measured.group().is_unbounded && total > per_pod })
    }

    fn negative_hosts(&self) -> Option<Node<'a>> {
        let hosts = self.measured.group().ray_worker()?.num_of_hosts();
        (hosts.or(1) < 0).then(|| hosts.node())
    }

    fn field_to_lower(&self, resource: Resource<'_>, cap: Quantity) -> Node<'a> {
        let group = self.measured.group();
        if let Some(hosts) = self.negative_hosts() {
            hosts
        } else if self.total > self.per_pod && self.per_pod <= cap {
            group.count_field.map_or(group.template.node(), Field::node)
        } else if let Some(claim) = self.measured.claim_of(resource) {
            claim.source.node()
        } else {
            self.measured.pod.main_user_of(resource.name()).node()
        }
    }
}

/// Writes out the terms of a total, for example `head 1 + workers 16 x 8`.
fn spelt_out(resource: Resource<'_>, shares: &[Share<'_, '_>]) -> String {
    let mut terms = Vec::new();
    for share in shares.iter().take(MAX_TERMS) {
        let name = one_line(share.measured.group().name, 30);
        let pods = share.measured.count.most;
        if resource != Resource::Pods && pods > 1 && share.per_pod * pods == share.total {
            terms.push(format!("{name} {pods} x {}", shown(resource.name(), share.per_pod)));
        } else {
            terms.push(format!("{name} {}", shown(resource.name(), share.total)));
        }
    }
    if shares.len() > MAX_TERMS {
        terms.push(format!("{} more", shares.len() - MAX_TERMS));
    }
    terms.join(" + ")
}

impl Display for MaxTotal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let caps = self.caps().map(|(resource, cap)| format!("{} {resource}", shown(resource.name(), cap)));
        write!(formatter, "that a workload can scale to at most {}", all_of(caps))
    }
}

impl TryFrom<String> for ResourceName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        check_resource_name(&name)?;
        Ok(Self(name))
    }
}

impl TryFrom<serde_json::Value> for Cap {
    type Error = String;

    fn try_from(value: serde_json::Value) -> Result<Self, String> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match text.parse::<Quantity>() {
            Ok(cap) if !cap.is_negative() => Ok(Self(cap)),
            _ => Err(format!("{} is not an amount; write one such as 64, 500m or 2Ti", quoted(&text))),
        }
    }
}
