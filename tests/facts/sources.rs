//! What the caches cost the API server, and what happens when one cannot be filled.

use std::time::Instant;

use anteroom::admission::Phase;
use anteroom::cluster::knowledge::{Source, discovery};
use anteroom::model::Kind;
use serde_json::Value;

use crate::apiserver::ApiServer;
use crate::fixtures::*;
use crate::server::poll;

const ACCOUNT_RULE: &str = "cluster/service-account-missing";

#[test]
fn a_thousand_reviews_cause_no_request() {
    let cluster = cluster();
    let permissions: Vec<_> = Source::all().flat_map(Source::permissions).chain(discovery::permissions()).collect();
    let server = serve(&account(&cluster, "quiet", &permissions), &[ALL_FACTS, "--discover"]);
    wait_until_synced(&server);
    let requests = || -> Vec<Value> {
        let is_ours = |event: &Value| event["user"]["username"] == "system:serviceaccount:default:quiet";
        cluster.audit_events().into_iter().filter(is_ours).collect()
    };
    let watches = Source::all().count() + 1;
    poll("the start-up is over", || {
        let is_checked = server.log().contains("RBAC ") && !server.events("discovered").is_empty();
        (is_checked && requests().iter().filter(|event| event["verb"] == "watch").count() >= watches).then_some(())
    });

    let (since, started) = (jiff::Timestamp::now(), Instant::now());
    let mut connection = server.connect();
    for index in 0..1000 {
        // New names each time, which no cache of earlier answers could hold.
        let pod = format!(
            "{{serviceAccountName: a{index}, priorityClassName: p{index}, runtimeClassName: r{index},
              volumes: [{{name: data, persistentVolumeClaim: {{claimName: c{index}}}}}]}}"
        );
        let response = connection.review(Phase::Validate, &jobset(&format!("unseen-{index}"), &pod, "{}"), None);
        assert!(response["warnings"].to_string().contains(ACCOUNT_RULE), "{response}");
    }

    let requests = requests();
    assert!(requests.iter().all(|event| event["objectRef"]["resource"] != "secrets"));
    let is_new = |event: &&Value| {
        event["requestReceivedTimestamp"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() > since
    };
    let new: Vec<_> = requests.iter().filter(is_new).map(|event| event["requestURI"].as_str().unwrap()).collect();
    println!("{} requests before, and {new:?} during {:?} of reviews", requests.len() - new.len(), started.elapsed());
    // Discovery polls on a timer, and when another test changes an operator.
    assert!(new.iter().all(|uri| uri.starts_with("/version") || uri.contains("/operators/configmaps/")), "{new:?}");
    assert!(new.len() < 20, "{new:?}");
}

#[test]
fn a_source_that_cannot_be_read_turns_only_its_own_rules_off() {
    let cluster = ApiServer::start();
    let kubeconfig = account(&cluster, "narrow", &Source::LocalQueues.permissions());
    let server = serve(&kubeconfig, &["--facts=service-accounts,local-queues", "--discover"]);
    let pod = jobset("default", "{serviceAccountName: nobody, priorityClassName: none}", "{}");
    let queued = workload(Kind::JobSet, "default", "metadata: {labels: {kueue.x-k8s.io/queue-name: none}}");
    let (queue_rule, label) = ("cluster/local-queue-missing", "metadata.labels[kueue.x-k8s.io/queue-name]");
    let account_field = format!("{POD}.serviceAccountName");

    wait_for_state(&server, "service-accounts", "forbidden");
    wait_for_state(&server, "operators", "forbidden");
    wait_for_state(&server, "local-queues", "absent");
    assert_eq!(said(&server, &pod, ACCOUNT_RULE, &account_field).0, Said::Nothing);
    assert_eq!(said(&server, &queued, queue_rule, label).0, Said::Nothing);
    assert_eq!(server.readyz().status, 200);

    install_kueue(&cluster, "v1beta1");
    grant(&cluster, "narrow", &[Source::LocalQueues.permissions(), Source::ServiceAccounts.permissions()].concat());
    wait_for(Said::Warning, &server, &queued, queue_rule, label);
    wait_for(Said::Warning, &server, &pod, ACCOUNT_RULE, &account_field);
    assert_eq!(said(&server, &pod, "cluster/priority-class-missing", POD).0, Said::Nothing, "that source is off");

    drop(cluster);
    wait_for_state(&server, "service-accounts", "failing");
    assert_eq!(said(&server, &pod, ACCOUNT_RULE, &account_field).0, Said::Nothing, "stale facts are dropped");
    assert_eq!(server.readyz().status, 200);
}
