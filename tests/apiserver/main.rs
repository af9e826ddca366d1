//! Anteroom behind a real kube-apiserver, driven by real kubectl.

#[path = "../support/apiserver.rs"]
mod apiserver;

use apiserver::{ApiServer, Options};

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
