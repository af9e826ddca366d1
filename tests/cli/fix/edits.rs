//! The exact text that each kind of edit leaves.

use anteroom::engine::Engine;
use anteroom::rules::Safety::{self, Safe, Unsafe};

use crate::cli::fix::fixed;

/// A JobSet whose Pod spec is `pod`.
fn jobset(pod: &str) -> String {
    let head = "apiVersion: jobset.x-k8s.io/v1alpha2\nkind: JobSet\nmetadata: {name: a}\nspec:\n  replicatedJobs:\n  \
                - name: w\n    template:\n      spec:\n        template:\n          spec:\n";
    pod.lines().fold(head.to_owned(), |text, line| format!("{text}            {line}\n"))
}

/// The same with one container, whose other lines are `lines`.
fn container(lines: &str) -> String {
    jobset(&format!("containers:\n- name: main\n  image: python:3.13\n  {}", lines.replace('\n', "\n  ")))
}

#[track_caller]
fn assert_becomes(limit: Safety, before: &str, after: &str) {
    let with = |limit| String::from_utf8(fixed(&Engine::default(), before.as_bytes(), limit)).unwrap();
    assert_eq!(with(limit), after);
    if limit == Unsafe {
        assert_eq!(with(Safe), before);
    }
}

#[test]
fn a_value_is_quoted_as_it_is_written() {
    for written in ["1.10", "0755", "yes", "0x1F", "1e3", "1_000", "99999999999999999999"] {
        let env = |value: &str| container(&format!("env:\n- name: A\n  value: {value} # why"));
        assert_becomes(Safe, &env(written), &env(&format!("\"{written}\"")));
    }
    assert_becomes(Unsafe, &container("args:\n- echo \"a\": b"), &container("args:\n- 'echo \"a\": b'"));
}

#[test]
fn quotes_are_removed_safely_only_if_the_value_reads_the_same_without() {
    let with = |value| container(&format!("securityContext: {{runAsUser: {value}}}"));
    assert_becomes(Safe, &with("'1000'"), &with("1000"));
    assert_becomes(Unsafe, &with("'010'"), &with("10"));
    assert_becomes(Safe, &container("tty: \"true\""), &container("tty: true"));
}

#[test]
fn a_guess_keeps_the_quotes_that_were_there() {
    for quote in ["", "'", "\""] {
        let with = |key, value| container(&format!("{quote}{key}{quote}: &policy {quote}{value}{quote}"));
        assert_becomes(Unsafe, &with("imagePulPolicy", "always"), &with("imagePullPolicy", "Always"));
    }
}

#[test]
fn an_anchor_is_rewritten_only_if_every_use_needs_it() {
    let env = |value| container(&format!("env: [{{name: A, value: &n {value}}}, {{name: B, value: *n}}]"));
    assert_becomes(Safe, &env("4"), &env("\"4\""));
    let mixed = container("securityContext: {runAsUser: &n 4}\nenv: [{name: A, value: *n}]");
    assert_becomes(Unsafe, &mixed, &mixed);
    let merged =
        |key| jobset(&format!("containers:\n- &base {{name: a, {key}: python:3.13}}\n- {{<<: *base, name: b}}"));
    assert_becomes(Unsafe, &merged("imge"), &merged("image"));
}

#[test]
fn keys_that_slipped_are_indented_where_they_stand() {
    assert_becomes(
        Unsafe,
        &container("resources:\nlimits: # hard\n  cpu: 1\n# soft\nrequests: {cpu: 1}"),
        &container("resources:\n  limits: # hard\n    cpu: 1\n# soft\n  requests: {cpu: 1}"),
    );
    assert_becomes(
        Unsafe,
        &container("nodeSelector: # where\n  pool: a"),
        &jobset("containers:\n- name: main\n  image: python:3.13\nnodeSelector: # where\n  pool: a"),
    );
}

#[test]
fn a_key_in_the_wrong_place_is_moved() {
    assert_becomes(
        Unsafe,
        &container("nodeSelector:\n  pool: a # why\ntty: true"),
        &jobset("containers:\n- name: main\n  image: python:3.13\n  tty: true\nnodeSelector:\n  pool: a # why"),
    );
    assert_becomes(
        Unsafe,
        &jobset("containers: [{name: a, hostIPC: true, image: b}]"),
        &jobset("containers: [{name: a, image: b}]\nhostIPC: true"),
    );
    assert_becomes(
        Unsafe,
        &jobset("workingDir: /a\ncontainers: [{name: a, image: b}]"),
        &jobset("containers: [{name: a, image: b, workingDir: /a}]"),
    );
    let either = jobset("workingDir: /a\ncontainers: [{name: a, image: b}, {name: c, image: b}]");
    assert_becomes(Unsafe, &either, &either);
}

#[test]
fn a_rename_never_replaces_another_key() {
    let both = container("imge: other");
    assert_becomes(Unsafe, &both, &both);
}

#[test]
fn a_fix_reaches_into_embedded_yaml_however_that_is_written() {
    let job = |text: &str| {
        let head = "apiVersion: ray.io/v1\nkind: RayJob\nmetadata: {name: a}\n";
        format!(
            "{head}spec:\n  entrypoint: python a.py\n  clusterSelector: {{ray.io/cluster: a}}\n  runtimeEnvYAML: {text}\n"
        )
    };
    for (before, after) in [
        (
            "|\n    env_vars:\n      A1: 1 # 1\n      B: 1.10",
            "|\n    env_vars:\n      A1: \"1\" # 1\n      B: \"1.10\"",
        ),
        (r#""env_vars:\n  A: 1""#, r#""env_vars:\n  A: \"1\"""#),
        ("'config: {eager_install: ''false''}'", "'config: {eager_install: false}'"),
        (r#""config: {eager_install: \"false\"}""#, r#""config: {eager_install: false}""#),
        ("'env_vars: {A: true}'", r#"'env_vars: {A: "true"}'"#),
    ] {
        assert_becomes(Safe, &job(before), &job(after));
    }
    assert_becomes(Unsafe, &job(r#"'{"env_var": {}}'"#), &job(r#"'{"env_vars": {}}'"#));
}

#[test]
fn a_quantity_becomes_bytes_and_stays_a_string() {
    let cluster =
        |size| crate::support::check::edited("raycluster", "num-cpus: \"0\"", &format!("object-store-memory: {size}"));
    assert_becomes(Safe, &cluster("2Gi"), &cluster("\"2147483648\""));
    assert_becomes(Unsafe, &cluster("512m"), &cluster("\"536870912\""));
}

#[test]
fn a_value_is_not_written_in_place_of_the_missing_object_that_would_hold_it() {
    let mut engine = Engine::default();
    engine.target.told.gates = "InPlaceRestart=true".parse().unwrap();
    let without_job_spec = "apiVersion: jobset.x-k8s.io/v1alpha2\nkind: JobSet\nmetadata: {name: a}\nspec:\n  \
        failurePolicy: {restartStrategy: InPlaceRestart}\n  replicatedJobs:\n  - {name: w, template: {}}\n";
    let found = crate::cli::fix::findings(&engine, without_job_spec);
    let backoff = found.iter().find(|found| found.finding.rule.id == "jobset/in-place-backoff-limit").unwrap();
    assert_eq!(backoff.finding.field.to_string(), "spec.replicatedJobs[0].template.spec");
    assert_eq!(fixed(&engine, without_job_spec.as_bytes(), Unsafe), without_job_spec.as_bytes());
}
