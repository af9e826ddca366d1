//! Rules that panic or stall, behind the real listener. Only a test build has them, so this cannot be in `tests/`.

use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::CONTENT_TYPE;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use jiff::Timestamp;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::sync::Semaphore;
use tokio_rustls::TlsConnector;

use super::limits::{MAX_BODY, MAX_MEDIUM_BODY, MAX_SMALL_BODY};
use super::*;
use crate::admission::{self, Phase, Route};
use crate::model::Kind;
use crate::rules::example::{Example, JOBSET, healthy};
use crate::rules::job::Job;
use crate::rules::{Report, rule};
use crate::tls::issue::Authority;
use crate::tls::{Acceptors, Identity, Validity};

rule! {
    /// Panics at a replicated job of one name.
    Deny "test/panics",
    checks: [Job => |job: &Job, _: &mut Report| assert!(job.named_by != "panics", "a bug in a rule")],
}

rule! {
    /// Takes as long as a test likes at a replicated job of one name.
    Deny "test/slow",
    checks: [Job => |job: &Job, _: &mut Report| if job.named_by == "slow" {
        SLOW_REVIEWS.add_permits(1);
        let _ = SLOW_REVIEWS_MAY_END.1.wait_timeout_while(SLOW_REVIEWS_MAY_END.0.lock().unwrap(), PATIENCE, |may| !*may);
    }],
}

static SLOW_REVIEWS: Semaphore = Semaphore::const_new(0);
static SLOW_REVIEWS_MAY_END: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());
const PATIENCE: Duration = Duration::from_mins(1);

/// A listener on the test's one thread.
struct TestServer {
    address: SocketAddr,
    identity: Identity,
    probe: Probe,
}

impl TestServer {
    async fn start(registry: &mut Registry) -> Self {
        let validity = Validity::from_now(Duration::from_hours(1));
        let material = Authority::generate("ca", validity).unwrap().issue(&["localhost"], validity).unwrap();
        let identity = Identity::load(&material, None, Timestamp::now()).unwrap();
        let limits = Limits { connections: NonZeroUsize::MAX, bytes_in_flight: MAX_BODY, read_timeout: PATIENCE };
        let webhook = Webhook { review_threads: ReviewThreads::start(NonZeroU8::MIN).unwrap(), ..Webhook::default() };
        let listener = Listener::new(
            webhook,
            limits,
            Drain::default(),
            Arc::new(Metrics::register(registry, MetricsSplit::default())),
        );
        listener.present(Acceptors::new(&identity, None).unwrap());
        let socket = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = socket.local_addr().unwrap();
        let probe = Probe::new(address, listener.probe_address.clone());
        tokio::spawn(listener.accept(socket));
        Self { address, identity, probe }
    }

    async fn connect(&self) -> SendRequest<Full<Bytes>> {
        let (config, name) = self.identity.client();
        let socket = TcpStream::connect(self.address).await.unwrap();
        let stream = TlsConnector::from(config).connect(name, socket).await.unwrap();
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
        tokio::spawn(connection);
        sender
    }
}

async fn validate(sender: &mut SendRequest<Full<Bytes>>, object: &Value, padding: usize) -> Value {
    let body = admission::probe::review("1", object, None).to_string() + &" ".repeat(padding);
    let request = Request::post(Route { phase: Phase::Validate, kind: Kind::JobSet }.path());
    let request = request.header(CONTENT_TYPE, "application/json").body(Full::from(body)).unwrap();
    sender.ready().await.unwrap();
    let reply = sender.send_request(request).await.unwrap();
    assert_eq!(reply.status(), StatusCode::OK);
    serde_json::from_slice::<Value>(&reply.collect().await.unwrap().to_bytes()).unwrap()["response"].take()
}

#[tokio::test]
async fn a_rule_that_panics_admits_with_a_warning_and_the_same_connection_serves_the_next_review() {
    let mut registry = Registry::default();
    let mut sender = TestServer::start(&mut registry).await.connect().await;
    let invalid = Example::at(JOBSET).object("spec: {network: {subdomain: train.ml}}");
    let mut fatal = invalid.clone();
    fatal["spec"]["replicatedJobs"][0]["name"] = "panics".into();

    // Every review is judged on another thread.
    for padding in [0, MAX_MEDIUM_BODY] {
        let response = validate(&mut sender, &fatal, padding).await;
        assert!(response["allowed"] == true && response["uid"] == "1", "{response}");
        assert!(response["warnings"][0].as_str().unwrap().ends_with("[anteroom/internal-error]"));

        let response = validate(&mut sender, &invalid, padding).await;
        let cause = &response["status"]["details"]["causes"][0];
        assert!(response["allowed"] == false && cause["field"] == "spec.network.subdomain", "{response}");
        assert!(cause["message"].as_str().unwrap().ends_with("[jobset/subdomain]"));
    }
    let mut scrape = String::new();
    prometheus_client::encoding::text::encode(&mut scrape, &registry).unwrap();
    assert!(scrape.contains("\nreview_faults_total 2\n"), "{scrape}");
}

#[tokio::test]
async fn slow_reviews_hold_up_neither_another_client_nor_the_self_probe() {
    let server = TestServer::start(&mut Registry::default()).await;
    let mut slow_reviews = Vec::new();
    for padding in [MAX_SMALL_BODY, MAX_MEDIUM_BODY] {
        let (mut sender, mut slow) = (server.connect().await, healthy(Kind::JobSet));
        slow["spec"]["replicatedJobs"][0]["name"] = "slow".into();
        slow_reviews.push(tokio::spawn(async move { validate(&mut sender, &slow, padding).await }));
        SLOW_REVIEWS.acquire().await.unwrap().forget();
    }

    assert_eq!(validate(&mut server.connect().await, &healthy(Kind::JobSet), 0).await["allowed"], true);
    server.probe.run(&server.identity).await.unwrap();
    assert!(slow_reviews.iter().all(|review| !review.is_finished()));

    *SLOW_REVIEWS_MAY_END.0.lock().unwrap() = true;
    SLOW_REVIEWS_MAY_END.1.notify_all();
    for review in slow_reviews {
        assert_eq!(review.await.unwrap()["uid"], "1");
    }
}
