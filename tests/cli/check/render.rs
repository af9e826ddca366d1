//! `--render`, with the real programs.

use std::env;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::cli::check::repository::{Repository, column};
use crate::support::check::{Run, command, edited, example, findings, run, summary};

const TOO_MANY: &str = "ray/min-above-max spec.workerGroupSpecs[0].minReplicas";

/// With only Helm and `kustomizer` on `PATH`.
fn render(repository: &Repository, kustomizer: &str, args: &[&str]) -> Run {
    let tools = Repository::empty();
    for program in ["helm", kustomizer] {
        let found = env::split_paths(&env::var_os("PATH").unwrap()).map(|it| it.join(program)).find(|it| it.is_file());
        symlink(found.unwrap_or_else(|| panic!("{program} is not on PATH")), tools.path(program)).unwrap();
    }
    let mut command = command();
    command.env("PATH", tools.path("")).env("HOME", tools.path("")).current_dir(repository.path(""));
    run(command.args(["check", "--render"]).args(args), "")
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_healthy_repository_passes() {
    for kustomizer in ["kustomize", "kubectl"] {
        let run = render(&Repository::healthy(), kustomizer, &["-ojson", "--deny-warnings"]);
        assert_eq!(run.code, 0, "{run:?}");
        assert_eq!(
            column(&run.json()["objects"], "renderedFrom"),
            ["", "base", "chart", "overlays/dev", "overlays/prod"]
        );
        assert_eq!(run.json()["passedOver"], json!({"otherTemplate": 1, "unrelated": 7}));
    }
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_fault_that_is_patched_in_is_found_with_its_origin() {
    let patch = "- {op: replace, path: /spec/workerGroupSpecs/0/minReplicas, value: 9}";
    for (changed, text, folder, file) in [
        ("overlays/prod/more.yaml", patch, "overlays/prod", "overlays/prod/Kustomization"),
        ("chart/values.yaml", "fewest: 9", "chart", "chart/templates/cluster.yaml"),
    ] {
        let repository = Repository::healthy();
        assert_eq!(repository.write(changed, text).check(&[]).code, 0);

        let run = render(&repository, "kubectl", &["-ojson"]);
        let report = run.json();
        assert_eq!((run.code, summary(&report, "deny")), (1, vec![TOO_MANY.to_owned()]));
        let denied = report["objects"].as_array().unwrap().iter().find(|object| object["allowed"] == false).unwrap();
        assert_eq!([&denied["renderedFrom"], &denied["file"]], [folder, file]);
        assert!(denied["findings"][0]["line"].is_null(), "a line of the output is no line of the file");

        let text = render(&repository, "kustomize", &[]).stdout;
        assert!(text.contains(&format!("rendered from: {folder}\n")) && text.contains("minReplicas: 9"), "{text}");
        let annotation = render(&repository, "kustomize", &["-ogithub"]).stdout;
        assert!(annotation.starts_with(&format!("::error file={file},title=ray/min-above-max::")), "{annotation}");
    }
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn what_cannot_be_rendered_is_exit_2_and_hides_nothing_else() {
    let repository = Repository::healthy();
    repository.write("chart/templates/guard.yaml", "{{ required \"name a queue\" .Values.queue }}");
    let run = render(&repository, "kustomize", &["-ojson"]);
    let report = run.json();
    assert_eq!((run.code, column(&report["errors"], "file")), (2, vec!["chart/Chart.yaml".to_owned()]));
    assert!(column(&report["errors"], "message")[0].contains("name a queue"), "{report}");
    assert_eq!(column(&report["objects"], "file").len(), 4);
    assert_eq!(render(&repository, "kustomize", &["--exclude=chart"]).code, 0);
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_subchart_is_rendered_once_with_its_parents_values() {
    let repository = Repository::empty();
    let template = edited("raycluster", "minReplicas: 1", "minReplicas: {{ .Values.fewest }}");
    repository
        .write("Chart.yaml", "apiVersion: v2\nname: site\nversion: 1.0.0")
        .write("values.yaml", "ray: {fewest: 9}")
        .write("charts/ray/Chart.yaml", "apiVersion: v2\nname: ray\nversion: 1.0.0")
        .write("charts/ray/templates/cluster.yaml", template);
    let report = render(&repository, "kustomize", &["-ojson", "-n", "ml", "--kubernetes-version=1.34"]).json();
    assert_eq!(column(&report["objects"], "file"), ["charts/ray/templates/cluster.yaml"]);
    assert_eq!(summary(&report, "deny"), [TOO_MANY]);
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn naming_the_file_of_a_chart_or_kustomization_renders_it() {
    let files = ["-ojson", "chart/Chart.yaml", "overlays/prod/Kustomization"];
    let run = render(&Repository::healthy(), "kustomize", &files);
    assert_eq!(column(&run.json()["objects"], "renderedFrom"), ["chart", "overlays/prod"]);
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn what_an_excluded_template_produces_is_not_judged() {
    let repository = Repository::healthy();
    repository.write("chart/values.yaml", "fewest: 9");
    for (pattern, code) in [("chart/templates/cluster.yaml", 0), ("templates/", 0), ("chart", 1)] {
        assert_eq!(render(&repository, "kustomize", &["chart", "--exclude", pattern]).code, code, "{pattern}");
    }
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_library_chart_does_not_call_for_the_flag_that_was_given() {
    let repository = Repository::healthy();
    repository.write("shared/Chart.yaml", "apiVersion: v2\nname: shared\nversion: 1.0.0\ntype: library");
    let run = render(repository.write("shared/templates/_set.yaml", "kind: JobSet"), "kustomize", &[]);
    assert!(run.code == 0 && !run.stdout.contains("--render"), "{run:?}");
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn what_names_none_of_our_kinds_need_not_render() {
    let repository = Repository::healthy();
    repository
        .write("web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0")
        .write("web/templates/map.yaml", "kind: ConfigMap\nname: {{ required \"give a name\" .Values.name }}")
        .write("site/kustomization.yaml", "resources: [absent.yaml]");
    let run = render(&repository, "kustomize", &["-ojson"]);
    assert_eq!((run.code, &run.json()["passedOver"]["unrelatedPackage"]), (0, &json!(2)));

    repository.write("site/kustomization.yaml", "resources: [absent.yaml, ../overlays/dev]");
    let run = render(&repository, "kustomize", &["-ojson"]);
    assert_eq!((run.code, column(&run.json()["errors"], "file")), (2, vec!["site/kustomization.yaml".to_owned()]));
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn the_files_that_a_hook_hands_over_render_their_chart_or_overlay_once() {
    let repository = Repository::healthy();
    repository.write("chart/templates/_names.tpl", "").write("chart/values-big.yaml", "fewest: 9");
    let rendered = |files: &[&str]| {
        let run = render(&repository, "kustomize", &[&["-ojson", "--force-exclude"], files].concat());
        (run.code, column(&run.json()["objects"], "renderedFrom").join(" "))
    };
    let files = ["chart/templates/cluster.yaml", "chart/templates/_names.tpl", "chart/values.yaml"];
    for file in files {
        assert_eq!(rendered(&[file]), (0, "chart".into()), "{file}");
    }
    assert_eq!(rendered(&files), (0, "chart".into()));
    assert_eq!(rendered(&["chart/values-big.yaml"]), (1, "chart".into()));
    assert_eq!(rendered(&["overlays/dev/patches/pause.yaml"]), (0, "overlays/dev".into()));
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_value_that_a_chart_leaves_to_its_user_only_warns() {
    let field = "schema/malformed-value spec.workerGroupSpecs[0].template.spec.containers[0].resources.limits[memory]";
    let repository = Repository::healthy();
    repository.write("chart/values.yaml", "memory: ''");
    let with_memory = |memory| {
        repository.write("chart/templates/cluster.yaml", edited("raycluster", "16Gi", memory));
        render(&repository, "kustomize", &["-ojson", "chart"]).json()
    };
    let report = with_memory("{{ .Values.memory | quote }} ");
    assert_eq!((summary(&report, "deny"), summary(&report, "warn")), (vec![], vec![field.to_owned()]));
    assert!(findings(&report).all(|it| it["message"].as_str().unwrap().contains("the chart's default values")));
    assert_eq!(summary(&with_memory("''"), "deny"), [field]);
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_chart_is_not_told_to_write_the_default_release_name() {
    let repository = Repository::healthy();
    let template = example("good/jobset").replace("name: train\n", "name: {{ .Release.Name }}\n").replace(
        "command: [python, -c, \"print('trained')\"]",
        "env: [{name: MASTER_ADDR, value: train-workers-0-0.train}]",
    );
    let report =
        render(repository.write("chart/templates/cluster.yaml", template), "kustomize", &["-ojson", "chart"]).json();
    let hints: Vec<_> = findings(&report).map(|finding| finding["hint"].as_str().unwrap()).collect();
    assert!(hints.iter().any(|hint| hint.contains("{{ .Release.Name }}-workers-0-0")), "{report}");
    assert!(hints.iter().all(|hint| !hint.contains("release-name")), "{report}");
}

#[test]
#[ignore = "needs helm, kustomize and kubectl"]
fn a_patch_that_replaced_a_list_is_named_as_the_cause() {
    let repository = Repository::healthy();
    let patch = "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: train}\n\
                 spec: {workerGroupSpecs: [{groupName: workers, maxReplicas: 8}]}";
    repository.write("overlays/dev/patches/pause.yaml", patch);
    let report = render(&repository, "kustomize", &["-ojson", "overlays/dev"]).json();
    assert_eq!(summary(&report, "deny"), ["schema/missing-field spec.workerGroupSpecs[0].template"]);
    let hint = report["objects"][0]["findings"][0]["hint"].as_str().unwrap();
    assert!(hint.starts_with("a patch replaces all of spec.workerGroupSpecs"), "{hint}");
}
