//! `check` on a folder that holds more than finished manifests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::check::{Run, command, edited, example, run, summary};

pub struct Repository(tempfile::TempDir);

impl Repository {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A chart, a base, two overlays, a component and stray files, with no fault.
    pub fn healthy() -> Self {
        let patch = "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: train}\nspec: {suspend: true}\n";
        let template = edited("raycluster", "minReplicas: 1", "minReplicas: {{ .Values.fewest }}");
        let repository = Self::empty();
        for (name, text) in [
            ("base/kustomization.yaml", "resources: [cluster.yaml]"),
            ("base/cluster.yaml", &example("good/raycluster")),
            ("overlays/dev/kustomization.yaml", "resources: [../../base]\npatchesStrategicMerge: [patches/pause.yaml]"),
            ("overlays/dev/patches/pause.yaml", patch),
            (
                "overlays/prod/Kustomization",
                "resources: [../../base]\ncomponents: [../../paused]\npatches: [{path: more.yaml, target: {kind: RayCluster}}]",
            ),
            ("overlays/prod/more.yaml", "- {op: replace, path: /spec/workerGroupSpecs/0/minReplicas, value: 2}"),
            (
                "paused/kustomization.yaml",
                "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches: [{path: pause.yaml}]",
            ),
            ("paused/pause.yaml", patch),
            ("chart/Chart.yaml", "apiVersion: v2\nname: training\nversion: 1.0.0"),
            ("chart/values.yaml", "fewest: 1"),
            ("chart/templates/cluster.yaml", &template),
            ("jobs/set.yaml", &example("good/jobset")),
            ("jinja/job.yaml", &format!("{{% if gpu %}}\n{}{{% endif %}}\n", example("good/rayjob"))),
            ("tsconfig.json", "{ // comment\n\"a\": [1,], }}"),
            ("notes.yaml", "title: a RayCluster\n\tbroken"),
        ] {
            repository.write(name, text);
        }
        repository
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn run_in(&self, folder: &str, args: &[&str]) -> Run {
        run(command().args(args).current_dir(self.path(folder)), "")
    }

    pub fn check(&self, args: &[&str]) -> Run {
        self.run_in("", &[&["check"], args].concat())
    }

    /// The file of each object that is judged.
    pub fn files(&self, args: &[&str]) -> Vec<String> {
        column(&self.check(&[&["-ojson"], args].concat()).json()["objects"], "file")
    }
}

pub fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or_default().to_owned()).collect()
}

#[test]
fn what_is_no_finished_manifest_is_counted_in_one_line() {
    let repository = Repository::healthy();
    let run = repository.check(&[]);
    let expected = "Passed over 1 chart template, 3 Kustomize patches, 1 other template and 7 unrelated files; \
                    --render checks what charts and kustomizations produce.\nChecked 2 objects: no findings.\n";
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, expected, ""));
    assert_eq!(
        repository.check(&["-ojson"]).json()["passedOver"],
        json!({"chartTemplate": 1, "kustomizePatch": 3, "otherTemplate": 1, "unrelated": 7})
    );
}

#[test]
fn the_templates_of_other_tools_are_passed_over() {
    for (from, to) in [
        ("name: train", "name: {{.Name}}"),
        ("name: train", "name: train-{{ user }}"),
        ("spec:", "%{ if paused }\nspec:"),
        ("replicas: 2", "replicas: {{ nodes | default(2) }}"),
    ] {
        let run = Repository::empty().write("a.yaml", edited("raycluster", from, to)).check(&["-ojson"]);
        assert_eq!((run.code, &run.json()["passedOver"]), (0, &json!({"otherTemplate": 1})), "{to}");
    }
}

#[test]
fn a_named_file_is_judged_unless_exclusion_is_forced() {
    let repository = Repository::healthy();
    repository.write("old/a/set.yaml", example("broken/jobset"));
    for file in ["chart/templates/cluster.yaml", "overlays/dev/patches/pause.yaml", "notes.yaml", "old/a/set.yaml"] {
        assert_eq!(repository.check(&["--exclude=old", file]).code, 1, "{file}");
        assert_eq!(repository.check(&["--exclude=old", "--force-exclude", file]).code, 0, "{file}");
    }
    assert_eq!(repository.files(&["--force-exclude", "jobs/set.yaml"]), ["jobs/set.yaml"]);
}

#[test]
fn a_chart_or_kustomization_above_the_folder_counts() {
    let repository = Repository::healthy();
    for (folder, reason) in [("chart/templates", "chartTemplate"), ("overlays/dev/patches", "kustomizePatch")] {
        let run = repository.run_in(folder, &["check", "-ojson"]);
        assert_eq!((run.code, &run.json()["passedOver"]), (0, &json!({reason: 1})));
    }
}

#[test]
fn gitignore_and_exclude_leave_files_out() {
    let (repository, set) = (Repository::empty(), example("good/jobset"));
    for name in ["a.yaml", "build/b.yaml", "src/c.gen.yaml", "src/test/d.yaml", "test/e.yaml"] {
        repository.write(name, &set);
    }
    repository.write(".gitignore", "build/\n[z-a]\n").write("src/.gitignore", "*.gen.yaml");
    assert_eq!(repository.files(&[]), ["a.yaml", "src/test/d.yaml", "test/e.yaml"]);
    assert_eq!(repository.files(&["--no-gitignore"]).len(), 5);
    assert_eq!(repository.files(&["build"]), ["build/b.yaml"]);
    assert_eq!(repository.files(&["--exclude", "test"]), ["a.yaml"]);
    assert_eq!(repository.files(&["--exclude", "./test/", "--exclude", "a.*"]), ["src/test/d.yaml"]);
    assert_eq!(repository.files(&["src", "test", "--exclude", "src/test"]), ["test/e.yaml"]);
    assert_eq!(repository.check(&["--exclude", "*.yaml"]).code, 0, "what is left out is no empty input");
    let run = repository.check(&["--exclude", "[a"]);
    assert!(run.code == 2 && run.stderr.starts_with("error: --exclude: "), "{run:?}");
}

#[test]
fn a_gitignore_above_a_git_repository_does_not_count() {
    let repository = Repository::empty();
    repository.write(".gitignore", "*").write("inner/.git/HEAD", "").write("inner/a.yaml", example("good/jobset"));
    assert_eq!(repository.files(&["inner"]), ["inner/a.yaml"]);
}

#[test]
fn a_tracked_file_is_judged_though_gitignore_matches_it() {
    let repository = Repository::empty();
    for name in ["tracked.yaml", "untracked.yaml", "old/tracked.yaml", ".hidden/tracked.yaml", "deleted.yaml"] {
        repository.write(&format!("git/build/{name}"), example("good/jobset"));
    }
    repository.write("git/.gitignore", "build/");
    for args in [&["init"][..], &["add", "--force", "*/tracked.yaml", "*/deleted.yaml"]] {
        assert_eq!(run(Command::new("git").args(args).current_dir(repository.path("git")), "").code, 0);
    }
    fs::remove_file(repository.path("git/build/deleted.yaml")).unwrap();
    for folder in ["git", "."] {
        assert_eq!(repository.files(&[folder, "--exclude=old"]), ["git/build/tracked.yaml"]);
    }

    let mut without_git = command();
    without_git.args(["check", "-ojson", "git"]).env("PATH", repository.path("none")).current_dir(repository.path(""));
    assert_eq!(run(&mut without_git, "").json()["objects"].as_array().unwrap().len(), 3);
}

#[test]
fn each_file_is_judged_once_by_its_own_path_however_many_links_lead_to_it() {
    let repository = Repository::empty();
    repository.write("real/set.yaml", example("good/jobset")).write(".store/set.yaml", example("good/jobset"));
    for (target, link) in [
        ("real", "alias"),
        ("real/set.yaml", "copy.yaml"),
        ("..", "real/loop"),
        ("absent", "stale"),
        (".store", "shown"),
    ] {
        symlink(target, repository.path(link)).unwrap();
    }
    let run = repository.check(&["-ojson"]);
    assert_eq!(column(&run.json()["objects"], "file"), ["real/set.yaml", "shown/set.yaml"]);
    assert_eq!((run.code, &run.json()["errors"]), (0, &json!([])));
}

#[test]
fn no_link_takes_the_walk_or_a_fix_out_of_the_folder_or_into_what_is_excluded() {
    let fixable = edited("raycluster", "replicas: 2", "replicas: '2'");
    let repository = Repository::empty();
    let targets = ["outside/a.yaml", "mine/vendor/a.yaml", "mine/.store/vendor/a.yaml"];
    for target in targets {
        repository.write(target, &fixable);
    }
    for (target, link) in [
        ("../outside", "folder"),
        ("../outside/a.yaml", "file.yaml"),
        ("vendor", "other-name"),
        ("vendor/a.yaml", "other-name.yaml"),
        (".store", "store"),
    ] {
        symlink(target, repository.path("mine").join(link)).unwrap();
    }
    let run = repository.run_in("mine", &["check", "--fix", "-ojson", "--exclude=/vendor", "--exclude=/.store/vendor"]);
    assert_eq!(run.json()["passedOver"], json!({"excluded": 4, "outsideLink": 2}));
    assert!(targets.iter().all(|target| fs::read_to_string(repository.path(target)).unwrap() == fixable));

    assert_eq!(repository.run_in("mine", &["check", "--fix", "folder"]).code, 0);
    assert_eq!(fs::read_to_string(repository.path(targets[0])).unwrap(), example("good/raycluster"));
}

#[test]
fn a_template_hides_no_other_document_of_its_file() {
    let too_many = edited("raycluster", "minReplicas: 1", "minReplicas: 9");
    for template in ["kind: ConfigMap\ndata:\n  a: {{ b }}\n", "{% if a %}\nkind: Service\n{% endif %}\n"] {
        let run = Repository::empty().write("a.yaml", format!("{template}---\n{too_many}")).check(&["-ojson"]);
        let report = run.json();
        assert_eq!(summary(&report, "deny"), ["ray/min-above-max spec.workerGroupSpecs[0].minReplicas"]);
        assert_eq!((&report["errors"], &report["passedOver"]), (&json!([]), &json!({"otherTemplate": 1})));

        let malformed = format!("{template}---\nkind: JobSet\n\tspec: 1\n");
        assert_eq!(Repository::empty().write("a.yaml", malformed).check(&[]).code, 1);
    }
}

#[test]
fn a_misspelt_kind_or_group_is_refused_and_another_projects_is_skipped() {
    for (api_version, kind, code) in [
        ("workload.codeflare.dev/v1beta2", "Appwrapper", 1),
        ("workload.codeflare.dev/v1beta2", "AppWraper", 1),
        ("workloads.codeflare.dev/v1beta2", "AppWrapper", 1),
        ("kuberay.io/v1", "RayCluster", 1),
        ("kuberay.io/v1", "RayClustr", 1),
        ("jobset.x-k8s.io/v1", "Jobset", 1),
        ("batch/v1", "Jobset", 1),
        ("jobset.sigs.dev/v1", "JobSet", 1),
        ("kubeflow.org/v2alpha1", "TrainJob", 0),
        ("trainer.kubeflow.org/v1alpha1", "Trainingruntime", 1),
        ("trainer.kubeflow.org/v1alpha1", "OptimizationJob", 0),
        ("kubeflow.org/v1", "JAXJob", 0),
        ("cluster.ray.io/v1", "RayCluster", 0),
        ("ray.example.com/v1", "RayCluster", 0),
        ("mcad.ibm.com/v1beta1", "AppWrapper", 0),
        ("batch/v1", "Job", 0),
    ] {
        let object = format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n");
        let run = Repository::empty().write("a.yaml", object).check(&[]);
        let is_explained = run.stdout.contains("schema/unknown-type") || run.stdout.contains("misspelling");
        assert_eq!((run.code, is_explained), (code, code == 1), "{api_version} {kind}: {run:?}");
    }
}

#[test]
fn a_file_past_the_size_limit_matters_only_if_it_names_our_kind() {
    for (start, code) in [("[1, 2", 0), ("kind: JobSet", 2)] {
        let repository = Repository::empty();
        repository.write("data.json", format!("{start}{}", "\n".repeat(129 << 20)));
        assert_eq!(repository.check(&[]).code, code, "{start}");
    }
}

#[test]
fn a_faulty_file_of_our_kinds_is_never_passed_over() {
    let script = edited("jobset", "print('trained')", "print('{{ a }}')");
    let utf32: Vec<u8> = example("good/jobset").chars().flat_map(|it| u32::from(it).to_le_bytes()).collect();
    for content in [
        edited("raycluster", "RayCluster", "Raycluster").into_bytes(),
        edited("raycluster", "ray.io", "rey.io").into_bytes(),
        br#"{"kind":"RayJob","apiVersion":"ray.io/v1"}"#.to_vec(),
        script.replace("  name: train", "\tname: train").into_bytes(),
        utf32,
    ] {
        let run = Repository::empty().write("templates/a.yaml", &content).check(&[]);
        assert_eq!(run.code, 1, "{run:?}");
    }
}

#[test]
fn an_object_in_another_file_still_counts_as_applied() {
    let repository = Repository::empty();
    let account = |name: &str| format!("apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}}}\n");
    let set = edited("jobset", "containers:", "serviceAccountName: trainer\n              containers:");
    repository.write("cluster.yaml", account("default")).write("jobs/set.yaml", set);
    let warnings = || {
        crate::support::check::summary(
            &repository.check(&["-ojson", "--cluster-from=cluster.yaml", "jobs"]).json(),
            "warn",
        )
    };
    assert!(warnings()[0].starts_with("cluster/service-account-missing "));
    repository.write("jobs/account.yaml", account("trainer"));
    assert_eq!(warnings(), [""; 0]);
}

#[test]
fn a_missing_renderer_is_named() {
    let repository = Repository::healthy();
    let run = run(
        command()
            .args(["check", "--render", "-ojson"])
            .env("PATH", repository.path("none"))
            .current_dir(repository.path("")),
        "",
    );
    let messages = column(&run.json()["errors"], "message");
    assert_eq!(run.code, 2);
    assert!(
        messages[0].starts_with("cannot start kustomize or kubectl") && messages[1].starts_with("cannot start helm")
    );
}

#[test]
fn a_link_to_a_folder_above_does_not_widen_the_walk() {
    let repository = Repository::empty();
    repository.write("mine/a.yaml", example("good/jobset")).write("other/b.yaml", example("broken/jobset"));
    symlink("..", repository.path("mine/up")).unwrap();
    assert_eq!(repository.files(&["mine"]), ["mine/a.yaml"]);
}

#[test]
fn a_path_outside_the_working_folder_can_be_excluded() {
    let repository = Repository::empty();
    repository.write("here/notes.txt", "").write("there/a.yaml", example("good/jobset"));
    repository.write("there/old/b.yaml", example("broken/jobset"));
    let absolute = repository.path("there/old");
    for path in ["../there/old", "../there/old/", "../there/old/b.yaml", absolute.to_str().unwrap()] {
        let run = repository.run_in("here", &["check", "-ojson", "../there", "--exclude", path]);
        assert_eq!(column(&run.json()["objects"], "file"), ["../there/a.yaml"], "{path}");
    }
}

#[test]
fn a_patch_is_passed_over_though_its_kustomization_is_excluded() {
    let run = Repository::healthy().check(&["-ojson", "--exclude=overlays/dev/kustomization.yaml"]);
    assert_eq!((run.code, &run.json()["passedOver"]["kustomizePatch"]), (0, &json!(3)));
}

#[test]
fn a_patch_that_a_transformer_applies_is_passed_over() {
    let one = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patches/pause.yaml}";
    let several = "---\n---\nkind: PatchStrategicMergeTransformer\npaths: [patches/pause.yaml]";
    for (entry, file) in [("steps/pause.yaml", one), ("steps/pause.yaml", several), (one, "")] {
        let repository = Repository::healthy();
        repository.write("overlays/dev/kustomization.yaml", format!("transformers: ['{entry}']"));
        let run = repository.write("overlays/dev/steps/pause.yaml", file).check(&["-ojson"]);
        assert_eq!((run.code, &run.json()["passedOver"]["kustomizePatch"]), (0, &json!(3)), "{entry}");
    }
}

#[test]
fn the_values_of_a_chart_are_no_manifest() {
    let (repository, values) = (Repository::healthy(), "kind: RayCluster\nfewest: 1");
    assert_eq!(
        repository.write("chart/values.yaml", values).write("chart/values-prod.yaml", values).check(&[]).code,
        0
    );
    assert_eq!(repository.write("jobs/values.yaml", values).check(&[]).code, 1);
}
