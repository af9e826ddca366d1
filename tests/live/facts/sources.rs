//! What the caches cost the API server, and what happens when one cannot be filled.

use std::io::{self, Read as _, Write as _};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anteroom::admission::Phase;
use anteroom::cluster::client::WATCH_SECONDS;
use anteroom::cluster::knowledge::{Source, discovery};
use anteroom::model::Kind;
use serde_json::Value;

use crate::live::facts::fixtures::*;
use crate::support::apiserver::{ApiServer, eventually};
use crate::support::server::poll;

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
    // A watch is renewed on a timer, and the audit log has its start and its end.
    let (renewals, new): (Vec<_>, Vec<_>) = new.into_iter().partition(|uri| uri.contains("watch=true"));
    let rounds = 1 + started.elapsed().as_secs() as usize / WATCH_SECONDS as usize;
    assert!(renewals.len() <= 2 * watches * rounds, "{renewals:?}");
    // Discovery polls on a timer, and when another test changes an operator.
    let of_discovery = ["/version", "/operators/configmaps/", "/subjectaccessreviews"];
    assert!(new.iter().all(|uri| of_discovery.iter().any(|part| uri.contains(part))), "{new:?}");
    assert!(new.len() < 30, "{new:?}");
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

/// A TCP relay whose connections can go silent: they stay open, and pass nothing on.
struct Relay {
    address: SocketAddr,
    accepted: Arc<AtomicUsize>,
    /// Connections are numbered from 0, and those below this are silent.
    silent_below: Arc<AtomicUsize>,
}

impl Relay {
    fn to(cluster: &ApiServer) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), cluster.url().replace("https://", ""));
        let relay =
            Self { address: listener.local_addr().unwrap(), accepted: Arc::default(), silent_below: Arc::default() };
        let (accepted, silent_below) = (Arc::clone(&relay.accepted), Arc::clone(&relay.silent_below));
        thread::spawn(move || -> io::Result<()> {
            loop {
                let (near, far) = (listener.accept()?.0, TcpStream::connect(&target)?);
                let number = accepted.fetch_add(1, Ordering::SeqCst);
                for (from, to) in [(near.try_clone()?, far.try_clone()?), (far, near)] {
                    let silent_below = Arc::clone(&silent_below);
                    thread::spawn(move || Self::copy(from, to, || number < silent_below.load(Ordering::SeqCst)));
                }
            }
        });
        relay
    }

    fn copy(mut from: TcpStream, mut to: TcpStream, is_silent: impl Fn() -> bool) -> io::Result<()> {
        let mut buffer = [0; 16 << 10];
        loop {
            match (from.read(&mut buffer)?, is_silent()) {
                (0, true) => return Ok(()),
                (0, false) => return to.shutdown(Shutdown::Write),
                (_, true) => {}
                (length, false) => to.write_all(&buffer[..length])?,
            }
        }
    }
}

#[test]
fn silent_connections_are_noticed_within_90_seconds() {
    let cluster = cluster();
    apply(&cluster, &[core("Namespace", "silence", "{}")]);
    let kubeconfig = fs::read_to_string(cluster.kubeconfig()).unwrap();
    let [(old_ones, reconnecting), (all, cut_off)] = [(); 2].map(|()| {
        let (relay, file) = (Relay::to(&cluster), tempfile::NamedTempFile::new().unwrap());
        fs::write(&file, kubeconfig.replace(&cluster.url(), &format!("https://{}", relay.address))).unwrap();
        (relay, serve(file.path(), &["--facts=service-accounts"]))
    });
    let (pod, field) = (jobset("silence", "{serviceAccountName: late}", "{}"), format!("{POD}.serviceAccountName"));
    for server in [&reconnecting, &cut_off] {
        wait_for(Said::Warning, server, &pod, ACCOUNT_RULE, &field);
    }

    old_ones.silent_below.store(old_ones.accepted.load(Ordering::SeqCst), Ordering::SeqCst);
    all.silent_below.store(usize::MAX, Ordering::SeqCst);
    let started = Instant::now();
    apply(&cluster, &[core("ServiceAccount", "silence/late", "{}")]);
    for server in [&reconnecting, &cut_off] {
        eventually("the stale fact is gone", || said(server, &pod, ACCOUNT_RULE, &field).0 == Said::Nothing);
    }
    println!("noticed after {:?}", started.elapsed());
    assert!(started.elapsed() < Duration::from_secs(90), "{:?}", started.elapsed());
    wait_for_state(&reconnecting, "service-accounts", "synced");
    wait_for_state(&cut_off, "service-accounts", "failing");
}
