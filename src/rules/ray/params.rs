//! `rayStartParams`, which KubeRay pastes unquoted into a line of bash as `--key=value`.

use super::subjects::{AnyGroup, RayNode};
use super::{refuse, refuse_since};
use crate::model::target::kuberay;
use crate::rules::prelude::*;
use crate::workload::ray::StartCommand;

/// A group's `rayStartParams`, if it has any and they reach `ray start`.
pub struct Params<'a> {
    pub node: &'a RayNode<'a>,
    /// If not, the user's own command decides how the generated one is run.
    pub is_pasted: bool,
}

subject!(Params);

impl<'a> Params<'a> {
    pub fn of(node: &'a RayNode<'a>) -> Option<Self> {
        let command = (!node.group.params.is_empty()).then(|| node.start_command())?;
        (command != StartCommand::Custom).then_some(Self { node, is_pasted: command == StartCommand::Generated })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a str, Text<'a>)> + use<'a> {
        self.node.group.params.iter()
    }

    /// The parameter `key`, if Ray reads it as a whole number.
    pub fn number(&self, key: &str) -> Option<(Text<'a>, i64)> {
        let field = self.node.group.params.get(key)?;
        Some((field, unquoted(field.as_str()).parse().ok()?))
    }
}

pub fn unquoted(value: &str) -> &str {
    value.trim_matches(['"', '\'', ' ', '\n'])
}

const WORKER: Example = Example::at(example::WORKER);

rule! {
    /// A group states its Ray resources both in `resources` and in `rayStartParams`.
    ///
    /// `num-cpus`, `num-gpus`, `memory` and `resources` each exclude the group's `resources`, even for another resource.
    Deny "ray/resources-conflict",
    checks: [AnyGroup => resources_conflict],
    example: WORKER
        .bad("resources: {CPU: \"2\"}\nrayStartParams: {num-gpus: \"0\"}")
        .good("resources: {CPU: \"2\", GPU: \"0\"}").finds(".rayStartParams[num-gpus]"),
    since: kuberay(1, 5),
}

fn resources_conflict(&AnyGroup { group, .. }: &AnyGroup, report: &mut Report) {
    if group.resources.is_empty() {
        return;
    }
    for (key, entry) in
        [("num-cpus", "CPU"), ("num-gpus", "GPU"), ("memory", "memory"), ("resources", "separate entries")]
    {
        if let Some(param) = group.param(key) {
            let problem = "this parameter cannot be combined with the group's resources field";
            refuse(param, problem, format_args!("move it there, as {entry}"), report);
        }
    }
}

rule! {
    /// `rayStartParams` has `labels`.
    ///
    /// KubeRay writes that flag from the group's `labels`.
    Deny "ray/start-param-labels",
    checks: [AnyGroup => labels],
    example: WORKER.bad("rayStartParams: {labels: zone=a}").good("labels: {zone: a}").finds(".rayStartParams[labels]"),
    denies_since: kuberay(1, 5),
}

fn labels(&AnyGroup { group, .. }: &AnyGroup, report: &mut Report) {
    if let Some(param) = group.params.get("labels") {
        refuse_since(
            kuberay(1, 5),
            param,
            "labels are set as a start parameter",
            "move them to the group's labels field",
            report,
        );
    }
}

rule! {
    /// The `resources` parameter is JSON that the shell would strip of its quotes.
    ///
    /// `ray start` then cannot read it, and exits. The value needs a layer of quotes for bash inside those for YAML.
    Deny "ray/start-param-resources",
    checks: [Params => resources],
    example: WORKER
        .bad(r#"rayStartParams: {resources: '{"disk": 1}'}"#)
        .good(r#"rayStartParams: {resources: '"{\"disk\": 1}"'}"#).finds(".rayStartParams[resources]"),
}

fn resources(params: &Params, report: &mut Report) {
    if let Some((field, is_bare)) = unprotected_resources(params)
        && !is_requoted(params, field)
    {
        let message = "bash strips the quotes from this JSON, so ray start cannot read it and exits";
        let hint = r#"quote it for bash as well, as in '"{\"name\": 1}"', or use the group's resources field"#;
        report.problem_if(is_bare, field, message, hint);
    }
}

/// The `resources` parameter if it is JSON that bash damages, and whether it has no quotes around it at all.
fn unprotected_resources<'a>(params: &Params<'a>) -> Option<(Text<'a>, bool)> {
    let field = params.node.group.params.get("resources").filter(|_| params.is_pasted)?;
    let value = field.as_str().trim();
    let json = value.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(value);
    let is_object = || serde_json::from_str::<serde_json::Map<_, _>>(json).is_ok_and(|object| !object.is_empty());
    (json.starts_with('{') && !json.contains('\\') && is_object()).then_some((field, json.len() == value.len()))
}

/// KubeRay rewrites the parameter, with quotes, when it adds an accelerator that the JSON does not name.
fn is_requoted(params: &Params, field: Text) -> bool {
    let limits = params.node.ray.resources().limits();
    let has_accelerator = ["google.com/tpu", "aws.amazon.com/neuroncore"]
        .iter()
        .any(|key| limits.at(key).get().is_some_and(Quantity::is_positive));
    has_accelerator && !["\"TPU\"", "\"neuron_cores\""].iter().any(|name| field.as_str().contains(name))
}

rule! {
    /// A parameter would not reach `ray start` as one flag.
    ///
    /// KubeRay adds the two hyphens itself, and adds no quotes. A space, `;`, `&` or `|` in a value is bash's to read.
    Warn "ray/start-param-syntax",
    checks: [Params => syntax],
    example: WORKER.bad("rayStartParams: {--num-cpus: \"2\"}").good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[--num-cpus]"),
}

fn syntax(params: &Params, report: &mut Report) {
    for (key, field) in params.iter() {
        if key.starts_with('-') {
            let hint = format_args!("write {}", quoted(key.trim_start_matches('-')));
            report.problem(
                field,
                "KubeRay adds the hyphens itself, so ray start would not know this flag and exit",
                hint,
            );
        } else if let Some(stray) = shell_syntax(field.as_str())
            && params.is_pasted
            && !(key == "resources" && unprotected_resources(params).is_some())
        {
            let message = format_args!("the value has {stray}, so bash would not hand it to ray start in one piece");
            report.problem(field, message, "put quotes for bash inside those for YAML, as in \"'a b'\"");
        }
    }
}

/// The first thing in `value` that keeps bash from reading it as one word.
fn shell_syntax(value: &str) -> Option<&'static str> {
    // What ends the quotation or substitution that is open, and how many brackets are open within it.
    let (mut closer, mut depth) = (None, 0_usize);
    let mut bytes = value.trim_end_matches(' ').bytes().peekable();
    while let Some(byte) = bytes.next() {
        match (closer, byte) {
            (Some(b')'), b'(') | (Some(b'}'), b'{') => depth += 1,
            (Some(end), _) if byte == end && depth > 0 => depth -= 1,
            (Some(end), _) if byte == end => closer = None,
            (Some(b'\''), _) => {}
            (_, b'\\') => _ = bytes.next(),
            (Some(_), _) => {}
            (None, b'\'' | b'"' | b'`') => closer = Some(byte),
            (None, b'$') if bytes.next_if_eq(&b'(').is_some() => closer = Some(b')'),
            (None, b'$') if bytes.next_if_eq(&b'{').is_some() => closer = Some(b'}'),
            (None, b' ' | b'\t') => return Some("a space outside quotes"),
            (None, b'\n') => return Some("a line break outside quotes"),
            (None, b';' | b'&' | b'|') => return Some("a \";\", \"&\" or \"|\" outside quotes"),
            (None, _) => {}
        }
    }
    closer.map(|_| "a quote or bracket that is never closed")
}
