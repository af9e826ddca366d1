//! Where `doctor` and `wait` look for an installation.

use crate::live::installation::fixtures::*;
use crate::support::apiserver::ApiServer;

fn create_deployment(cluster: &ApiServer, namespace: &str) {
    cluster.kubectl(&["create", "deployment", "anteroom", "--image=a", "-n", namespace]).success();
}

#[test]
fn without_webhooks_the_usual_namespace_is_tried_after_the_contexts() {
    let cluster = ApiServer::start();
    let examined = |flags: &[&str]| {
        let (_, report) = anteroom(&cluster, &[&["doctor"], flags].concat());
        report.split_once("/anteroom on Kubernetes").unwrap().0.to_owned()
    };
    assert_eq!(examined(&[]), "default");

    cluster.kubectl(&["create", "namespace", "anteroom-system"]).success();
    create_deployment(&cluster, "anteroom-system");
    assert_eq!(examined(&[]), "anteroom-system");
    assert_eq!(examined(&["-n", "other"]), "other");
    let (status, said) = anteroom(&cluster, &["wait", "--timeout=5s"]);
    assert!(status == 1 && said.contains("has not been acted on"), "{said}");

    create_deployment(&cluster, "default");
    assert_eq!(examined(&[]), "default");
}
