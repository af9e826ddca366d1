//! What bash and `ray start` make of a Ray container's start line.

mod amounts;
mod command;
mod container;
mod dashboard;
mod flags;
mod ports;
mod programs;
mod quoting;
mod settings;

use std::fmt::Display;

pub use ports::{PORT_FLAGS, UNPRIVILEGED};

use super::subjects::RayNode;
use crate::rules::prelude::*;
use crate::workload::ray_start::{Line, RayStart, Setting, Source};

/// The `ray start` of a group.
pub struct Start<'a> {
    pub node: &'a RayNode<'a>,
    pub line: RayStart<'a>,
    /// Whether a Pod will run this `ray start`, and will fail if the command fails.
    is_decisive: bool,
}

subject!(Start);

const HEAD: Example = Example::at(example::HEAD);
const WORKER: Example = Example::at(example::WORKER);

impl<'a> Start<'a> {
    /// Returns the group's `ray start`, or `None` if it cannot be read or the group leaves the whole line to KubeRay.
    pub fn of(node: &'a RayNode<'a>, target: &Target) -> Option<Self> {
        let group = node.group;
        let ray = node.ray;
        let has_params = !(group.params.is_empty() && group.resources.is_empty() && group.labels.is_empty());
        let has_command = !(ray.command().is_empty() && ray.args().is_empty());
        if !has_params && !has_command && node.variable(amounts::VISIBLE_GPUS).is_none() {
            return None;
        }
        let line = RayStart::of(node.workload, node.pod, target)?;
        let is_wrapped = line.launch.line != Line::Parsed && ray.command().is_empty();
        let is_tried_again = line.launch.line == Line::Own && !node.cluster.keeps_command(group);
        let is_decisive = node.pod.count.most > 0
            && line.launch.is_decisive()
            && line.damage.is_none()
            && !(is_wrapped || is_tried_again);
        Some(Self { node, line, is_decisive })
    }

    /// The setting of `flag` that counts, if this release has the flag.
    fn get(&self, flag: &str) -> Option<&Setting<'a>> {
        let setting = self.line.get(flag)?;
        flags::kind(flag, self.line.release)?;
        Some(setting)
    }

    /// The setting of `flag`, if the user wrote it as a whole number.
    pub fn number(&self, flag: &str) -> Option<(Opaque<'a>, i64)> {
        let setting = self.get(flag).filter(|setting| setting.source.is_written)?;
        Some((setting.source.field, setting.int()?))
    }

    fn is_head(&self) -> bool {
        self.line.get("head").is_some() && self.node.group.is_head
    }

    /// Reports what makes `ray start` exit. It `is_certain` unless it depends on something unknown.
    pub fn exits(&self, is_certain: bool, source: Source, problem: impl Display, hint: impl Hint, report: &mut Report) {
        let message = format_args!("{problem}, so ray start exits");
        report.problem_if(is_certain && self.is_decisive, source.field, message, hint);
    }
}
