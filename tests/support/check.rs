//! Runs `anteroom check` from the repository's root.

use std::io::Write;
use std::process::Command;

use serde_json::Value;

pub const KINDS: [&str; 4] = ["jobset", "raycluster", "rayjob", "rayservice"];

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_anteroom"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).env_clear();
    command
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Run {
    let stdin = file(input);
    let output = command.stdin(stdin.reopen().unwrap()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code().unwrap(), stdout, stderr }
}

pub fn check(args: &[&str], input: impl AsRef<[u8]>) -> Run {
    run(command().arg("check").args(args), input)
}

/// The JSON report on `input`.
pub fn report(flags: &[&str], input: impl AsRef<[u8]>) -> Value {
    check(&[&["--output=json", "-"], flags].concat(), input).json()
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

pub fn file(content: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

/// `good/raycluster` and the like.
pub fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/manifests/examples/{name}.yaml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A good example with the first `from` replaced.
#[track_caller]
pub fn edited(kind: &str, from: &str, to: &str) -> String {
    let good = example(&format!("good/{kind}"));
    assert!(good.contains(from), "{kind} has no {from:?}");
    good.replacen(from, to, 1)
}

pub fn findings(report: &Value) -> impl Iterator<Item = &Value> {
    report["objects"].as_array().unwrap().iter().flat_map(|object| object["findings"].as_array().unwrap())
}

/// `rule field` for each finding of a severity.
pub fn summary(report: &Value, severity: &str) -> Vec<String> {
    let line =
        |finding: &Value| format!("{} {}", finding["rule"].as_str().unwrap(), finding["field"].as_str().unwrap());
    findings(report).filter(|finding| finding["severity"] == severity).map(line).collect()
}
