//! The chart, as helm renders it.

use std::process::Command;

use serde_json::Value;

pub const NAMESPACE: &str = "ops";

pub struct Release(pub Vec<Value>);

impl Release {
    pub fn try_render(values: &str) -> Result<Self, String> {
        Self::try_render_with(&["--set", values])
    }

    pub fn try_render_with(flags: &[&str]) -> Result<Self, String> {
        let mut helm = Command::new("helm");
        helm.args(["template", "anteroom", "manifests/chart", "--namespace", NAMESPACE]).args(flags);
        let output = helm.output().expect("helm is on PATH");
        if !output.status.success() {
            return Err(String::from_utf8(output.stderr).unwrap());
        }
        let text = String::from_utf8(output.stdout).unwrap();
        let parse = |document| anteroom::yaml::first_value(&format!("{document}\n")).unwrap();
        Ok(Self(text.split("\n---\n").map(parse).collect()))
    }

    pub fn render(values: &str) -> Self {
        Self::try_render(values).unwrap_or_else(|error| panic!("{values}: {error}"))
    }

    pub fn get(&self, kind: &str) -> &Value {
        self.0.iter().find(|object| object["kind"] == kind).unwrap_or(&Value::Null)
    }
}
