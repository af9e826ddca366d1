//! Objects of other projects that embed a workload, which their controller creates later.

use serde_json::{Value, json};

use crate::model::FieldPath;
use crate::model::view::path::Step;
use crate::rules::Finding;
use crate::yaml::YamlNode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrapperKind {
    AppWrapper,
}

/// The object around a manifest.
#[derive(Clone)]
pub struct Wrapper {
    pub kind: WrapperKind,
    /// The path of the manifest within the wrapper.
    pub path: FieldPath,
    /// Whether an earlier manifest came from the same object.
    pub is_repeated: bool,
    pub(super) node: YamlNode,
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
    pub(super) fn contents(self, object: &YamlNode) -> Vec<(FieldPath, &YamlNode)> {
        let field = |key: &str| Step::Field(key.to_owned());
        let Some(spec) = object.get("spec") else { return Vec::new() };
        let components = spec.get("components").map(YamlNode::items).unwrap_or_default().iter().enumerate();
        let path = |index| FieldPath(vec![field("spec"), field("components"), Step::Index(index), field("template")]);
        components.filter_map(|(index, component)| Some((path(index), component.get("template")?))).collect()
    }
}

impl Wrapper {
    /// The wrapper without its components, which would be copied once for each of them.
    pub(super) fn own_fields(&self) -> Value {
        let of_spec = |key| self.node.get("spec")?.get(key).map(YamlNode::to_value);
        json!({
            "metadata": self.node.get("metadata").map(YamlNode::to_value),
            "spec": {"suspend": of_spec("suspend"), "managedBy": of_spec("managedBy")},
        })
    }

    /// The wrapper's own field that a component's finding is about, such as its queue label.
    pub fn field_of(finding: &Finding) -> Option<&FieldPath> {
        let related = finding.related.as_ref()?;
        (related.kind == WrapperKind::AppWrapper.name()).then_some(&related.field)
    }
}
