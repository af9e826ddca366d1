//! What the submitter's bash makes of a job.

use serde_json::json;

use serde_json::Value;

use super::*;

fn job(spec: Value) -> Case {
    a(Kind::RayJob).with("spec", &spec.to_string())
}

fn running(entrypoint: &str) -> Case {
    job(json!({"entrypoint": entrypoint}))
}

#[test]
fn only_the_first_command_is_submitted() {
    for entrypoint in
        ["cd app && python a.py", "python a.py\npython b.py", "python a.py | tee log", "python a.py > log"]
    {
        running(entrypoint).gets("warn rayjob/entrypoint-shell", "entrypoint");
        running(entrypoint).with("spec", "submissionMode: HTTPMode").passes();
    }
    for entrypoint in ["bash -c 'cd app && python a.py'", "python a.py \\\n  --b 2>&1\n", "python a.py $HOME $(date)"] {
        running(entrypoint).passes();
    }
}

fn hint(entrypoint: &str) -> String {
    running(entrypoint).findings().remove(0).hint
}

#[test]
fn the_hint_says_how_to_quote_and_repeats_nothing() {
    for entrypoint in ["cd app && python a.py", "python a.py # why", "wandb login hunter2\npython a.py"] {
        assert_eq!(hint(entrypoint), "write it as bash -c '...', with all of it inside the quotes");
    }
    assert!(hint("cd app && python -c 'import a'").ends_with(r"each ' in it as '\''"));
    assert!(hint("cd app && python a.py &").ends_with("but the operator at its end"));
    assert_eq!(hint("python a.py &"), "remove the ; or & at its end");
    assert_eq!(hint("python -c print(1)"), "remove it, or put quotes around the argument that has it");
}

#[test]
fn arguments_on_lines_of_their_own_need_backslashes() {
    for lines in ["python a.py\n  --b 1\n  --c", "python -m a\n  b.c=1", "python a.py\n  lr=1", "python a.py \\ \n --b"]
    {
        for entrypoint in [lines, &format!("bash -c '{lines}'")] {
            running(entrypoint).gets("warn rayjob/entrypoint-shell", "entrypoint");
            running(entrypoint)
                .with("spec", "submissionMode: HTTPMode")
                .gets("warn rayjob/entrypoint-shell", "entrypoint");
            assert!(hint(entrypoint).starts_with("end each line that an argument follows in a backslash"));
            running(&entrypoint.replace(" \\ \n", "\n").replace('\n', " \\\n")).passes();
        }
    }
    let two_commands = hint("cd app\npython a.py\n  --b");
    assert!(two_commands.starts_with("write it as bash -c") && two_commands.contains("in a backslash"));
    assert_eq!(hint("python a.py \\ --b"), "remove each backslash that a space follows");
    for entrypoint in ["python -c '\nx=1\n'", "python a.py 'b\n--c'", "bash -c 'lr=1\nrate=2\npython a.py'"] {
        running(entrypoint).passes();
    }
}

#[test]
fn the_submitter_has_what_kuberay_the_kubelet_and_bash_give_it() {
    let token = || running("python a.py --token $RAY_AUTH_TOKEN");
    token().gets("warn rayjob/entrypoint-shell", "entrypoint");
    token().with("spec.rayClusterSpec", "authOptions: {mode: token}").passes();
    running("python a.py $PWD $HOSTNAME $STORE_SERVICE_HOST ${EPOCHS:-3}").passes();
    running("python a.py ${EPOCHS:-3}")
        .with("spec", "runtimeEnvYAML: 'env_vars: {EPOCHS: ten}'")
        .gets("warn rayjob/entrypoint-shell", "entrypoint");
}

#[test]
fn a_comment_breaks_only_the_line_that_goes_on() {
    running("python a.py # why").gets("deny rayjob/entrypoint-shell", "entrypoint");
    running("python a.py # why").with("spec", "submissionMode: SidecarMode").passes();
}

#[test]
fn without_a_submitter_the_heads_shell_still_reads_the_entrypoint() {
    let over_http = |entrypoint| running(entrypoint).with("spec", "submissionMode: HTTPMode");
    over_http("python a.py --name it's").gets("warn rayjob/entrypoint-shell", "entrypoint");
    over_http("python a.py; # why").passes();
}

#[test]
fn older_releases_lose_quotes_on_the_way_to_the_head() {
    for entrypoint in ["python -c 'print(1)' $HOME", "python a.py 'select `b`'", "python a.py 'a;b'"] {
        running(entrypoint).passes();
        running(entrypoint).on_ray("2.52.0").gets("warn rayjob/entrypoint-shell", "entrypoint");
    }
    for entrypoint in ["python -c 'import a; print(\"b\")'", r#"python a.py '{"a":1,"b":2}'"#] {
        running(entrypoint).on_ray("2.52.0").passes();
    }
}

#[test]
fn a_variable_is_lost_unless_the_submitter_has_it() {
    let password = || job(json!({"runtimeEnvYAML": "# costs $5\nenv_vars: {A: pa$sword}"}));
    assert!(password().findings().iter().all(|finding| !finding.to_string().contains("sword")));
    password().gets("warn rayjob/shell-expansion", "runtimeEnvYAML");
    let container = json!({"name": "s", "image": "rayproject/ray:2.56.0", "env": [{"name": "sword", "value": "x"}]});
    let template = json!({"submitterPodTemplate": {"spec": {"restartPolicy": "Never", "containers": [container]}}});
    password().with("spec", &template.to_string()).passes();
    running("python a.py --out $OUT").gets("warn rayjob/entrypoint-shell", "entrypoint");
}

#[test]
fn the_submitters_path_is_not_that_of_the_job() {
    job(json!({"runtimeEnvYAML": "env_vars: {PATH: '${PATH}:/opt'}"})).gets("warn rayjob/shell-expansion", "YAML");
    let extended = || running("PYTHONPATH=$PYTHONPATH:/app python a.py");
    extended().passes();
    extended()
        .with("spec", "runtimeEnvYAML: 'env_vars: {PYTHONPATH: /lib}'")
        .gets("warn rayjob/entrypoint-shell", "entrypoint");
}

#[test]
fn each_mode_reads_the_entrypoints_resources_in_its_own_way() {
    for text in ["{\"disk\": 0}\n", "{\"disk\": null}", "null"] {
        job(json!({"entrypointResources": text})).gets("deny rayjob/entrypoint-resources", "entrypointResources");
        job(json!({"entrypointResources": text, "submissionMode": "HTTPMode"})).passes();
    }
    job(json!({"entrypointNumCpus": -1})).passes();
    job(json!({"entrypointNumCpus": -1, "submissionMode": "HTTPMode"}))
        .gets("deny rayjob/entrypoint-resources", "Cpus");
}
