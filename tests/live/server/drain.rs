//! What happens after SIGTERM.

use std::time::Duration;

use crate::live::server::samples::{self, PATH, UID, assert_denied};
use crate::support::https::{self, post_head};
use crate::support::server::{NAMES, Server, a_day, poll};

fn wait_until_listener_closes(server: &Server) {
    poll("the listener closes", || https::connect(server.webhook).err());
}

#[test]
fn during_the_delay_readiness_fails_and_new_connections_are_answered_and_closed() {
    let server = Server::start(&["--shutdown-delay=10m", "--shutdown-timeout=10m"]);
    assert_eq!(server.connect().post(PATH, &samples::review()).unwrap().header("connection"), None);
    server.terminate();
    assert_eq!(server.wait_for_readyz("[-]shutdown failed").status, 503);
    assert_eq!(https::get(server.health, "/healthz").unwrap().status, 200);

    for (path, status) in [(PATH, 200), ("/elsewhere", 404)] {
        let response = server.connect().post(path, &samples::review()).unwrap();
        assert_eq!((response.status, response.header("connection")), (status, Some("close")));
    }
}

#[test]
fn idle_and_half_sent_requests_are_answered_after_the_delay_and_then_the_server_exits() {
    let mut server = Server::start(&["--shutdown-delay=100ms", "--read-timeout=60s"]);
    let review = samples::review();
    let [mut idle, mut halfway, unused] = [(); 3].map(|()| server.connect());
    idle.post(PATH, &review).unwrap();
    halfway.send([post_head(PATH, review.len()).as_bytes(), &review[..100]].concat()).unwrap();
    server.terminate();
    wait_until_listener_closes(&server);

    halfway.send(&review[100..]).unwrap();
    for response in [halfway.receive().unwrap(), idle.post(PATH, &review).unwrap()] {
        assert_denied(&response.review(UID));
        assert_eq!(response.header("connection"), Some("close"));
    }
    std::thread::sleep(Duration::from_millis(300));
    assert!(server.is_running(), "the client has not closed its last connection");
    drop(unused);
    assert!(server.wait_for_exit().success());
    assert_eq!(server.events("drained").len(), 1);
}

#[test]
fn the_timeout_ends_a_drain_that_a_client_holds_up() {
    let mut server = Server::start(&["--shutdown-delay=0", "--shutdown-timeout=500ms"]);
    let _idle = server.connect();
    server.terminate();
    assert!(server.wait_for_exit().success());
    assert_eq!(server.events("the shutdown timeout has passed; exiting")[0]["connections"], 1);
}

#[test]
fn certificates_are_still_renewed_and_probed_during_the_delay() {
    let server = Server::start(&["--shutdown-delay=10m", "--shutdown-timeout=10m"]);
    server.terminate();
    server.wait_for_readyz("draining");
    // The probe that one certificate sets off is over before the next is loaded.
    for loaded in [2, 3] {
        server.volume.publish(&server.authority.issue(&NAMES, a_day()).unwrap());
        poll("the certificate is loaded", || (server.events("certificate loaded").len() == loaded).then_some(()));
    }
    assert_eq!(server.metric("anteroom_self_probe_failures_total"), Some(0.0));
}
