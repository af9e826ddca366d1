//! The configuration file and the ignore annotation.

use anteroom::engine::{Config, Engine};
use anteroom::rules::example::{JOB, JOBSET, REPLICATED_JOB};
use serde_json::Value;

use crate::support::objects::{NOTHING, configured, edited, findings, object};

const GROUP: &str = "jobset/group-name spec.replicatedJobs[1].groupName";
const TTL: &str = "jobset/job-ttl spec.replicatedJobs[1].template.spec.ttlSecondsAfterFinished";

/// One denial and one warning, in `namespace`.
fn faulty(namespace: &str) -> Value {
    let set = edited(&object(JOB, "ttlSecondsAfterFinished: 60"), REPLICATED_JOB, "groupName: GPU");
    edited(&set, JOBSET, &format!("metadata: {{namespace: {namespace}}}"))
}

fn judged(config: &str, namespace: &str) -> Vec<String> {
    findings(&configured(config), &faulty(namespace), None)
}

#[test]
fn an_empty_file_changes_nothing() {
    for config in ["", "# nothing yet\n", "{}", "\u{feff}mode: enforce\r\nrules:\r\nnamespaces:\r\ndefaults:\r\n"] {
        assert_eq!(judged(config, "ml"), [format!("warn {TTL}"), format!("deny {GROUP}")], "{config:?}");
    }
}

#[test]
fn warn_mode_turns_every_denial_into_a_warning() {
    let config = "mode: warn\nrules: {jobset/job-ttl: deny}";
    assert_eq!(judged(config, "ml"), [format!("warn {TTL}"), format!("warn {GROUP}")]);
}

#[test]
fn the_most_specific_pattern_wins() {
    let config = "rules: {'*': warn, jobset/*: off, jobset/job-*: deny}";
    assert_eq!(judged(config, "ml"), [format!("deny {TTL}")]);
    assert_eq!(judged("rules: {jobset/job-ttl*: deny, jobset/job-ttl: false}", "ml"), [format!("deny {GROUP}")]);
}

#[test]
fn a_later_namespace_entry_wins_over_an_earlier_one_and_over_the_top() {
    let config = "
        rules: {jobset/job-ttl: deny}
        namespaces:
          - {names: [research-*], mode: warn, rules: {jobset/job-ttl: off}}
          - {names: [research-prod], mode: enforce}";
    assert_eq!(judged(config, "ml"), [format!("deny {TTL}"), format!("deny {GROUP}")]);
    assert_eq!(judged(config, "research-nlp"), [format!("warn {GROUP}")]);
    assert_eq!(judged(config, "research-prod"), [format!("deny {GROUP}")]);
}

#[test]
fn the_ignore_annotation_silences_warnings_and_never_denials() {
    let ignore = "metadata: {annotations: {anteroom.dev/ignore: 'jobset/job-ttl, jobset/group-name'}}";
    let set = edited(&faulty("ml"), JOBSET, ignore);
    assert_eq!(findings(&Engine::default(), &set, None), [format!("deny {GROUP}")]);
    assert_eq!(findings(&configured("mode: warn"), &set, None), NOTHING);
    assert_eq!(findings(&configured("rules: {jobset/*: deny}"), &set, None).len(), 2);
}

#[test]
fn a_mistake_is_named_with_its_line_and_a_suggestion() {
    for (config, expected) in [
        ("mode: warn\nrule: {}", r#"line 2: "rule" is no key here; did you mean "rules"?"#),
        ("\nmode: warning", r#"line 2: "warning" is not allowed here; use enforce or warn"#),
        ("rules:\n  pod/port: warn\n  pod/labels: of", r#"line 3: "of" is not allowed here; did you mean "off"?"#),
        (
            "rules:\n  pod/port: warn\n  ray/min-above-mx: warn",
            r#"line 3: "ray/min-above-mx" matches no rule; did you mean "ray/min-above-max"?"#,
        ),
        (
            "namespaces:\n  - names: ['*-prod']",
            r#"line 2: "*-prod" has a "*" that is not at its end; only a prefix can be matched"#,
        ),
        (
            "defaults:\n  - {}\n  - nodeSelectors: {}",
            r#"line 3: "nodeSelectors" is no key here; did you mean "nodeSelector"?"#,
        ),
    ] {
        assert_eq!(Config::parse(config).unwrap_err().to_string(), expected);
    }
    for (config, line) in
        [("mode: warn\nmode: enforce", 2), ("mode: warn\nrules: [a]", 2), ("rules:\n\tpod/port: warn", 2)]
    {
        assert_eq!(Config::parse(config).unwrap_err().line, line, "{config:?}");
    }
}

#[test]
fn text_pasted_from_a_page_gets_the_messages_of_a_manifest() {
    let wrong = [
        ("mode:\u{a0}warn", "line 1: a no-break space"),
        ("rules: {}\nmode:\u{a0}warn\nnamespaces: []", "line 2: a no-break space"),
        ("rules:\n  pod/port:\u{a0}warn", "line 2: a no-break space"),
        ("rules:\n\u{a0}\u{a0}pod/port: warn", "line 2: the line is indented with no-break spaces"),
        ("```yaml\nmode: warn\n```", "line 1: a Markdown code fence"),
        ("mode: warn\n```", "line 2: a Markdown code fence"),
        ("rules:\n\tpod/port: warn", "line 2: a tab is used for indentation; indent with spaces"),
        ("mode: {{ .Values.mode }}", "line 1: `{{` starts a template expression"),
        ("mode: warn\n: warn", "line 2: a key must be"),
        ("mode:\nrules: {}", "line 1: \"mode\" is empty"),
        ("rules:\n  pod/port:\n\nmode: warn", "line 2: \"pod/port\" is empty"),
        ("defaults:\n  - nodeSelector:\n      pool:\n", "line 3: \"pool\" is empty"),
        ("\u{feff}mode:\r\nrules: {}\r\n", "line 1: \"mode\" is empty"),
        ("namespaces:\n  -\n", "line 2: a list item is empty"),
        ("{\n  // for now\n  \"mode\": \"warn\"\n}", "line 2: JSON has no comments"),
        ("{rules: , mode: warning}", "line 1: \"warning\" is not allowed"),
    ]
    .map(|(config, expected)| (Config::parse(config).map(drop).map_err(|error| error.to_string()), expected));
    let is_right =
        |(got, expected): &(Result<(), String>, &str)| got.as_ref().is_err_and(|it| it.starts_with(expected));
    assert!(wrong.iter().all(is_right), "{wrong:#?}");
}

#[test]
fn an_anchor_may_be_used_often_but_not_expand_without_bound() {
    let entries: String = (0..500).map(|team| format!("  - {{names: [team-{team}], mode: *lenient}}\n")).collect();
    let config =
        Config::parse(&format!("mode: enforce\nnamespaces:\n  - {{names: [a], mode: &lenient warn}}\n{entries}"));
    assert_eq!(config.unwrap().mode(Some("team-499")), anteroom::engine::config::Mode::Warn);

    let (names, entries) = (["a"; 2_000].join(","), "  - names: *all\n".repeat(2_000));
    assert!(Config::parse(&format!("namespaces:\n  - names: &all [{names}]\n{entries}")).is_err());
}

#[test]
fn defaults_that_would_break_every_pod_are_refused() {
    let error = Config::parse("defaults:\n  - {}\n  - tolerations: [{key: gpu, operator: Exist}]").unwrap_err();
    assert_eq!(error.line, 3);
    assert!(
        error.reason.contains(": tolerations[0].operator: ") && error.reason.ends_with("[pod/toleration]"),
        "{error}"
    );
}

/// A file that was valid once must stay valid, so this one is only ever added to.
#[test]
fn the_first_format_opens_whole() {
    let engine = configured(include_str!("config-v1.yaml"));
    assert_eq!(findings(&engine, &faulty("research-nlp"), None), [format!("warn {GROUP}")]);
    assert_eq!(engine.config.template_defaults(Some("team-a")).len(), 2);
}

#[test]
fn every_rule_id_of_a_release_still_loads() {
    let ids: Vec<_> = include_str!("released_rule_ids.txt").lines().collect();
    let levels = ids.iter().map(|id| format!("{id}: warn")).collect::<Vec<_>>().join(", ");
    let exception = format!("{{rules: [{}], until: 2027-01-31}}", ids.join(", "));
    let config =
        format!("rules: {{{levels}}}\nnamespaces: [{{names: [a], rules: {{{levels}}}}}]\nexceptions: [{exception}]");
    Config::parse(&config).expect("a rule that is removed belongs in registry::RETIRED");
}
