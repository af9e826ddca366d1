//! Anteroom behind a real kube-apiserver, driven by real kubectl.

mod admission;
mod agreement;
mod applied_twice;
mod corrupt;
mod policy;
mod trainer;
mod ways_round;

use crate::support::apiserver::{self, ApiServer, Options, Reach};
use crate::support::check;
use crate::support::server::Server;

/// An API server with the CRDs, and an anteroom that is not yet registered with it.
fn start() -> (ApiServer, Server) {
    let cluster = ApiServer::start();
    cluster.install_crds();
    (cluster, Server::start(&[]))
}

fn register(cluster: &ApiServer, anteroom: &Server, reach: Reach) {
    cluster.register_webhooks(anteroom.webhook.port(), &anteroom.ca_pem(), reach);
}

#[tokio::test]
async fn the_test_server_enforces_rbac_and_keeps_an_audit_log() {
    let cluster = ApiServer::start_with(&Options { audit_log: true, ..Options::default() });
    cluster.install_crds();
    assert_eq!(cluster.client().await.apiserver_version().await.unwrap().major, "1");
    cluster.kubectl(&["create", "serviceaccount", "nobody"]).success();
    let kubeconfig = cluster.kubeconfig_of("default", "nobody");
    let refusal = cluster.kubectl(&["--kubeconfig", kubeconfig.to_str().unwrap(), "get", "jobsets"]).failure();
    assert!(refusal.contains("Forbidden"), "{refusal}");
    apiserver::eventually("the refusal is logged", || {
        cluster.audit_events().iter().any(|event| event["responseStatus"]["code"] == 403)
    });
}

#[test]
fn check_can_ask_a_cluster_and_counts_its_own_input_as_applied() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    let manifest = check::edited("jobset", "containers:", "serviceAccountName: trainer\n              containers:");
    let kubeconfig = cluster.kubeconfig();
    let misses_account = |input: &str| {
        let report = check::report(&["--cluster", "--kubeconfig", kubeconfig.to_str().unwrap()], input);
        assert_eq!(report["objects"][0]["namespace"], "default");
        let field = "spec.replicatedJobs[0].template.spec.template.spec.serviceAccountName";
        check::summary(&report, "warn").contains(&format!("cluster/service-account-missing {field}"))
    };
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: trainer}\n";
    assert!(misses_account(&manifest));
    assert!(!misses_account(&format!("{manifest}---\n{account}")));
    cluster.apply(account);
    assert!(!misses_account(&manifest));
}
