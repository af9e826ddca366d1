//! A mistake in a policy is an error when the file is read, with its line.

use anteroom::engine::Config;

#[test]
fn each_is_named_with_its_line() {
    for (rest, line, reason) in [
        ("    require: workload.gpuz > 0", 4, r#"workload has no field "gpuz"; did you mean "gpus"?"#),
        ("    require: workload.groups.all(g, g.rol == 'a')", 4, r#"workload.groups[] has no field "rol""#),
        ("    require: workload.groups.filter(g, true).all(g, g.pod.gpu == 0)", 4, r#"pod has no field "gpu""#),
        ("    require: workload.gpus.count > 0", 4, r#"workload.gpus has no field "count""#),
        ("    require: has(object.spec.suspnd)", 4, r#"did you mean "suspend"?"#),
        ("    require: worklod.gpus > 0", 4, r#"did you mean "workload"?"#),
        ("    require: workload.name.beginsWith('a')", 4, r#""beginsWith" is no function here"#),
        ("    require: workload.gpus >", 4, "this is no CEL"),
        ("    require: workload.gpus", 3, "neither true nor false"),
        ("    require: workload.name > 3", 3, "types that do not go together"),
        ("    require: workload.gpus == 0 || workload.cpus / workload.gpus <= 12", 3, "cpus is a double"),
        ("    require: workload.gpus > 0 || workload.memory <= '64Gi'", 3, "do not go together"),
        ("    require: workload.name.matches('^(a')", 4, "no regular expression"),
        ("    require: object.spec.?workerGroupSpecs.orValue([]).all(w, w.maxReplica < 9)", 4, r#""maxReplicas"?"#),
        ("    require: workload.groups.all(g, g.role != 'Head')", 4, r#"did you mean "head"?"#),
        ("    maxTotal: {gpu: 4}", 4, "nvidia.com/gpu"),
        ("    images: {denyTags: [':latest']}", 3, "is no tag"),
        ("    images: {allow: ['https://example.com/*']}", 3, "is a URL"),
        ("    requireLabels: [a]\n    match: {kinds: []}", 3, "matches no kind"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap], until: 27-01-31}", 6, "is no date"),
        ("    require: group.gpus == 0", 3, r#"needs "each: group""#),
        ("    match: {kinds: [JobSet]}\n    require: has(object.spec.entrypoint)", 3, r#"no field "entrypoint""#),
        ("    maxTotal: {nvidia.com/gpu: lots}", 4, r#""lots" is no amount"#),
        ("    maxTotal: {cpus: 4}", 4, r#"did you mean "cpu"?"#),
        ("    requireLabel: [a]", 4, r#"did you mean "requireLabels"?"#),
        ("    requireLabels: [a b]", 4, "the label key"),
        ("    images: {}", 3, "needs exactly one of"),
        ("    requireLabels: [a]\n    maxTotal: {cpu: 1}", 3, "needs exactly one of"),
        ("    requireLabels: [a]\n    match: {kinds: [Jobset]}", 5, r#"did you mean "JobSet"?"#),
        ("    requireLabels: [a]\n    match: {selector: {matchLabel: {}}}", 5, r#"did you mean "matchLabels"?"#),
        ("    requireLabels: [a]\n  - {id: site/cap, requireLabels: [b]}", 5, "site/cap is defined twice"),
        ("    requireLabels: [a]\n  - {id: cap, requireLabels: [b]}", 5, "is no policy id"),
        ("    requireLabels: [a]\nrules:\n  site/cup: warn", 6, r#"did you mean "site/cap"?"#),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cup], until: 2027-01-01}", 6, r#""site/cap"?"#),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [ray/nope], until: 2027-01-01}", 6, "matches no rule"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap], until: 2027-02-30}", 6, "is no date"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap]}", 6, "until"),
    ] {
        let error = Config::parse(&format!("mode: enforce\npolicies:\n  - id: site/cap\n{rest}\n")).unwrap_err();
        assert!(error.line == line && error.reason.contains(reason), "{rest}\n{error}");
    }
}

#[test]
fn an_expression_that_is_too_long_or_too_deep_is_refused() {
    let parse = |require: &str| Config::parse(&format!("policies: [{{id: site/a, require: '{require}'}}]"));
    for (require, reason) in [
        ("1 + ".repeat(600), "longer than"),
        ("(".repeat(900) + "true" + &")".repeat(900), "no CEL"),
        ("1+".repeat(990) + "1>0", "no CEL"),
        ("object".to_owned() + &".a".repeat(990), "no CEL"),
        ("[1].all(a, ".repeat(20) + "true" + &")".repeat(20), "levels"),
    ] {
        let error = parse(&require).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
    parse(&("1+".repeat(25) + "1>0")).unwrap();
}
