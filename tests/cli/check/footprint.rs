//! `anteroom footprint`.

use serde_json::{Value, json};

use crate::support::check::{Run, command, edited, example, run};

const GIBIBYTE: i64 = 1 << 30;

fn footprint(args: &[&str], input: &str) -> Run {
    run(command().args(["footprint", "-"]).args(args), input)
}

fn workload(input: &str) -> Value {
    footprint(&["-ojson"], input).json()["workloads"][0].take()
}

/// One to four replicas of two hosts, each with a GPU.
fn autoscaling() -> String {
    edited("raycluster", "  headGroupSpec:", "  enableInTreeAutoscaling: true\n  headGroupSpec:")
        .replace("replicas: 2", "replicas: 2\n      numOfHosts: 2")
        .replace("memory: 16Gi", "memory: 16Gi, nvidia.com/gpu: 1, vpc.amazonaws.com/efa: 1")
}

#[test]
fn the_table_counts_hosts_and_the_autoscalers_container() {
    let expected = "\
RayCluster train (<stdin>)
  GROUP    PODS    CPUS          MEMORY             ACCELERATORS
  head     1       2.5           8.5Gi              -
  workers  2 to 8  8 to 32       32Gi to 128Gi      2 to 8 nvidia.com/gpu
  TOTAL    3 to 9  10.5 to 34.5  40.5Gi to 136.5Gi  2 to 8 nvidia.com/gpu
";
    let run = footprint(&[], &autoscaling());
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, expected, ""));
}

#[test]
fn json_has_exact_numbers_and_null_for_no_bound() {
    let bounded = workload(&autoscaling());
    assert_eq!(
        bounded["groups"][1],
        json!({
            "name": "workers", "role": "worker",
            "fewest": {"pods": 2, "cpus": 8, "memory": 32 * GIBIBYTE, "accelerators": {"nvidia.com/gpu": 2}},
            "most": {"pods": 8, "cpus": 32, "memory": 128 * GIBIBYTE, "accelerators": {"nvidia.com/gpu": 8}},
        })
    );
    let unbounded = autoscaling().replace("      maxReplicas: 4\n", "");
    assert_eq!(
        workload(&unbounded)["most"],
        json!({"pods": null, "cpus": null, "memory": null, "accelerators": {"nvidia.com/gpu": null}})
    );
    assert!(footprint(&[], &unbounded).stdout.contains("3 or more"));
}

#[test]
fn without_an_autoscaler_the_size_is_fixed() {
    for (kind, pods, cpus) in [("raycluster", 3, 10), ("jobset", 5, 5)] {
        let workload = workload(&example(&format!("good/{kind}")));
        assert_eq!([&workload["most"]["pods"], &workload["most"]["cpus"]], [pods, cpus], "{kind}");
        assert_eq!(workload["fewest"], workload["most"]);
    }
    let groups = workload(&example("good/rayjob"))["groups"].take();
    assert_eq!(groups.as_array().unwrap().last().unwrap()["role"], "submitter");
}

#[test]
fn a_denied_workload_is_measured_with_a_warning_and_bad_input_fails() {
    let run = footprint(&[], &example("broken/raycluster"));
    assert!(run.code == 0 && run.stdout.contains("TOTAL") && run.stderr.contains("would be denied"), "{run:?}");
    assert_eq!([footprint(&[], "a: [").code, footprint(&[], "").code], [1, 2]);
}
