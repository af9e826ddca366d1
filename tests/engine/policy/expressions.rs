//! What an expression sees and computes, and what that costs.

use std::sync::Arc;

use serde_json::json;

use super::*;
use crate::support::objects::NOTHING;

fn requiring(each: &str, require: &str) -> Engine {
    with_policy(&format!("each: {each}, require: {}", json!(require)))
}

/// `require` is true, and not merely free of errors: its negation is denied too.
#[track_caller]
fn assert_holds(object: &Value, require: &str) {
    assert_eq!(judged(&requiring("workload", require), object, None), NOTHING, "{require}");
    assert_eq!(judged(&requiring("workload", &format!("!({require})")), object, None), ["deny spec"], "{require}");
}

#[test]
fn every_kind_has_the_same_fields() {
    for kind in KINDS {
        let env = "env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {name: s, key: k}}},
            {name: C, value: $(B)}, {name: D, value: $(A)}, {name: E, value: ''}]";
        let object = with(sized(kind, 2, 1), &container(kind), env);
        let workers = "workload.groups.filter(g, g.name == 'workers')[0]";
        let main = format!("{workers}.containers.filter(c, c.gpus > 0)[0]");
        for require in [
            format!("{workers}.template.spec.containers[0].name == {main}.name"),
            format!("{main}.spec.env[1].valueFrom.secretKeyRef.name == 's'"),
            format!("{main}.literalEnv == {{'A': 'a', 'D': 'a'}} && size({main}.env) == 5"),
            format!("{main}.memory == quantity('8Gi') && quantity({main}.spec.resources.limits.cpu) == 2"),
            "workload.groups.all(g, g.containers.all(c, !has(c.spec.tty)) && !has(g.template.spec.hostPID))".to_owned(),
            "workload.queue == '' && !workload.suspended && !has(workload.deadline)".to_owned(),
            format!("has(workload.ray) == {}", kind.name().starts_with("Ray")),
        ] {
            assert_holds(&object, &require);
        }
    }
}

#[test]
fn quantities_and_durations_compare_with_the_fields() {
    let job = with(sized(Kind::RayJob, 1, 2), "spec", "{activeDeadlineSeconds: 5400, suspend: true}");
    let job = with(job, "metadata.labels", "kueue.x-k8s.io/queue-name: a");
    for require in [
        "workload.deadline == duration('1h30m') && workload.deadline < duration('1h') + duration('31m')",
        "workload.deadline.getHours() == 1 && workload.deadline.getMinutes() == 90",
        "workload.?deadline.orValue(duration('99h')).getSeconds() == 5400",
        "workload.memory <= workload.gpus * quantity('9Gi') && workload.cpus == 4.0 + quantity('500m')",
        "workload.suspended && workload.queue == 'a' && workload.ray.rayVersion == '2.56.0'",
    ] {
        assert_holds(&job, require);
    }
}

#[test]
fn a_type_that_only_the_object_shows_is_named_without_its_value() {
    let engine = requiring("container", "container.isAdded || container.spec.resources.limits.memory <= 4");
    let said = message(&engine, &healthy(Kind::JobSet));
    assert!(said.contains("container.spec.resources.limits.memory is a string") && !said.contains("8Gi"), "{said}");
}

#[test]
fn a_pattern_reads_text_beyond_ascii_as_characters() {
    let set = with(healthy(Kind::JobSet), "metadata.annotations", "{plain: abc, accented: a\u{e9}c}");
    for pattern in [r"^\\w{3}$", "^.{3}$", r"^\\pL+$", "(?i)^A[^x]C$"] {
        assert_holds(&set, &format!("workload.annotations.all(key, workload.annotations[key].matches('{pattern}'))"));
    }
}

#[test]
fn of_two_variables_with_one_name_the_later_counts() {
    let env = "env: [{name: B, value: a}, {name: A, value: b}, {name: B, value: c}]";
    let set = with(healthy(Kind::JobSet), &container(Kind::JobSet), env);
    assert_holds(&set, "workload.groups[1].containers.all(c, c.env == {'B': 'c', 'A': 'b'} && c.literalEnv == c.env)");
}

fn with_groups(count: usize) -> Value {
    let mut cluster = healthy(Kind::RayCluster);
    let group = cluster["spec"]["workerGroupSpecs"][0].clone();
    let named = |index| with(group.clone(), "", &format!("groupName: g{index}"));
    cluster["spec"]["workerGroupSpecs"] = (0..count).map(named).collect();
    cluster
}

#[test]
fn ordinary_patterns_fit_the_budget_of_a_large_workload() {
    for require in [
        r"container.image.matches(':[\\w][\\w.-]{0,127}$')",
        r"['^a/', '^ray\\w+/'].exists(pattern, container.image.matches(pattern))",
        "container.image.matches('^' + workload.namespace + '|ray')",
    ] {
        assert_eq!(judged(&requiring("container", require), &with_groups(500), None), NOTHING, "{require}");
    }
}

#[test]
fn every_kind_of_work_is_charged_and_a_spent_budget_denies() {
    let mut set = healthy(Kind::JobSet);
    set["metadata"]["annotations"] = json!({"long": "a".repeat(100_000), "pattern": r"(?i)[\w]{9}".repeat(50)});
    set["metadata"]["finalizers"] = json!(vec!["a"; 1_000]);
    let long = "workload.annotations.long";
    let each_turn = |work: String| format!("object.metadata.finalizers.all(f, {work})");
    for work in [
        each_turn(format!("{long}.matches('a')")),
        each_turn(format!("{long}.contains('a')")),
        each_turn(format!("{long} == {long}")),
        each_turn(format!("{long}.lowerAscii() != ''")),
        each_turn("object.metadata == object.metadata".to_owned()),
        each_turn("!('b' in object.metadata.finalizers)".to_owned()),
        format!("size(object.metadata.finalizers.map(f, {long} + f)) > 0"),
        format!("{long}.replace('a', {long}) != ''"),
        format!("size({long}.split('')) > 0"),
        format!("object.metadata.finalizers.join({long}) != ''"),
        format!("{long}.indexOf({long}.substring(50000) + 'b') < 0"),
        "!'a'.matches(workload.annotations.pattern)".to_owned(),
    ] {
        // CEL's `||` would hide any other error.
        let engine = requiring("workload", &format!("{work} || true"));
        assert_eq!(judged(&engine, &set, None), ["deny spec"], "{work}");
        assert!(message(&engine, &set).contains("too large"), "{work}");
    }
}

#[test]
fn a_costly_policy_on_trial_makes_no_other_deny() {
    let costly = "workload.groups.all(a, workload.groups.all(b, workload.groups.all(c, true)))";
    let policies = format!(
        "[{{id: site/trial, severity: warn, require: '{costly}'}}, {{id: site/p, require: workload.gpus == 0}}]"
    );
    let verdict = verdict_for(&configured(&format!("policies: {policies}")), None, &with_groups(200), None);
    assert!(verdict.allowed() && verdict.findings.iter().any(|finding| finding.rule.id == "site/trial"));
}

/// An expression with no regard for types, so that errors are compared too.
fn random_expression(random: &mut fastrand::Rng, depth: u32) -> String {
    const LEAVES: [&str; 16] = [
        "true",
        "false",
        "0",
        "2",
        "-3",
        "'a'",
        "'train'",
        "null",
        "[]",
        "[1, 2]",
        "{'a': 1}",
        "o.metadata",
        "o.metadata.name",
        "o.spec.replicatedJobs",
        "o.spec.replicatedJobs[1].replicas",
        "x",
    ];
    const FORMS: [&str; 32] = [
        "(A && B)",
        "(A || B)",
        "!(A)",
        "(A ? B : 1)",
        "(A == B)",
        "(A != B)",
        "(A < B)",
        "(A >= B)",
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A / B)",
        "(A % B)",
        "(A in B)",
        "size(A)",
        "A[B]",
        "A[?B].hasValue()",
        "has(A.name)",
        "A.name",
        "A.?name.orValue(B)",
        "[A, B]",
        "[?A.?name]",
        "A.all(x, B)",
        "A.exists(x, B)",
        "A.exists_one(x, B)",
        "size(A.map(x, B))",
        "size(A.filter(x, B))",
        "A.startsWith(B)",
        "A.matches(B)",
        "string(A)",
        "A.split(B)",
        "(type(A) == type(B))",
    ];
    if depth == 0 {
        return format!("dyn({})", random.choice(LEAVES).unwrap());
    }
    let form = random.choice(FORMS).unwrap();
    let mut operand = || {
        let depth = random.u32(..depth);
        format!("dyn({})", random_expression(random, depth))
    };
    let (first, second) = form.split_once('A').unwrap();
    format!("{first}{}{}", operand(), second.replacen('B', &operand(), 1))
}

#[test]
fn results_agree_with_the_cel_librarys_own_evaluator() {
    // The library recurses in large frames.
    std::thread::Builder::new().stack_size(64 << 20).spawn(compare_with_the_library).unwrap().join().unwrap();
}

fn compare_with_the_library() {
    let set = healthy(Kind::JobSet);
    let mut library = cel::Env::stdlib();
    library.add_extension(cel::extensions::strings).unwrap();
    let library = Arc::new(library);
    let mut context = cel::Context::with_env(Arc::clone(&library));
    // Numbers in JSON would become unsigned, so the object is written as a CEL literal.
    let object = context.resolve(&library.parser().parse(&set.to_string()).unwrap()).unwrap();
    context.add_variable_from_value("object", object);

    let mut random = fastrand::Rng::with_seed(1);
    let mut answered = 0;
    for _ in 0..600 {
        let expression = random_expression(&mut random, 2);
        let of_library = |source: &str| context.resolve(&library.parser().parse(source).unwrap());
        let within = |body: &str| format!("[object].all(o, [1].all(x, {body}))");
        let value = of_library(&format!("[object].map(o, [1].map(x, {expression})[0])[0]"));
        let expected = match &value {
            Ok(cel::Value::Bool(flag)) => format!("dyn({expression}) == {flag}"),
            Ok(cel::Value::Int(number)) => format!("dyn({expression}) == {number}"),
            Ok(cel::Value::String(text)) => format!("dyn({expression}) == {text:?}"),
            _ => format!("size([{expression}]) == 1"),
        };
        let holds = judged(&requiring("workload", &within(&expected)), &set, None).is_empty();
        assert_eq!(holds, value.is_ok(), "{expression}: the library gives {value:?}");
        answered += usize::from(holds);
    }
    assert!(answered > 100, "only {answered} expressions had a value");
}
