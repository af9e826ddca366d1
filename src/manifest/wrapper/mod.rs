//! Objects of other projects that embed a workload, which their controller creates later.

use std::collections::HashSet;

use serde_json::Value;

use super::{Judge, Manifest};
use crate::engine::{IGNORE_ANNOTATION, ignored_ids};
use crate::model::FieldPath;
use crate::model::view::path::Step;
use crate::rules::{Finding, Severity, schema};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrapperKind {
    AppWrapper,
}

/// The object around a manifest.
#[derive(Clone)]
pub struct Wrapper {
    pub kind: WrapperKind,
    /// Where the manifest is in it.
    pub path: FieldPath,
    /// Whether an earlier manifest came from the same object.
    pub is_repeated: bool,
    pub(super) node: Node,
}

/// What becomes of a finding, given what the wrapper's controller does.
enum Allowance {
    None,
    /// With the reason, which continues the message.
    OnlyWarn(&'static str),
}

impl WrapperKind {
    pub const ALL: [Self; 1] = [Self::AppWrapper];

    pub const fn name(self) -> &'static str {
        match self {
            Self::AppWrapper => "AppWrapper",
        }
    }

    pub(super) const fn group(self) -> &'static str {
        "workload.codeflare.dev"
    }

    /// What an object of this kind embeds, and where.
    pub(super) fn contents(self, object: &Node) -> Vec<(FieldPath, &Node)> {
        let field = |key: &str| Step::Field(key.to_owned());
        let Some(spec) = object.get("spec") else { return Vec::new() };
        let components = spec.get("components").map(Node::items).unwrap_or_default().iter().enumerate();
        let path = |index| FieldPath(vec![field("spec"), field("components"), Step::Index(index), field("template")]);
        components.filter_map(|(index, component)| Some((path(index), component.get("template")?))).collect()
    }
}

impl Wrapper {
    /// Turns what is embedded into the object that the controller would create.
    pub(super) fn complete(&self, embedded: &mut Value) {
        let namespace = self.node.get("metadata").and_then(|metadata| metadata.get("namespace")?.as_str());
        if let Some((metadata, namespace)) = embedded.get_mut("metadata").and_then(Value::as_object_mut).zip(namespace)
        {
            metadata.entry("namespace").or_insert(namespace.into());
        }
    }
}

impl Judge<'_> {
    /// Softens or drops the findings that do not hold for a manifest inside a wrapper.
    pub(super) fn allow_for_wrapper(&self, manifest: &Manifest<'_>, findings: &mut Vec<Finding>) {
        let Some(wrapper) = &manifest.wrapper else { return };
        let annotations = [&wrapper.node, &manifest.node]
            .map(|node| node.get("metadata").and_then(|it| it.get("annotations")?.get(IGNORE_ANNOTATION)?.as_str()));
        let ignored: HashSet<_> = annotations.into_iter().flatten().flat_map(ignored_ids).collect();
        findings.retain_mut(|finding| {
            let allowance = if *finding.rule == schema::UNKNOWN_FIELD {
                finding.message = finding.message.replace("kubectl refuses the manifest", "it would be dropped");
                Allowance::OnlyWarn("")
            } else {
                Allowance::None
            };
            match allowance {
                Allowance::OnlyWarn(reason) if finding.severity == Severity::Deny => {
                    let namespace = manifest.namespace().or(self.namespace);
                    if self.engine.config.severity(finding.rule, Severity::Warn, namespace) != Some(Severity::Deny) {
                        finding.severity = Severity::Warn;
                        finding.message += reason;
                    }
                }
                _ => {}
            }
            finding.severity == Severity::Deny || !ignored.contains(finding.rule.id)
        });
    }
}
