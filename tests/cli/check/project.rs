//! `.anteroom.yaml`.

use std::sync::Arc;

use anteroom::engine::{Config, Engine};
use anteroom::facts::{Gate, Profile};
use anteroom::model::Operator;

use crate::cli::check::repository::{Repository, column};
use crate::support::check::{edited, example, summary};

#[test]
fn the_nearest_file_upward_counts_and_its_patterns_start_at_its_folder() {
    let repository = Repository::empty();
    repository
        .write(".anteroom.yaml", "namespace: outer")
        .write("team/.anteroom.yaml", "namespace: ml\nexclude: [/jobs/old]\nrules: {ray/min-above-max: warn}")
        .write("team/jobs/a.yaml", edited("raycluster", "minReplicas: 1", "minReplicas: 9"))
        .write("team/jobs/old/b.yaml", example("good/jobset"));
    let check = |flags: &[&str]| {
        let run = repository.run_in("team/jobs", &[&["check", "-ojson"], flags].concat());
        let objects = run.json()["objects"].take();
        (run.code, column(&objects, "file").join(" "), column(&objects, "namespace").remove(0))
    };
    assert_eq!(check(&[]), (0, "a.yaml".into(), "ml".into()));
    assert_eq!(check(&["-n", "flag", "--exclude=a.yaml"]), (0, "old/b.yaml".into(), "flag".into()));
    assert_eq!(check(&["--config=../../.anteroom.yaml"]), (1, "a.yaml old/b.yaml".into(), "outer".into()));
    assert_eq!(check(&["--config=/dev/null"]).2, "");
    let footprint = repository.run_in("team/jobs", &["footprint", "-ojson"]).json();
    assert_eq!(column(&footprint["workloads"], "namespace"), ["ml"]);
}

#[test]
fn the_search_stops_at_the_git_root_and_the_file_in_use_is_named() {
    let repository = Repository::empty();
    repository
        .write(".anteroom.yaml", "mode: warn")
        .write("team/a.yaml", edited("raycluster", "minReplicas: 1", "minReplicas: 9"));
    let run = repository.run_in("team", &["check"]);
    assert!(run.code == 0 && run.stderr.ends_with("/.anteroom.yaml\n"), "{run:?}");

    let run = repository.write("team/.git/HEAD", "").run_in("team", &["check"]);
    assert_eq!((run.code, &*run.stderr), (1, ""));
}

#[test]
fn a_file_adds_to_the_one_that_it_extends() {
    let site = "
        namespace: site
        exclude: ['*.yaml']
        rules: {ray/min-above-max: warn, site/owner: deny}
        policies: [{id: site/team, requireLabels: [team]}, {id: site/owner, requireLabels: [owner]}]";
    let own = "
        extends: ../platform/site.yaml
        rules: {site/owner: warn}
        policies: [{id: site/project, requireLabels: [project]}]";
    let repository = Repository::empty();
    repository.write("platform/site.yaml", site).write("team/.anteroom.yaml", own);
    repository.write("team/jobs/a.yaml", edited("raycluster", "minReplicas: 1", "minReplicas: 9"));
    let report = repository.run_in("team/jobs", &["check", "-ojson"]).json();
    let rules = |severity| {
        let mut found: Vec<_> =
            summary(&report, severity).iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
        found.sort();
        found
    };
    assert_eq!(rules("deny"), ["site/project", "site/team"]);
    assert_eq!(rules("warn"), ["ray/min-above-max", "site/owner"]);
    assert_eq!(report["objects"][0]["namespace"], "site");
}

#[test]
fn a_mistake_in_extending_names_the_file_that_has_it() {
    let policy = "policies: [{id: site/team, requireLabels: [team]}]";
    for (own, site, complaint) in [
        ("extends: absent.yaml", "", "absent.yaml, which is no file"),
        ("extends: site.yaml", "\nmode: strict", "site.yaml: line 2: "),
        ("extends: site.yaml", "extends: .anteroom.yaml", "extends leads in a circle"),
        (&format!("extends: site.yaml\n{policy}"), policy, ".anteroom.yaml: line 2: site/team is defined twice"),
    ] {
        let run = Repository::empty().write(".anteroom.yaml", own).write("site.yaml", site).check(&[]);
        assert!(run.code == 2 && run.stderr.contains(complaint), "{run:?}");
    }
    let refusal = Config::parse("mode: warn\nextends: site.yaml").unwrap_err().to_string();
    assert!(refusal.starts_with("line 2: the server does not follow extends"), "{refusal}");
}

#[test]
fn cluster_from_starts_at_the_files_folder_and_yields_to_the_flag() {
    let repository = Repository::empty();
    let account = |name: &str| format!("apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}}}\n");
    repository
        .write(".anteroom.yaml", "clusterFrom: platform")
        .write("platform/a.yaml", account("default"))
        .write("other.yaml", account("trainer"))
        .write(
            "jobs/set.yaml",
            edited("jobset", "containers:", "serviceAccountName: trainer\n              containers:"),
        );
    let misses_account = |flags: &[&str]| {
        let report = repository.run_in("jobs", &[&["check", "-ojson"], flags].concat()).json();
        summary(&report, "warn")
            .iter()
            .any(|it| it.starts_with("cluster/service-account-missing spec.replicatedJobs[0]"))
    };
    assert!(misses_account(&[]) && !misses_account(&["--cluster-from=../other.yaml"]));

    let run = repository.write(".anteroom.yaml", "clusterFrom: ['-']").check(&[]);
    assert!(run.code == 2 && run.stderr.contains("clusterFrom") && !run.stderr.contains("<stdin>"), "{run:?}");
}

#[test]
fn flags_win_over_each_version_and_gate_and_a_reload_replaces_the_rest() {
    let flags =
        Profile { kuberay: "1.6".parse().ok(), gates: "RayCronJob=false".parse().unwrap(), ..Profile::default() };
    let text = "kubernetesVersion: 1.30\nkuberayVersion: 1.4\nfeatureGates: {RayCronJob: true, RestartJob: true}";
    let engine =
        Engine { flags: flags.clone(), ..Engine::default() }.configured(Arc::new(Config::parse(text).unwrap()));
    let target = &engine.target;
    assert_eq!((target.kubernetes().unwrap().minor, target.version(Operator::KubeRay).minor), (30, 6));
    assert!(target.is_on(Gate::RestartJob) && !target.is_on(Gate::RayCronJob));
    assert_eq!(engine.configured(Arc::default()).target.told, flags);
}

#[test]
fn a_mistake_is_reported_with_the_file_and_line() {
    for (text, complaint) in [
        ("mode: warn\nkuberayVersion: newest", "line 2: \"newest\" is not a version"),
        ("featureGates:\n  RayCronjob: true", "did you mean \"RayCronJob\"?"),
        ("excludes: [a]", "did you mean \"exclude\"?"),
        ("exclude: tests/", "line 1: this must be a list"),
        ("exclude: [*.tmpl.yaml]", "a text that starts with `*` needs quotes"),
        ("featureGates: RayCronJob=true", "line 1: this must be a mapping"),
        ("featureGates: {RayCronJob: enabled}", "line 1: this must be true or false"),
        ("namespace: [a, b]", "line 1: this must be a single value"),
        ("render: true", "\"render\" is no key here"),
        ("cluster: true", "\"cluster\" is no key here"),
    ] {
        let run = Repository::empty().write(".anteroom.yaml", text).check(&[]);
        assert!(run.code == 2 && run.stderr.contains(".anteroom.yaml: ") && run.stderr.contains(complaint), "{run:?}");
    }
}
