//! The life of a Helm release, under traffic.

use crate::cluster::*;
use crate::traffic::Traffic;

#[test]
#[ignore = "needs a cluster"]
fn no_request_fails_from_install_to_ca_rollover() {
    let _cluster = Cluster::take();
    let mut traffic = Traffic::start();

    traffic.phase("first install", || {
        helm("install", "");
        wait_until_judging();
    });
    // Every later Pod is thus admitted under the restricted profile.
    kubectl(&format!("label namespace {NAMESPACE} pod-security.kubernetes.io/enforce=restricted"));

    // Shorter waits than the defaults, which is quicker and can only be harder.
    traffic.phase("helm upgrade", || {
        helm("upgrade", "--set minReadySeconds=2 --set tls.selfManaged.caOverlap=5s");
        finish_rollout();
        assert_no_diff(&run("helm", &format!("get manifest anteroom -n {NAMESPACE}"), ""));
    });
    traffic.phase("three rolling restarts", || (0..3).for_each(|_| restart()));
    traffic.phase("deleting a pod", || {
        kubectl(&format!("delete pod {} --wait=false", name(&pods()[0])));
        eventually("it is replaced", || pods().len() == 2);
        finish_rollout();
    });
    traffic.phase("scaling 2 to 3 to 1", || {
        for replicas in [3, 1, 2] {
            kubectl(&format!("scale deployment/anteroom --replicas={replicas}"));
            finish_rollout();
            if replicas == 1 {
                // Long enough for the one to be alone in the Service.
                std::thread::sleep(std::time::Duration::from_secs(3));
            }
        }
    });
    traffic.phase("leaf renewal", || {
        let before = bundles();
        rotate("leaf", "tls.crt");
        eventually("every replica serves the new leaf", || all_serve("anteroom-tls"));
        // The API server verifies only when it connects, and this makes it connect.
        restart();
        assert_eq!(bundles(), before);
    });
    traffic.phase("CA rollover", || {
        rotate("ca", "signer.crt");
        eventually("every replica serves the new leaf", || all_serve("anteroom-tls"));
        rotate("retire", "previous.crt");
        let signer = secret_entry("anteroom-tls", "signer.crt");
        eventually("only the new CA is trusted", || bundles().iter().all(|bundle| *bundle == signer));
        wait_until_judging();
    });
    traffic.finish();

    run("helm", &format!("uninstall anteroom -n {NAMESPACE}"), "");
    assert_no_webhook_is_left();
    assert_eq!(kubectl("get secrets -o name"), "");
}
