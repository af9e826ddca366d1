//! Recognises an expression that caps a sum of the workload, such as `workload.gpus <= 8`.

use super::cursor::Each;
use super::functions::{Comparison, Function};
use super::syntax::{Syntax, Term};
use crate::policy::resource::Resource;

pub fn capped_resources(requirement: &Term) -> Vec<Resource<'static>> {
    let mut capped = Vec::new();
    collect(requirement, true, &mut capped);
    capped
}

/// `wanted` is the result of `term` that helps the requirement to hold.
fn collect(term: &Term, wanted: bool, capped: &mut Vec<Resource<'static>>) {
    match &term.syntax {
        Syntax::Not(operand) => collect(operand, !wanted, capped),
        Syntax::Conditional(operands) => {
            let [_, then, otherwise] = &**operands;
            collect(then, wanted, capped);
            collect(otherwise, wanted, capped);
        }
        Syntax::Call(Function::Compare(comparison), operands) => {
            let left_is_smaller = matches!(comparison, Comparison::Less | Comparison::AtMost) == wanted;
            let bounded = if left_is_smaller { operands.first() } else { operands.last() };
            for resource in bounded.into_iter().flat_map(Term::descendants).filter_map(summed_resource) {
                if !capped.contains(&resource) {
                    capped.push(resource);
                }
            }
        }
        _ => term.operands().into_iter().for_each(|operand| collect(operand, wanted, capped)),
    }
}

fn summed_resource(term: &Term) -> Option<Resource<'static>> {
    let Syntax::Select { of, field, .. } = &term.syntax else { return None };
    if !matches!(of.syntax, Syntax::Variable(Each::Workload)) {
        return None;
    }
    match field.as_str() {
        "pods" | "maxPods" => Some(Resource::Pods),
        "cpus" => Some(Resource::CPU),
        "memory" => Some(Resource::MEMORY),
        "gpus" => Some(Resource::Gpus),
        _ => None,
    }
}
