//! The four things that a policy can require.

use std::fmt::{self, Display};

use super::cel::{Each, Expression};
use super::images::Images;
use super::labels::RequiredLabels;
use super::resource::Resource;
use super::running_pods::RunningPods;
use super::subject::Subject;
use super::totals::MaxTotal;
use super::unjudged::Unjudged;
use super::violation::Violation;
use crate::model::budget;

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    RequireLabels(RequiredLabels),
    Images(Images),
    MaxTotal(MaxTotal),
    Require(Expression, Each),
}

impl Form {
    pub fn violations<'a>(&self, subject: &Subject<'a>) -> Result<Vec<Violation<'a>>, Unjudged> {
        let violations = match self {
            Self::RequireLabels(labels) => return Ok(labels.violations(subject.workload)),
            _ if subject.workload.is_partial && !subject.workload.is_template => {
                return Err(Unjudged::of_partial(subject.workload));
            }
            Self::Images(images) => return images.violations(subject),
            _ if !subject.is_measured => return Err(Unjudged::TooCostly),
            Self::MaxTotal(total) => total.violations(subject),
            Self::Require(expression, each) => expression.violations(*each, subject)?,
        };
        // Work that the budget refused leaves a value unknown, and no verdict can rest on that.
        if budget::has_refused() { Err(Unjudged::TooCostly) } else { Ok(violations) }
    }

    /// Whether it is about single Pods or containers, and so can be tried on a training runtime alone.
    pub fn is_about_pods(&self) -> bool {
        matches!(self, Self::Images(_) | Self::Require(_, Each::Group | Each::Container))
    }

    /// The resources whose sum over the workload it bounds from above.
    pub fn capped_resources(&self) -> Vec<Resource<'_>> {
        match self {
            Self::RequireLabels(_) | Self::Images(_) => Vec::new(),
            Self::MaxTotal(total) => total.caps().map(|(resource, _)| resource).collect(),
            Self::Require(expression, _) => expression.capped_resources(),
        }
    }

    /// Whether the cap on `resource` still holds once the Pods that go on running are counted too.
    pub fn holds_with(&self, subject: &Subject<'_>, running: &RunningPods<'_>, resource: Resource<'_>) -> bool {
        match self {
            Self::RequireLabels(_) | Self::Images(_) => true,
            Self::MaxTotal(total) => total.holds_with(subject, running, resource),
            Self::Require(expression, each) => expression.holds_with(*each, subject, running),
        }
    }
}

/// Reads after "This site requires".
impl Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RequireLabels(labels) => labels.fmt(formatter),
            Self::Images(images) => images.fmt(formatter),
            Self::MaxTotal(total) => total.fmt(formatter),
            Self::Require(expression, each) => write!(formatter, "`{expression}` of each {each}"),
        }
    }
}
