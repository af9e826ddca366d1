//! What `mlPolicy.mpi` adds to the jobs. Trainer finds MPI's jobs by name, but other frameworks' by the step label.

use serde_json::json;

use super::Merge;
use super::frameworks::{CountedResources, add_variables};
use super::jobs::{self, container_mut, named_mut, pod_mut, upsert, variable};
use crate::model::Field;
use crate::model::document::{Draft, Source};
use crate::model::kinds::MpiPolicy;
use crate::workload::trainer::{Framework, LAUNCHER, NODE};

/// Applies the MPI `policy` to `jobs`. Returns the number of slots on each host.
pub(super) fn apply<'a>(
    merge: Merge<'a>,
    policy: MpiPolicy<'a>,
    resources: CountedResources,
    jobs: &mut [Draft<'a>],
) -> i64 {
    let num_nodes = merge.trainer.num_nodes();
    if let (Some(nodes), Some(workers)) = (num_nodes.get(), named_mut(jobs, NODE)) {
        let count = if policy.run_launcher_as_node().is_true() { (nodes - 1).max(1) } else { nodes };
        jobs::set_count(workers, count, Source::Derived(num_nodes.node()));
    }
    let slots = match (merge.trainer.num_proc_per_node().get(), policy.num_proc_per_node().or(1)) {
        (Some(written), _) => written,
        (None, 1) => resources.gpus.max(1),
        (None, of_runtime) => of_runtime,
    };

    for job in jobs {
        let is_launcher = jobs::name(job) == LAUNCHER;
        if is_launcher || jobs::name(job) == NODE {
            add_ssh_keys(merge.name, policy, job);
        }
        if is_launcher {
            add_hostfile(merge.name, policy, slots, job);
        }
    }
    slots
}

fn add_ssh_keys<'a>(name: &str, policy: MpiPolicy<'a>, job: &mut Draft<'a>) {
    let items = json!([
        {"key": "ssh-privatekey", "path": "id_rsa", "mode": 0o640},
        {"key": "ssh-publickey", "path": "id_rsa.pub", "mode": 0o644},
        {"key": "ssh-publickey", "path": "authorized_keys", "mode": 0o644},
    ]);
    let secret = json!({"secretName": format!("{name}-mpi-ssh-auth"), "items": items, "defaultMode": 0o400});
    let path = policy.ssh_auth_mount_path().get().unwrap_or("/root/.ssh");
    mount(job, json!({"name": "mpi-ssh-auth", "secret": secret}), path, Source::Derived(policy.node()));
}

fn add_hostfile<'a>(name: &str, policy: MpiPolicy<'a>, slots: i64, job: &mut Draft<'a>) {
    let source = Source::Derived(policy.node());
    let items = json!([{"key": "hostfile", "path": "hostfile", "mode": 0o444}]);
    let config_map = json!({"name": format!("{name}-mpi-hostfile"), "items": items});
    mount(job, json!({"name": "mpi-hostfile", "configMap": config_map}), "/etc/mpi", source);

    let Some(container) = container_mut(job, NODE) else { return };
    let values =
        ["/etc/mpi/hostfile".to_owned(), "true".to_owned(), slots.to_string(), "-o ConnectionAttempts=10".to_owned()];
    let variables = Framework::Mpi.variables().iter().zip(values);
    add_variables(container, variables.map(|(name, value)| variable(name, Draft::text(value, source), source)));
}

fn mount<'a>(job: &mut Draft<'a>, volume: serde_json::Value, path: &str, source: Source<'a>) {
    if let Some(container) = container_mut(job, NODE) {
        let mount = json!({"name": volume["name"], "mountPath": path});
        upsert(container.entry("volumeMounts"), "mountPath", Draft::from_json(mount, source));
    }
    upsert(pod_mut(job).entry("volumes"), "name", Draft::from_json(volume, source));
}
