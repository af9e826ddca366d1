//! The judge behind the webhook, `check` and `audit`: an object goes in, and a patch and findings come out.
//!
//! A write passes through the stages of [`pipeline`]. A webhook request runs one of them, since the API server runs
//! the others, and the commands run several. Every finding gets its severity in [`grading`]. Nothing here does I/O or
//! reads the clock.

mod apply;
pub mod config;
mod controllers;
mod crd;
mod defaulted;
pub mod examples;
mod faults;
mod follow_on;
mod grading;
mod ignore_annotation;
mod inherited;
mod mutation;
mod pipeline;
mod policies;
mod repairs;
mod request;
mod validation;
mod verdict;

use std::sync::Arc;

use arc_swap::ArcSwap;
pub use config::Config;
pub use ignore_annotation::{IGNORE_ANNOTATION, ignored_ids};
pub use mutation::Mutation;
pub use pipeline::Stage;
pub use request::{Request, Submission};
pub use verdict::Verdict;

use crate::facts::{Facts, Profile, Target};
use crate::rules::{Finding, Report, Rule};

/// A snapshot of everything that a verdict depends on, besides the request.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    pub config: Arc<Config>,
    pub target: Target,
    pub facts: Arc<Facts>,
    /// The versions and feature gates from the command line, which override those in the configuration.
    pub flags: Profile,
}

/// The current snapshot of a running server.
pub type SharedEngine = Arc<ArcSwap<Engine>>;

impl Engine {
    /// A copy of the engine that uses `config`, including the versions and feature gates that `config` names.
    pub fn configured(&self, config: Arc<Config>) -> Self {
        let target = Target { told: config.profile_under(&self.flags), ..self.target.clone() };
        Self { config, target, ..self.clone() }
    }

    /// Runs `check` and returns what it reports. The findings have their initial severities, and are yet to be graded.
    fn findings(&self, request: &Request<'_>, check: impl FnOnce(&mut Report<'_>)) -> Vec<Finding> {
        let namespace = request.effective_namespace();
        let initial_severity = |rule: &Rule, certainty| grading::initial(&self.config, namespace, rule, certainty);
        let mut report = Report::new(request.kind, &self.target, &self.facts).graded_by(&initial_severity);
        check(&mut report);
        let mut findings = report.into_findings();
        defaulted::mark(&mut findings, request);
        findings
    }
}
