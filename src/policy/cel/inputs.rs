//! The values that an expression names, whether or not an evaluation gets as far as reading them.

use super::cursor::Each;
use super::functions::Function;
use super::syntax::{Syntax, Term};
use crate::policy::resource::Resource;

/// The fields of `workload` that are sums over its Pods.
const SUMS: [(&str, Resource<'static>); 6] = [
    ("minPods", Resource::Pods),
    ("pods", Resource::Pods),
    ("maxPods", Resource::Pods),
    ("cpus", Resource::CPU),
    ("memory", Resource::MEMORY),
    ("gpus", Resource::Gpus),
];
/// The fields of `workload` that come from its labels and annotations.
const METADATA: [&str; 3] = ["labels", "annotations", "queue"];

/// A path that is written out from a variable on, such as `workload.labels['tier']`, or a test that one exists.
pub struct Input<'t> {
    pub term: &'t Term,
    variable: &'t Syntax,
    /// The first step of the path. `None` if the variable is used as a whole.
    field: Option<&'t str>,
}

/// The result of `term` depends on these alone, since the items of every loop come from them too.
pub fn inputs_of(term: &Term) -> Vec<Input<'_>> {
    match Input::of(term) {
        Some(input) => vec![input],
        None => term.operands().into_iter().flat_map(inputs_of).collect(),
    }
}

/// The resources whose sum over the workload `requirement` names.
pub fn summed_resources(requirement: &Term) -> Vec<Resource<'static>> {
    let inputs = inputs_of(requirement);
    let mut resources = Vec::new();
    for (field, resource) in SUMS {
        if inputs.iter().any(|input| input.covers_workload_field(field)) && !resources.contains(&resource) {
            resources.push(resource);
        }
    }
    resources
}

impl<'t> Input<'t> {
    fn of(term: &'t Term) -> Option<Self> {
        let (parent, step) = match &term.syntax {
            variable @ (Syntax::Variable(_) | Syntax::Object) => return Some(Self { term, variable, field: None }),
            Syntax::Select { of, field, .. } | Syntax::Has { of, field } => (&**of, field.as_str()),
            Syntax::Index { of, key, .. } => (&**of, key.as_text()?),
            Syntax::Call(Function::In, operands) => (operands.last()?, operands.first()?.as_text()?),
            _ => return None,
        };
        let parent = Self::of(parent)?;
        Some(Self { term, variable: parent.variable, field: parent.field.or(Some(step)) })
    }

    /// Whether it may be, or hold, a label or an annotation of the workload.
    pub fn is_from_metadata(&self) -> bool {
        match self.variable {
            Syntax::Object => matches!(self.field, None | Some("metadata")),
            _ => METADATA.into_iter().any(|field| self.covers_workload_field(field)),
        }
    }

    fn covers_workload_field(&self, name: &str) -> bool {
        matches!(self.variable, Syntax::Variable(Each::Workload)) && self.field.is_none_or(|field| field == name)
    }
}
