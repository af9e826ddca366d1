//! The flags that a release of `ray start` has, and the values that each takes.

use super::{Start, WORKER};
use crate::model::values::python;
use crate::rules::prelude::*;
use crate::shell::Unknown;
use crate::workload::environment::Environment;
use crate::workload::ray_release::{Feature, RayRelease};
use crate::workload::ray_start::{Given, Line, Setting};

/// The values that Click, Ray's argument parser, accepts as booleans. An empty value counts as false.
const BOOLEANS: &str = "true|false|1|0|yes|no|on|off|t|f|y|n|";

/// What `flag` takes, if `release` has it.
pub fn kind(flag: &str, release: RayRelease) -> Option<&'static str> {
    Feature::flag(flag)?.kind_in(release)
}

/// Each setting that the user wrote for a flag of this release, with what it takes and whether that is certain.
fn known<'s, 'a>(start: &'s Start<'a>) -> impl Iterator<Item = (&'s Setting<'a>, &'static str, bool)> {
    let release = start.line.release;
    start.line.settings.iter().filter(|setting| setting.source.is_written).filter_map(move |setting| {
        let feature = Feature::flag(&setting.flag)?;
        Some((setting, feature.kind_in(release)?, release.is_certain() || feature.is_in_every_release()))
    })
}

rule! {
    /// A switch of `ray start` is given a value.
    ///
    /// KubeRay writes `"true"` as the bare switch and drops `"false"`. Anything else, the empty string included,
    /// becomes `--switch=value`, which `ray start` refuses.
    Deny "ray/start-param-switch",
    checks: [Start => switch],
    example: WORKER
        .bad("rayStartParams: {disable-usage-stats: \"\"}")
        .good("rayStartParams: {disable-usage-stats: \"true\"}")
        .finds(".rayStartParams[disable-usage-stats]"),
}

fn switch(start: &Start, report: &mut Report) {
    for (setting, kind, _) in known(start) {
        if kind == "switch" && setting.value != Given::Nothing {
            let hint =
                if start.line.launch.line == Line::Own { "remove the value" } else { "write \"true\" or \"false\"" };
            let problem = format_args!("--{} does not take a value", setting.flag);
            start.exits(true, setting.source, problem, hint, report);
        }
    }
}

rule! {
    /// A flag of `ray start` is given a value that it does not take.
    ///
    /// The value is judged as bash leaves it. Ray does not read Kubernetes quantities: memory is in bytes, and CPUs and
    /// GPUs are whole. This only warns where the user's own command may keep the line from running, or the outcome
    /// depends on a release of Ray that is not known.
    Deny "ray/start-param-value",
    checks: [Start => value, Start => super::settings::check],
    example: WORKER
        .bad("rayStartParams: {object-store-memory: 2Gi}")
        .good("rayStartParams: {object-store-memory: \"2147483648\"}")
        .finds(".rayStartParams[object-store-memory]"),
}

fn value(start: &Start, report: &mut Report) {
    let mut seen = Seen::default();
    let settings: Vec<_> = known(start).filter(|(_, kind, _)| *kind != "switch").collect();
    for &(setting, kind, is_certain) in settings.iter().rev().filter(|(setting, ..)| seen.insert(&setting.flag)) {
        let flag = &setting.flag;
        let source = setting.source;
        let text = match &setting.value {
            Given::Text(text) => text,
            Given::Nothing => {
                start.exits(
                    true,
                    source,
                    format_args!("--{flag} needs a value"),
                    "add a value, or remove the flag",
                    report,
                );
                continue;
            }
            Given::Unknown(unknown) => {
                if kind == "int" && *unknown != Unknown::Braces {
                    undefined(start, setting, report);
                }
                continue;
            }
        };
        let is_one_of = |choices: &str| choices.split('|').any(|one| one.eq_ignore_ascii_case(text.trim()));
        let (wanted, hint) = match kind {
            "int" if python::int(text).is_none() => ("a whole number", number_hint(setting, true)),
            "float" if python::float(text).is_none() => ("a number", number_hint(setting, false)),
            "bool" if !is_one_of(BOOLEANS) => ("a boolean", "write \"true\" or \"false\"".no_fix()),
            _ if kind.contains('|') && !is_one_of(kind) => {
                ("one of a fixed set of values", format!("use {}", alternatives(kind.split('|'))).no_fix())
            }
            _ => continue,
        };
        if text.starts_with("--") {
            let problem = format_args!("--{flag} needs {wanted} but is passed without a value");
            start.exits(is_certain, source, problem, hint, report);
        } else {
            // Only a quantity is quoted in the message, because any other text may be a secret.
            let is_amount = is_written_out(text, setting) && text.parse::<Quantity>().is_ok();
            let value = if is_amount { quoted(text).to_string() } else { "something else".to_owned() };
            let problem = format_args!("--{flag} needs {wanted} but gets {value}");
            start.exits(is_certain && text.is_ascii(), source, problem, hint, report);
        }
    }
}

fn number_hint(setting: &Setting, is_whole: bool) -> Advice {
    // The hint must not give away the value of a variable.
    let text = setting.text().filter(|value| is_written_out(value, setting)).unwrap_or_default();
    // 512m of memory was hardly meant as thousandths of a byte.
    let mebibytes = match text.strip_suffix('m') {
        Some(count) if setting.flag.ends_with("memory") => Some(format!("{count}Mi")),
        _ => None,
    };
    let Some(amount) = mebibytes.as_deref().unwrap_or(text).parse::<Quantity>().ok().filter(|it| it.is_positive())
    else {
        return "write a plain number, or remove the parameter".no_fix();
    };
    let number = if is_whole { amount.units().to_string() } else { (amount.millis() as f64 / 1000.0).to_string() };
    // A fraction is rounded, and what an `m` stands for is a guess.
    let is_exact = !is_whole || (amount.millis() % 1000 == 0 && !text.ends_with('m'));
    let edit = Edit::substitute(setting.source.field, text, &number);
    format!("write \"{number}\"").fix_as(if is_exact { Safety::Safe } else { Safety::Unsafe }, edit)
}

fn is_written_out(value: &str, setting: &Setting) -> bool {
    matches!(setting.source.field.node().value(), document::Value::String(written) if written.contains(value))
}

/// Reports a parameter that refers to a variable which the container lacks. An official image sets no variable that
/// would serve as a number here, so the value is empty.
fn undefined(start: &Start, setting: &Setting, report: &mut Report) {
    if start.line.launch.line == Line::Own {
        return;
    }
    let Some(written) = start.node.group.params.get(&setting.flag) else { return };
    let Some(reference) = written.as_str().trim_matches('"').strip_prefix('$') else { return };
    let name = reference.trim_matches(['{', '}', '(', ')']);
    let is_variable = name.len() > 1 && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
    if is_variable && start.line.release.is_certain() && start.line.launch.before.is_empty() && name != "RANDOM" {
        let environment = Environment::of(start.node.workload, start.node.pod, start.node.ray);
        if environment.get(name).is_none() && !environment.may_have(name) {
            let problem =
                format_args!("the container does not define this variable, which leaves --{} empty", setting.flag);
            start.exits(false, setting.source, problem, "add it to the container's env, or write the number", report);
        }
    }
}

rule! {
    /// A parameter is not a flag in this release of `ray start`.
    ///
    /// The tag of an official image says which release that is. For any other image, and for a release that is newer
    /// than anteroom, this only warns.
    Deny "ray/start-param-unknown",
    checks: [Start => unknown],
    example: WORKER
        .bad("rayStartParams: {num_cpus: \"2\"}")
        .good("rayStartParams: {num-cpus: \"2\"}")
        .finds(".rayStartParams[num_cpus]"),
}

fn unknown(start: &Start, report: &mut Report) {
    let release = start.line.release;
    let written = start.line.settings.iter().filter(|setting| setting.source.is_written);
    for (index, Setting { flag, source, .. }) in written.enumerate() {
        if kind(flag, release).is_some() {
            continue;
        }
        // Name the flag only if it is a known flag or the field's key, because any other word may be part of a
        // password.
        let name = if source.field.node().key() == flag || Feature::flag(flag).is_some() {
            format!("--{}", escaped(flag))
        } else if start.line.launch.line == Line::Own {
            format!("flag number {} of this ray start", index + 1)
        } else {
            "a flag in this value".to_owned()
        };
        if let Some(feature) = Feature::flag(flag) {
            let problem = match release.version() {
                Some(_) => format!("{name} exists only in {feature} but this is {release}"),
                None => format!("{name} exists only in {feature}"),
            };
            start.exits(
                release.is_certain(),
                *source,
                problem,
                "remove it, or use a release of Ray that has it",
                report,
            );
        } else if flag == "help" {
            start.exits(true, *source, "--help only prints the usage", "remove it", report);
        } else if !flag.starts_with('-') {
            let flags = Feature::under("start --").map(|(name, _)| name).filter(|name| kind(name, release).is_some());
            let near = closest(flag, flags);
            let edit = match near {
                Some(near) if source.field.node().key() == flag => Some(Edit::rename(near)),
                Some(near) => Edit::substitute(source.field, &format!("--{flag}"), &format!("--{near}")),
                None => None,
            };
            let hint = suggest(near, "remove it; ray start --help lists the flags").unsafe_fix(edit);
            start.exits(release.is_certain(), *source, format_args!("{name} is not a flag in {release}"), hint, report);
        }
    }
}

rule! {
    /// A worker group has a parameter that only the head may have.
    ///
    /// Those are `port`, `include-dashboard`, `redis-shard-ports`, `system-config`, `enable-object-reconstruction` and
    /// `head`. Workers learn the head's port and its configuration by themselves.
    Deny "ray/start-param-head-only",
    checks: [Start => head_only],
    example: WORKER.bad("rayStartParams: {port: \"6379\"}").good("rayStartParams: {}").finds(".rayStartParams[port]"),
}

fn head_only(start: &Start, report: &mut Report) {
    if start.node.group.is_head {
        return;
    }
    let hint = "remove it from this group";
    if let Some(head) = start.get("head") {
        report.warning(head.source.field, "--head is for the head only, so these workers never join the cluster", hint);
        return;
    }
    for flag in ["port", "include-dashboard", "redis-shard-ports", "system-config", "enable-object-reconstruction"] {
        let Some(setting) = start.get(flag) else { continue };
        let (is_refused, is_certain) = match (flag, setting.text().map(python::json)) {
            ("system-config", Some(python::Json::Value(config))) => {
                (config.as_object().is_some_and(|keys| !keys.is_empty()), true)
            }
            ("system-config", json) => (json.is_none(), false),
            _ => (true, true),
        };
        if is_refused {
            let problem = format_args!("--{flag} is for the head only");
            start.exits(is_certain && start.line.is_complete, setting.source, problem, hint, report);
        }
    }
}
