//! The four things that a policy can require.

use std::fmt::{self, Display};

use super::cel::{Added, Each, Expression};
use super::images::Images;
use super::labels::RequiredLabels;
use super::resource::Resource;
use super::running_pods::RunningPods;
use super::subject::Subject;
use super::totals::MaxTotal;
use super::unjudged::Unjudged;
use super::violation::Violation;
use crate::model::{budget, equality};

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
        // If the budget ran out, some value is unknown, so the result cannot be trusted.
        if budget::has_refused() { Err(Unjudged::TooCostly) } else { Ok(violations) }
    }

    /// Whether the requirement is about single Pods or containers, and so can be checked on a training runtime alone.
    pub fn is_about_pods(&self) -> bool {
        matches!(self, Self::Images(_) | Self::Require(_, Each::Group | Each::Container))
    }

    /// The resources whose sum over the workload it may bound from above.
    pub fn capped_resources(&self) -> Vec<Resource<'_>> {
        match self {
            Self::RequireLabels(_) | Self::Images(_) => Vec::new(),
            Self::MaxTotal(total) => total.caps().map(|(resource, _)| resource).collect(),
            Self::Require(expression, _) => expression.summed_resources(),
        }
    }

    /// Whether the cap on `resource` still holds once the Pods that go on running are counted too.
    pub fn holds_with(&self, subject: &Subject<'_>, running: &RunningPods<'_>, resource: Resource<'_>) -> bool {
        match self {
            Self::RequireLabels(_) | Self::Images(_) => true,
            Self::MaxTotal(total) => total.holds_with(subject, running, resource),
            Self::Require(expression, each) => expression.holds_with(*each, subject, Added::Running(running)),
        }
    }

    /// Whether `subject` would pass with any amount of these of its [capped resources](Self::capped_resources).
    pub fn allows_plenty_of(&self, subject: &Subject<'_>, resources: &[Resource<'_>]) -> bool {
        match self {
            Self::RequireLabels(_) | Self::Images(_) => true,
            Self::MaxTotal(_) => false,
            Self::Require(expression, each) => expression.holds_with(*each, subject, Added::Plenty(resources)),
        }
    }

    /// Whether no label or annotation that it looks at differs between the two workloads.
    pub fn sees_same_metadata(&self, new: &Subject<'_>, stored: &Subject<'_>) -> bool {
        match self {
            Self::RequireLabels(_) => equality::same(stored.workload.metadata.labels(), new.workload.metadata.labels()),
            Self::Images(_) | Self::MaxTotal(_) => true,
            Self::Require(expression, _) => expression.sees_same_metadata(new, stored),
        }
    }
}

/// Describes the requirement, in words that follow "This site requires".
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
