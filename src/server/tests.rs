//! A rule that panics, behind the real listener. Only a test build has such a rule, so this cannot be in `tests/`.

use std::num::NonZeroUsize;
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
use tokio_rustls::TlsConnector;

use super::limits::{MAX_BODY, MAX_INLINE_BODY};
use super::*;
use crate::admission::{self, Phase, Route};
use crate::model::Kind;
use crate::rules::example::{Example, JOBSET};
use crate::rules::job::Job;
use crate::rules::{Report, rule};
use crate::tls::issue::Authority;
use crate::tls::{Acceptors, Identity, Validity};

rule! {
    /// Panics at a replicated job of one name.
    Deny "test/panics",
    checks: [Job => |job: &Job, _: &mut Report| assert!(job.named_by != "panics", "a bug in a rule")],
}

async fn connect_to_a_new_listener(metrics: Arc<Metrics>) -> SendRequest<Full<Bytes>> {
    let validity = Validity::from_now(Duration::from_hours(1));
    let material = Authority::generate("ca", validity).unwrap().issue(&["localhost"], validity).unwrap();
    let identity = Identity::load(&material, None, Timestamp::now()).unwrap();
    let limits =
        Limits { connections: NonZeroUsize::MIN, bytes_in_flight: MAX_BODY, read_timeout: Duration::from_mins(1) };
    let server = Listener::new(Arc::default(), limits, Drain::default(), metrics);
    server.present(Acceptors::new(&identity, None).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let socket = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    tokio::spawn(server.accept(listener));

    let (config, name) = identity.client();
    let stream = TlsConnector::from(config).connect(name, socket).await.unwrap();
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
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
    let mut sender = connect_to_a_new_listener(Arc::new(Metrics::register(&mut registry))).await;
    let invalid = Example::at(JOBSET).object("spec: {network: {subdomain: train.ml}}");
    let mut fatal = invalid.clone();
    fatal["spec"]["replicatedJobs"][0]["name"] = "panics".into();

    // A large review is judged on another thread.
    for padding in [0, MAX_INLINE_BODY] {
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
