//! A client that creates valid and invalid workloads, as dry runs, with no pause and no retry.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{PostParams, Request};
use kube::runtime::wait::await_condition;
use kube::{Api, Client, Config};
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::cluster::{NAMESPACE, kubectl, total};

const CONNECTIONS: usize = 3;

/// A healthy object of the kind or, with a rule, one whose name that rule finds too long.
type Case = (Kind, Option<&'static str>);

const CASES: [Case; 4] = [
    (Kind::JobSet, None),
    (Kind::RayCluster, Some("ray/name-length")),
    (Kind::RayCluster, None),
    (Kind::JobSet, Some("jobset/job-name")),
];

#[derive(Default)]
struct Tally {
    requests: usize,
    denied: usize,
    failures: Vec<String>,
    /// When each invalid object that was admitted had been sent.
    admitted: Vec<Instant>,
}

pub struct Traffic {
    runtime: Runtime,
    senders: Vec<JoinHandle<()>>,
    stop: CancellationToken,
    tally: Arc<Mutex<Tally>>,
    available_at: Arc<Mutex<Option<Instant>>>,
    failed_open: f64,
    faults: Vec<String>,
}

impl Traffic {
    pub fn start() -> Self {
        Self::of(CASES.into())
    }

    /// The usual cases, and a healthy object of every kind.
    pub fn of_every_kind() -> Self {
        Self::of(CASES.into_iter().chain(Kind::ALL.map(|kind| (kind, None))).collect())
    }

    fn of(cases: Vec<Case>) -> Self {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let client = runtime.block_on(async {
            let mut config = Config::infer().await.unwrap();
            config.default_retry = false;
            Client::try_from(config).unwrap()
        });
        let (tally, stop) = (Arc::default(), CancellationToken::new());
        let sender =
            |first| runtime.spawn(send(client.clone(), cases.clone(), first, Arc::clone(&tally), stop.clone()));
        let senders = (0..CONNECTIONS).map(sender).collect();
        let available_at = Arc::default();
        runtime.spawn(note_availability(client, Arc::clone(&available_at)));
        Self { runtime, senders, stop, tally, available_at, failed_open: failed_open(), faults: Vec::new() }
    }

    /// Runs `action`, and prints a line for the requests that were answered since the phase before.
    pub fn phase(&mut self, name: &str, action: impl FnOnce()) {
        let started = Instant::now();
        action();
        std::thread::sleep(Duration::from_secs(1));
        let failed_open = failed_open();
        let hidden = (failed_open - std::mem::replace(&mut self.failed_open, failed_open)) as usize;
        let Tally { requests, denied, failures, admitted } = std::mem::take(&mut *self.tally.lock().unwrap());
        let available_at = self.available_at.lock().unwrap().expect("the Deployment has been Available");
        let unjudged = admitted.iter().filter(|&&sent| sent >= available_at).count();
        let failed = failures.len() + hidden;
        let seconds = started.elapsed().as_secs();
        println!(
            "phase\t{name}\tseconds={seconds}\trequests={requests}\tdenied={denied}\tfailed={failed}\tunjudged={unjudged}"
        );
        if let Some(lead) = admitted.iter().max().and_then(|&last| available_at.checked_duration_since(last)) {
            println!("armed {:.1} s before Available", lead.as_secs_f64());
        }
        if failed + unjudged > 0 || denied == 0 {
            let first = &failures[..failures.len().min(3)];
            self.faults.push(format!(
                "{name}: {failed} failed ({hidden} open), {unjudged} unjudged, {denied} denied: {first:#?}"
            ));
        }
    }

    /// Fails if any request did, or if an invalid object was admitted once the Deployment was Available.
    pub fn finish(mut self) {
        self.stop.cancel();
        self.runtime.block_on(futures::future::try_join_all(self.senders)).unwrap();
        self.faults.append(&mut self.tally.lock().unwrap().failures);
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }
}

/// Mutation fails open, which the client cannot see. The API server counts it.
fn failed_open() -> f64 {
    let is_ours =
        |line: &str| line.starts_with("apiserver_admission_webhook_fail_open_count") && line.contains("anteroom.dev");
    total(&kubectl("get --raw /metrics"), is_ours)
}

async fn note_availability(client: Client, available_at: Arc<Mutex<Option<Instant>>>) {
    let is_available = |deployment: Option<&Deployment>| {
        let conditions = deployment.and_then(|deployment| deployment.status.as_ref()?.conditions.as_ref());
        conditions.into_iter().flatten().any(|condition| {
            condition.type_.as_deref() == Some("Available") && condition.status.as_deref() == Some("True")
        })
    };
    await_condition(Api::namespaced(client, NAMESPACE), "anteroom", is_available).await.unwrap();
    *available_at.lock().unwrap() = Some(Instant::now());
}

async fn send(client: Client, cases: Vec<Case>, first: usize, tally: Arc<Mutex<Tally>>, stop: CancellationToken) {
    let params = PostParams { dry_run: true, field_manager: None };
    for (kind, denial) in cases.into_iter().cycle().skip(first).take_while(|_| !stop.is_cancelled()) {
        let mut object = healthy(kind);
        object["metadata"] = json!({"name": "x".repeat(if denial.is_some() { 60 } else { 8 })});
        let path = format!("/apis/{}/namespaces/default/{}", kind.api_version(), kind.plural());
        let request = Request::new(path).create(&params, object.to_string().into_bytes()).unwrap();
        let sent = Instant::now();
        let answer = client.request_text(request).await;

        let mut tally = tally.lock().unwrap();
        tally.requests += 1;
        match (answer, denial) {
            (Ok(_), None) => {}
            (Ok(_), Some(_)) => tally.admitted.push(sent),
            (Err(kube::Error::Api(status)), Some(rule)) if names(&status, rule) => tally.denied += 1,
            (Err(error), _) => tally.failures.push(format!("{} {kind}: {error}", jiff::Timestamp::now())),
        }
    }
}

fn names(status: &kube::core::Status, rule: &str) -> bool {
    let mut causes = status.details.iter().flat_map(|details| &details.causes);
    causes.any(|cause| cause.field == "metadata.name" && cause.message.ends_with(&format!("[{rule}]")))
}
