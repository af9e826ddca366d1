//! Each limit, one at a time.

use std::io::Read as _;

use crate::live::server::samples::{self, MAX_BODY, PATH, UID, assert_denied};
use crate::support::https::{self, post_head};
use crate::support::server::{Server, poll};

#[test]
fn a_slow_handshake_is_closed_and_a_slow_body_is_told_so() {
    let server = Server::start(&["--read-timeout=2s"]);
    let mut silent = https::connect(server.webhook).unwrap();
    let mut slow = server.connect();
    slow.send(post_head(PATH, 100) + "{").unwrap();

    let response = slow.receive().unwrap();
    assert_eq!((response.status, response.body.as_str()), (408, "the body did not arrive within 2s\n"));
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
}

#[test]
fn an_oversized_head_is_refused() {
    let server = Server::start(&[]);
    let mut connection = server.connect();
    let head = format!("POST {PATH} HTTP/1.1\r\nPadding: ");
    connection.send(format!("{head:x<width$}", width = 32 * 1024)).unwrap();
    assert_eq!(connection.receive().unwrap().status, 431);
}

#[test]
fn past_the_budget_a_large_review_is_told_to_retry_while_small_ones_are_judged() {
    let server = Server::start(&["--max-in-flight-mib=12", "--read-timeout=60s"]);
    let (largest, large) = (samples::review_of_size(MAX_BODY), samples::review_of_size(1 << 20));
    let mut hog = server.connect();
    hog.send([post_head(PATH, MAX_BODY).as_bytes(), &largest[..MAX_BODY - 1]].concat()).unwrap();
    let held = || server.metric("anteroom_bytes_in_flight").unwrap() as usize;
    poll("the budget is taken", || (held() >= MAX_BODY).then_some(()));

    let mut client = server.connect();
    let response = client.post(PATH, &large).unwrap();
    assert_eq!((response.status, response.header("retry-after")), (429, Some("1")));
    for size in [2000, 200_000] {
        assert_denied(&client.post(PATH, &samples::review_of_size(size)).unwrap().review(UID));
    }

    drop(hog);
    poll("the budget is free", || (held() == 0).then_some(()));
    assert_denied(&client.post(PATH, &large).unwrap().review(UID));
}

#[test]
fn announcing_a_large_body_reserves_no_memory() {
    let server = Server::start(&["--max-in-flight-mib=12", "--read-timeout=60s"]);
    let mut announcers = [(); 20].map(|()| server.connect());
    for connection in &mut announcers {
        connection.send(post_head(PATH, MAX_BODY) + "{").unwrap();
    }
    assert_denied(&server.connect().post(PATH, &samples::review_of_size(MAX_BODY)).unwrap().review(UID));
}

#[test]
fn a_flood_of_connections_does_not_evict_a_client_that_was_answered() {
    let server = Server::start(&["--max-connections=8", "--read-timeout=10m"]);
    let mut pooled = server.connect();
    pooled.post(PATH, &samples::review()).unwrap();
    let mut flood = [(); 40].map(|()| https::connect(server.webhook).unwrap());

    assert_denied(&server.validate(&samples::invalid()));
    assert_denied(&pooled.post(PATH, &samples::review()).unwrap().review(UID));
    assert_eq!(flood[0].read(&mut [0]).unwrap(), 0);
    assert_eq!(server.metric("anteroom_evicted_connections_total"), Some(34.0));
}

#[test]
fn idle_connections_to_the_health_port_do_not_lock_kubelet_out() {
    let server = Server::start(&[]);
    let mut flood = [(); 100].map(|()| https::connect(server.health).unwrap());
    assert_eq!(server.readyz().status, 200);
    assert_eq!(flood[0].read(&mut [0]).unwrap(), 0);
}
