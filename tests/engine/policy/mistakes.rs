//! A mistake in a policy is an error when the file is read, with its line.

use anteroom::engine::Config;

#[test]
fn each_is_named_with_its_line() {
    for (rest, line, reason) in [
        ("    require: workload.gpuz > 0", 4, r#"workload has no field "gpuz"; did you mean "gpus"?"#),
        ("    require: workload.groups.all(g, g.rol == 'a')", 4, r#"g has no field "rol"; did you mean "role"?"#),
        ("    require: workload.groups.filter(g, true).all(g, g.pod.gpu == 0)", 4, r#"pod has no field "gpu""#),
        ("    require: workload.gpus.count > 0", 4, r#"workload.gpus has no field "count""#),
        ("    require: has(object.spec.suspnd)", 4, r#"did you mean "suspend"?"#),
        ("    require: worklod.gpus > 0", 4, r#"did you mean "workload"?"#),
        ("    require: workload.name.beginsWith('a')", 4, r#""beginsWith" is not a known function"#),
        ("    require: workload.gpus >", 4, "this is not valid CEL"),
        ("    require: workload.gpus", 4, "workload.gpus is an int, which is neither true nor false"),
        ("    require: workload.name > 3", 4, "workload.name is a string, and 3 is an int"),
        (
            "    require: workload.gpus == 0 || workload.cpus / workload.gpus <= 12",
            4,
            "workload.cpus is a double, and workload.gpus is an int; convert",
        ),
        ("    require: workload.gpus > 0 || workload.memory <= '64Gi'", 4, r#"write quantity("64Gi")"#),
        ("    require: workload.name.matches('^(a')", 4, r#"expression "^(a" is not valid"#),
        ("    require: object.spec.?workerGroupSpecs.orValue([]).all(w, w.maxReplica < 9)", 4, r#""maxReplicas"?"#),
        ("    require: workload.groups.all(g, g.role != 'Head')", 4, r#"did you mean "head"?"#),
        ("    require: workload.kind in ['Jobset', 'PyTorchJob']", 4, r#"did you mean "JobSet"?"#),
        ("    require: workload.gpus == '0' || workload.gpus in ['1']", 4, "workload.gpus is an int"),
        ("    require: workload.gpus != '0'", 4, "workload.gpus is an int"),
        ("    require: workload.deadline <= 3600", 4, "workload.deadline is a duration, and 3600 is an int"),
        ("    require: workload.deadline <= '72h'", 4, r#"write duration("72h")"#),
        ("    require: workload.deadline <= duration('3d')", 4, "is not a duration"),
        ("    require: workload.memory <= quantity('8GB')", 4, "is not a quantity"),
        ("    require: workload.labels.team > 1", 4, "workload.labels.team is a string"),
        ("    require: workload.ray.?suspend == true", 4, "workload.ray.?suspend is an optional(bool)"),
        ("    require: workload.ray.headGroupSpec.serviceTyp == ''", 4, r#"did you mean "serviceType"?"#),
        ("    require: container.spec.securityContext.runAsUser == '0'", 4, "runAsUser is an int"),
        ("    require: container.command.startsWith('a')", 4, "container.command is a list(string)"),
        ("    require: \"!('nvidia.com/GPU' in container.limits)\"", 4, r#"did you mean "nvidia.com/gpu"?"#),
        ("    maxTotal: {gpu: 4}", 4, "nvidia.com/gpu"),
        ("    images: {denyTags: [':latest']}", 3, "is not a tag"),
        ("    images: {allow: ['https://example.com/*']}", 3, "is a URL"),
        ("    requireLabels: [a]\n    match: {kinds: []}", 3, "matches no kind"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap], until: 27-01-31}", 6, "is not a date"),
        ("    require: group.gpus == 0", 3, r#"needs "each: group""#),
        ("    match: {kinds: [JobSet]}\n    require: has(object.spec.entrypoint)", 3, r#"no field "entrypoint""#),
        ("    maxTotal: {nvidia.com/gpu: lots}", 4, r#""lots" is not an amount"#),
        ("    maxTotal: {cpus: 4}", 4, r#"did you mean "cpu"?"#),
        ("    requireLabel: [a]", 4, r#"did you mean "requireLabels"?"#),
        ("    requireLabels: [a b]", 4, "the label key"),
        ("    images: {}", 3, "needs exactly one of"),
        ("    requireLabels: [a]\n    maxTotal: {cpu: 1}", 3, "needs exactly one of"),
        ("    requireLabels: [a]\n    match: {kinds: [Jobset]}", 5, r#"did you mean "JobSet"?"#),
        ("    requireLabels: [a]\n    match: {selector: {matchLabel: {}}}", 5, r#"did you mean "matchLabels"?"#),
        ("    requireLabels: [a]\n  - {id: site/cap, requireLabels: [b]}", 5, "site/cap is defined twice"),
        ("    requireLabels: [a]\n  - {id: cap, requireLabels: [b]}", 5, "is not a policy id"),
        ("    requireLabels: [a]\nrules:\n  site/cup: warn", 6, r#"did you mean "site/cap"?"#),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cup], until: 2027-01-01}", 6, r#""site/cap"?"#),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [ray/nope], until: 2027-01-01}", 6, "matches no rule"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap], until: 2027-02-30}", 6, "is not a date"),
        ("    requireLabels: [a]\nexceptions:\n  - {rules: [site/cap]}", 6, "until"),
    ] {
        let error = Config::parse(&format!("mode: enforce\npolicies:\n  - id: site/cap\n{rest}\n")).unwrap_err();
        assert!(error.line == line && error.reason.contains(reason), "{rest}\n{error}");
    }
}

#[test]
fn what_can_never_match_is_a_mistake() {
    let policy = |keys: &str| format!("policies:\n  - {{id: site/a, {keys}}}");
    let matching = |scope: &str| policy(&format!("requireLabels: [a], match: {scope}"));
    let expression = |requirement: &str| matching(&format!("{{selector: {{matchExpressions: [{requirement}]}}}}"));
    for (config, reason) in [
        (policy("maxTotal: {nvidia.com/GPU: 8}"), r#"did you mean "nvidia.com/gpu"?"#),
        (policy("maxTotal: {nvidia.com/gpus: 8}"), r#"did you mean "nvidia.com/gpu"?"#),
        (policy("maxTotal: {hugepages-2MB: 8}"), "is not a known resource"),
        (policy("images: {allow: , denyTags: [latest]}"), r#""allow" is empty"#),
        (policy("images: {allow: ['example.com/.*']}"), "matches no image"),
        (policy("images: {allow: ['a/b,c/*']}"), "matches no image"),
        (policy("images: {denyTags: ['latest,dev']}"), "is not a tag"),
        (matching("{namespaces: [team-.*]}"), r#"write "team-*""#),
        (matching("{namespaces: ['a,b']}"), "an entry of its own"),
        (matching("{namespaces: [Team-A]}"), "can never match a namespace"),
        (matching("{namespaces: []}"), "is empty"),
        (matching("{namespaceSelector: {matchLabels: {tier: 'team-*'}}}"), "the label value"),
        (matching("{selector: {matchLabels: {'a b': c}}}"), "the label key"),
        (expression("{key: a, operator: In}"), "no value of the label"),
        (expression("{key: a, operator: Exists}, {key: a, operator: DoesNotExist}"), "no value of the label"),
        ("namespaces:\n  - {names: [prod-.*], mode: enforce}".to_owned(), "can never match a namespace"),
        ("defaults:\n  - {namespaces: [a_b]}".to_owned(), "can never match a namespace"),
        ("defaults:\n  - {whenRequests: nvidia.com/GPU}".to_owned(), "did you mean"),
        ("exceptions:\n  - {rules: [ray/*], names: [ml/big], until: 2027-01-01}".to_owned(), "a workload"),
        ("controllers:\n  - system:serviceaccount:kuberay-operator".to_owned(), "can never match a user"),
    ] {
        let error = Config::parse(&config).unwrap_err();
        assert!(error.line == 2 && error.reason.contains(reason), "{config}\n{error}");
    }
}

#[test]
fn every_start_of_a_name_can_match() {
    let image = format!("localhost:5000/a-b/c_d:1.2@sha256:{}", "0".repeat(64));
    for (name, config) in [
        ("team-a", "namespaces: [{names: ['NAME']}]"),
        ("system:serviceaccount:a-b:c.d", "controllers: ['NAME']"),
        (&image, "policies: [{id: site/a, images: {allow: ['NAME']}}]"),
        ("my-registry.example.com/a", "policies: [{id: site/a, images: {allow: ['NAME']}}]"),
        ("v1.2-rc", "policies: [{id: site/a, images: {denyTags: ['NAME']}}]"),
    ] {
        for pattern in (0..=name.len()).map(|end| format!("{}*", &name[..end])).chain([name.to_owned()]) {
            Config::parse(&config.replace("NAME", &pattern)).unwrap();
        }
    }
}

#[test]
fn an_expression_that_is_too_long_or_too_deep_is_refused() {
    let parse = |require: &str| Config::parse(&format!("policies: [{{id: site/a, require: '{require}'}}]"));
    for (require, reason) in [
        ("1 + ".repeat(600), "longer than"),
        ("(".repeat(900) + "true" + &")".repeat(900), "not valid CEL"),
        ("1+".repeat(990) + "1>0", "not valid CEL"),
        ("object".to_owned() + &".a".repeat(990), "not valid CEL"),
        ("[1].all(a, ".repeat(40) + "true" + &")".repeat(40), "not valid CEL"),
    ] {
        let error = parse(&require).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
    parse(&("1+".repeat(25) + "1>0")).unwrap();
}

#[test]
fn an_expression_loads_if_any_of_its_alternatives_can_match() {
    for require in [
        "workload.kind in ['PyTorchJob', 'RayCluster']",
        "group.role in ['head', 'worker', 'launcher']",
        "'gpu' in group.pod.requests || 'cpu' in group.pod.requests",
        "group.gpus == '0' || group.gpus == 0",
    ] {
        Config::parse(&format!("policies: [{{id: site/a, each: group, require: \"{require}\"}}]")).unwrap();
    }
}
