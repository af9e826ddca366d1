//! Too much of everything. The server must stay ready, stay small, and answer a client that honours `Retry-After`.
//!
//! `ANTEROOM_TEST_FULL=1` selects the full figures.

#![cfg(target_os = "linux")]

use std::io::Write as _;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, prlimit, setrlimit};
use rustls::ClientConfig;

use crate::live::server::samples::{self, MAX_BODY, PATH, UID, assert_denied};
use crate::support::https::{self, Connection, post_head};
use crate::support::server::{Server, poll};

/// The chart's limit.
const MEMORY_LIMIT_MIB: f64 = 256.0;
const MAX_ATTEMPTS: usize = 120;
const TLS_HANDSHAKE_RECORD: u8 = 22;

fn is_full() -> bool {
    std::env::var_os("ANTEROOM_TEST_FULL").is_some()
}

fn scale(short: usize, full: usize) -> usize {
    if is_full() { full } else { short }
}

/// The short forms shrink the server's limits along with the load, so that they are still exceeded.
fn start() -> Server {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
    let short = ["--max-connections=128", "--max-in-flight-mib=24", "--read-timeout=60s"];
    Server::start(if is_full() { &[] } else { &short })
}

/// Sends a review of the invalid sample until it is judged, and returns how many attempts that took.
fn ask_patiently(address: SocketAddr, config: &Arc<ClientConfig>, review: &[u8]) -> usize {
    let mut connection = Connection::open(address, config).unwrap();
    for attempt in 1..=MAX_ATTEMPTS {
        let response = connection.post(PATH, review).unwrap();
        let Some(seconds) = response.header("retry-after") else {
            assert_denied(&response.review(UID));
            return attempt;
        };
        thread::sleep(Duration::from_secs(seconds.parse().unwrap()));
    }
    panic!("no verdict in {MAX_ATTEMPTS} attempts");
}

/// Runs `load` while kubelet and a small client go about their business.
fn assert_survives(server: &Server, name: &str, load: impl FnOnce() + Send) {
    let (review, mut answers) = (samples::review(), 0);
    thread::scope(|scope| {
        let load = scope.spawn(load);
        while answers == 0 || !load.is_finished() {
            assert_eq!(server.readyz().status, 200);
            ask_patiently(server.webhook, &server.client, &review);
            answers += 1;
            thread::sleep(Duration::from_millis(20));
        }
    });
    assert!(server.events("no longer ready").is_empty());
    let (peak, failed_probes) =
        (server.memory_mib("VmHWM"), server.metric("anteroom_self_probe_failures_total").unwrap());
    println!("{name}: peak {peak:.1} MiB, {answers} small reviews answered meanwhile, {failed_probes} failed probes");
    assert!(peak < MEMORY_LIMIT_MIB);
}

/// Long enough, in the full form, for timeouts to strike and for several self-probes to run.
fn linger() {
    thread::sleep(Duration::from_millis(scale(500, 16_000) as u64));
}

fn send_concurrently(server: &Server, name: &str, clients: usize, ask: impl Fn() -> usize + Sync) {
    assert_survives(server, name, || {
        let attempts: Vec<_> = thread::scope(|scope| {
            let clients: Vec<_> = (0..clients).map(|_| scope.spawn(&ask)).collect();
            clients.into_iter().map(|client| client.join().unwrap()).collect()
        });
        println!("{name}: {clients} answered, in at most {} attempts", attempts.iter().max().unwrap());
    });
}

#[test]
fn many_concurrent_reviews_of_the_largest_size() {
    let (server, review) = (start(), samples::review_of_size(MAX_BODY));
    send_concurrently(&server, "7 MiB reviews", scale(10, 200), || {
        ask_patiently(server.webhook, &server.client, &review)
    });
}

#[test]
fn many_concurrent_reviews_that_are_dense_with_mistakes() {
    let mut object = samples::invalid();
    let containers = "/spec/replicatedJobs/0/template/spec/template/spec/containers";
    *object.pointer_mut(containers).unwrap() = vec![serde_json::json!({}); scale(2000, 240_000)].into();
    let (path, review) = https::review_request(anteroom::admission::Phase::Validate, UID, &object, Some(&object));
    let server = start();
    send_concurrently(&server, "dense reviews", scale(4, 20), || {
        assert_eq!(server.connect().post(&path, &review).unwrap().review(UID)["allowed"], true);
        1
    });
}

#[test]
fn many_idle_and_stalled_connections() {
    let (server, body) = (start(), samples::review_of_size(200_000));
    let whole = [post_head(PATH, body.len()).as_bytes(), &body].concat();
    assert_survives(&server, "idle and stalled connections", || {
        let (mut plain, mut secure) = (Vec::new(), Vec::new());
        for _ in 0..scale(300, 2000) / 5 {
            plain.push(https::connect(server.webhook).unwrap());
            // Silent after the handshake, in the head, in the body, and after a whole request.
            for sent in [0, 20, 150_000, whole.len()] {
                let mut connection = server.connect();
                connection.send(&whole[..sent]).unwrap();
                secure.push(connection);
            }
        }
        linger();
    });
    assert!(server.metric("anteroom_evicted_connections_total").unwrap() > 0.0);
}

#[test]
fn running_out_of_file_descriptors() {
    let server = start();
    let flood = || (0..scale(120, 1000)).map(|_| https::connect(server.webhook).unwrap()).collect::<Vec<_>>();
    let first = flood();
    server.connect();
    // Below what is open already, so that every new descriptor is refused until the server frees some.
    prlimit(Some(server.pid()), Resource::Nofile, Rlimit { current: Some(100), maximum: Some(100) }).unwrap();
    assert_survives(&server, "no descriptors", || {
        let _silent = flood();
        let mut stalled = Vec::new();
        for _ in 0..scale(0, 1000) {
            let mut socket = https::connect(server.webhook).unwrap();
            socket.write_all(&[TLS_HANDSHAKE_RECORD]).unwrap();
            stalled.push(socket);
        }
        linger();
    });
    drop(first);
    assert!(server.metric("anteroom_evicted_connections_total").unwrap() > 0.0);
}

#[test]
fn clients_that_hang_up_in_the_middle_of_a_body() {
    let (server, body) = (start(), samples::review_of_size(MAX_BODY));
    assert_survives(&server, "hang-ups", || {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..scale(50, 2000) {
            let mut connection = server.connect();
            connection.send(post_head(PATH, body.len())).unwrap();
            connection.send(&body[..random.usize(..1 << 20)]).unwrap();
        }
    });
    for gauge in ["anteroom_bytes_in_flight", "anteroom_connections"] {
        poll("nothing is left over", || server.metric(gauge).filter(|&value| value == 0.0));
    }
}
