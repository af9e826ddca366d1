//! Who is denied, and who would be: in the log, and in metrics.

use std::fs;

use anteroom::admission::probe;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::live::server::samples::{FIELD, PATH, RULE, assert_denied, invalid, valid};
use crate::support::server::{Server, poll};

fn start(config_text: &str, flags: &[&str]) -> (Server, NamedTempFile) {
    let config = NamedTempFile::new().unwrap();
    fs::write(&config, config_text).unwrap();
    (Server::start(&[&["--config", config.path().to_str().unwrap()], flags].concat()), config)
}

/// Has ada create `object`, or do what `changes` to the request say.
fn send(server: &Server, object: &Value, changes: Value) -> Value {
    let mut review = probe::review("1", object, None);
    review["request"]["userInfo"] = json!({"username": "ada", "groups": ["ml"]});
    json_patch::merge(&mut review["request"], &changes);
    server.connect().post(PATH, review.to_string().as_bytes()).unwrap().review("1")
}

/// The series of one metric that are not 0, without its name.
fn counted(server: &Server, metric: &str) -> Vec<String> {
    let scrape = server.scrape();
    let series = scrape.lines().filter_map(|line| line.strip_prefix("anteroom_")?.strip_prefix(metric));
    let mut series: Vec<_> = series.filter(|series| !series.ends_with(" 0")).map(String::from).collect();
    series.sort();
    series
}

#[test]
fn a_would_be_denial_is_logged_and_counted_as_such_and_stays_a_warning_in_the_released_series() {
    let (server, _config) = start("mode: warn", &[]);
    let mut silenced = invalid();
    silenced["metadata"]["annotations"] = json!({"anteroom.dev/ignore": RULE});
    // Enforcement would let this update through too.
    let inherited = json!({"operation": "UPDATE", "oldObject": invalid()});
    for (object, changes) in [(invalid(), inherited), (invalid(), json!({"dryRun": true})), (silenced, json!({}))] {
        assert_eq!(send(&server, &object, changes)["allowed"], true);
    }

    let mut lines = poll("both are logged", || Some(server.events("would deny")).filter(|lines| lines.len() == 2));
    lines[0].as_object_mut().unwrap().remove("timestamp");
    let expected = json!({
        "level": "INFO", "message": "would deny", "uid": "1", "user": "ada", "kind": "JobSet", "namespace": "ml",
        "name": "train", "operation": "CREATE", "dry_run": true, "rules": RULE, "fields": FIELD,
    });
    assert_eq!(lines[0], expected);
    assert_eq!(counted(&server, "verdicts_total"), [r#"{verdict="warned"} 1"#, r#"{verdict="would_deny"} 2"#]);
    assert_eq!(counted(&server, "denials_total"), [r#"{rule="jobset/subdomain",verdict="would_deny"} 2"#]);
    assert_eq!(counted(&server, "findings_total"), [r#"{rule="jobset/subdomain",severity="warn"} 2"#]);
    let released = [
        r#"{phase="validate",kind="JobSet",operation="CREATE",verdict="allowed"} 1"#,
        r#"{phase="validate",kind="JobSet",operation="CREATE",verdict="warned"} 1"#,
        r#"{phase="validate",kind="JobSet",operation="UPDATE",verdict="warned"} 1"#,
    ];
    assert_eq!(counted(&server, "reviews_total"), released);
}

#[test]
fn a_policys_new_warning_is_logged_and_counted_even_if_it_is_silenced() {
    let (server, _config) = start("policies: [{id: site/team, severity: warn, requireLabels: [team]}]", &[]);
    let mut silenced = valid();
    silenced["metadata"]["annotations"] = json!({"anteroom.dev/ignore": "site/team"});
    let inherited = json!({"operation": "UPDATE", "oldObject": valid()});
    for (object, changes) in [(valid(), inherited), (valid(), json!({})), (silenced, json!({}))] {
        assert_eq!(send(&server, &object, changes)["allowed"], true);
    }

    let mut lines = poll("both are logged", || Some(server.events("policy warned")).filter(|lines| lines.len() == 2));
    lines[0].as_object_mut().unwrap().remove("timestamp");
    let expected = json!({
        "level": "INFO", "message": "policy warned", "uid": "1", "user": "ada", "kind": "JobSet", "namespace": "ml",
        "name": "train", "operation": "CREATE", "dry_run": false, "rules": "site/team", "fields": "metadata.labels",
    });
    assert_eq!(lines[0], expected);
    assert_eq!(counted(&server, "policy_warnings_total"), [r#"{rule="site/team"} 2"#]);
    assert_eq!(counted(&server, "denials_total"), [""; 0]);
}

#[test]
fn a_denial_names_its_user_and_its_first_fields_and_counts_once_for_each_rule() {
    let server = Server::start(&[]);
    let mut object = valid();
    let job = |index| {
        let mut job = valid()["spec"]["replicatedJobs"][0].take();
        json_patch::merge(&mut job, &json!({"name": format!("job-{index}"), "replicas": -1}));
        job
    };
    object["spec"]["replicatedJobs"] = (0..12).map(job).collect();
    send(&server, &object, json!({"userInfo": {"username": "x".repeat(1000)}}));

    let line = server.event("denied");
    let fields: Vec<_> = (0..10).map(|index| format!("spec.replicatedJobs[{index}].replicas")).collect();
    assert_eq!((&line["user"], &line["fields"]), (&json!("x".repeat(253)), &json!(fields.join(","))));
    assert_eq!(counted(&server, "denials_total"), [r#"{rule="jobset/replicas-negative",verdict="denied"} 1"#]);
}

#[test]
fn the_split_by_namespace_is_bounded_and_loses_no_count() {
    let server = Server::start(&["--metrics-by-namespace", "--metrics-by-dry-run", "--metrics-max-series=2"]);
    for (namespace, dry_run) in [("no\"name", false), ("a", false), ("a", true), ("b", false), ("a", false)] {
        assert_denied(&send(&server, &invalid(), json!({"namespace": namespace, "dryRun": dry_run})));
    }
    let splits = [r#""_other",dry_run="false"} 2"#, r#""a",dry_run="false"} 2"#, r#""a",dry_run="true"} 1"#];
    let series = |labels: &str| splits.map(|split| format!("{{{labels},workload_namespace={split}"));
    assert_eq!(counted(&server, "verdicts_total"), series(r#"verdict="denied""#));
    assert_eq!(counted(&server, "denials_total"), series(r#"rule="jobset/subdomain",verdict="denied""#));
    assert_eq!(counted(&server, "findings_total"), [r#"{rule="jobset/subdomain",severity="deny"} 5"#]);
}

#[test]
fn the_series_of_policies_and_exceptions_follow_the_configuration() {
    let (server, config) = start("", &[]);
    let findings = |rule: &str| server.metric(&format!(r#"anteroom_findings_total{{rule="{rule}",severity="deny"}}"#));
    let ends = || counted(&server, "exception_end_timestamp_seconds");
    assert_eq!((findings(RULE), findings("site/team"), ends()), (Some(0.0), None, vec![]));

    let text = r#"
policies: [{id: site/team, requireLabels: [team]}]
exceptions:
  - {rules: [site/team, jobset/*], until: 2030-01-01}
  - {rules: [site/team, jobset/*], until: 2020-01-01, reason: renewed since}
  - {rules: [site/team], namespaces: [ml, research-*], until: 2000-01-01}
"#;
    fs::write(&config, text).unwrap();
    server.event("configuration reloaded");
    assert_eq!(findings("site/team"), Some(0.0));
    let expected = [
        r#"{rules="site/team",namespaces="ml,research-*"} 946771200"#,
        r#"{rules="site/team,jobset/*",namespaces="*"} 1893542400"#,
    ];
    assert_eq!(ends(), expected);

    fs::write(&config, "mode: enforce").unwrap();
    poll("the exceptions are gone", || ends().is_empty().then_some(()));
}
