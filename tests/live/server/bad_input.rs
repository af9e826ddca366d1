//! A request that is no review gets a 4xx that names the cause, and its connection goes on working.

use serde_json::json;

use crate::live::server::samples::{self, MAX_BODY, PATH, UID, assert_denied};
use crate::support::https::{Response, post_head};
use crate::support::server::Server;

#[track_caller]
fn assert_refused(response: &Response, status: u16, cause: &str) {
    assert!(response.status == status && response.body.contains(cause), "{response:?}");
}

#[test]
fn each_mistake_is_named() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let review = String::from_utf8(samples::review()).unwrap();
    let head = post_head(PATH, review.len());
    let with_body = |body: &str| post_head(PATH, body.len()) + body;
    let mistakes = [
        (with_body(&review[..200]), 400, "the body is not JSON"),
        (with_body(""), 400, "the body is not JSON"),
        (with_body("7"), 400, "not an AdmissionReview"),
        (with_body(&review.replace("admission.k8s.io/v1", "admission.k8s.io/v1beta1")), 400, "v1beta1"),
        (head.replace(PATH, "/validate-ray-io-v1-rayjob") + &review, 400, "check the webhook's path"),
        (head.replace(PATH, "/mutate-v1-pod") + &review, 404, "no webhook has this path"),
        (head.replace("POST", "PUT") + &review, 405, "must be POST, not PUT"),
        (head.replace("application/json", "text/plain") + &review, 415, "must be application/json"),
        (head.replace("Content-Type", "Accept") + &review, 415, "must be application/json"),
    ];
    for (request, status, cause) in mistakes {
        connection.send(request).unwrap();
        let response = connection.receive().unwrap();
        assert_refused(&response, status, cause);
        assert_eq!(response.header("allow"), (status == 405).then_some("POST"));
    }
    assert_eq!(server.metric(r#"anteroom_refused_requests_total{reason="bad_review"}"#), Some(5.0));

    let head =
        head.replace("application/json", "Application/JSON; charset=utf-8").replace(" HTTP", "?timeout=10s HTTP");
    connection.send(head + &review).unwrap();
    assert_denied(&connection.receive().unwrap().review(UID));
}

#[test]
fn seven_mib_is_judged_and_one_byte_more_is_refused() {
    let server = Server::start(&["--read-timeout=60s"]);
    let mut connection = server.connect();
    let response = connection.post(PATH, &samples::review_of_size(MAX_BODY + 1)).unwrap();
    assert_refused(&response, 413, "larger than 7 MiB");
    assert_denied(&connection.post(PATH, &samples::review_of_size(MAX_BODY)).unwrap().review(UID));

    connection.send(post_head(PATH, 1 << 40)).unwrap();
    assert_refused(&connection.receive().unwrap(), 413, "larger than 7 MiB");
}

#[test]
fn a_chunked_body_has_the_same_limit() {
    let server = Server::start(&["--read-timeout=60s"]);
    let mut connection = server.connect();
    let mut post_in_chunks = |size| {
        connection.send(post_head(PATH, 0).replace("Content-Length: 0", "Transfer-Encoding: chunked")).unwrap();
        for chunk in samples::review_of_size(size).chunks(100_000).chain([b"".as_slice()]) {
            connection.send([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()).unwrap();
        }
        connection.receive().unwrap()
    };
    assert_refused(&post_in_chunks(MAX_BODY + 1), 413, "larger than 7 MiB");
    assert_denied(&post_in_chunks(MAX_BODY).review(UID));
}

#[test]
fn an_object_that_cannot_be_read_is_admitted_with_a_warning_an_error_and_a_metric() {
    let server = Server::start(&[]);
    let mut object = samples::valid();
    object["spec"]["replicatedJobs"][0]["replicas"] = json!("two");
    let response = server.validate(&object);
    assert_eq!(response["allowed"], true);
    let warning = response["warnings"][0].as_str().unwrap();
    assert!(warning.starts_with("spec.replicatedJobs[0].replicas: ") && warning.ends_with("[anteroom/undecodable]"));
    assert_eq!(server.metric("anteroom_review_faults_total"), Some(1.0));
    assert_eq!(server.event("admitting an object that cannot be decoded")["level"], "ERROR");
    assert_eq!(server.log().matches(r#""level":"ERROR""#).count(), 1);
}

#[test]
fn a_million_levels_of_nesting_do_not_overflow_a_stack() {
    let server = Server::start(&["--read-timeout=60s"]);
    // One is judged inline, and one on the thread for large reviews.
    for depth in [100_000, 1_000_000] {
        let nested = format!(r#""spec":{{"x":{}{},"#, "[".repeat(depth), "]".repeat(depth));
        let review = String::from_utf8(samples::review()).unwrap().replacen(r#""spec":{"#, &nested, 1);
        assert_refused(&server.connect().post(PATH, review.as_bytes()).unwrap(), 400, "nested");
    }
}
