//! A long mix of reviews while certificates and the configuration change.

#![cfg(target_os = "linux")]

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use std::{fs, thread};

use anteroom::admission::{Phase, probe};
use serde_json::Value;

use crate::live::server::samples::{self, FIELD, PATH, RULE, UID, assert_denied, invalid, valid};
use crate::support::https::{Response, review_request};
use crate::support::server::{NAMES, Server, a_day};

const CLIENTS: usize = 4;
const REVIEWS_PER_CONNECTION: usize = 500;
/// The allocator may hold on to a few large bodies. A leak of 8 bytes a review would show in a million.
const TOLERATED_GROWTH_MIB: f64 = 4.0;
const CONFIGS: [&str; 3] = ["namespaces: [{names: [changing], mode: warn}]", "mode: enforce", "mode: [broken"];

struct Case<'a> {
    path: String,
    body: Vec<u8>,
    weight: usize,
    check: Box<dyn Fn(&Response) + Sync + 'a>,
}

/// `verdicts` counts the denials and the warnings in the namespace whose mode changes.
fn cases(verdicts: &[AtomicUsize; 2]) -> Vec<Case<'_>> {
    let judged = |phase, object: &Value, old: Option<&Value>, check: fn(&Value)| {
        let (path, body) = review_request(phase, UID, object, old);
        Case { path, body, weight: 100, check: Box::new(move |response| check(&response.review(UID))) }
    };
    let denied = || judged(Phase::Validate, &invalid(), None, assert_denied);
    let mut changing = invalid();
    changing["metadata"]["namespace"] = "changing".into();
    let either_mode = |response: &Response| {
        let response = response.review(UID);
        if response["allowed"] == true {
            let warning = response["warnings"][0].as_str().unwrap();
            assert!(warning.starts_with(FIELD) && warning.ends_with(&format!("[{RULE}]")), "{warning}");
        } else {
            assert_denied(&response);
        }
        verdicts[usize::from(response["allowed"] == true)].fetch_add(1, Relaxed);
    };

    let mut cases = vec![
        denied(),
        judged(Phase::Validate, &invalid(), Some(&valid()), assert_denied),
        judged(Phase::Validate, &invalid(), Some(&invalid()), |response| assert_eq!(response["allowed"], true)),
        judged(Phase::Mutate, &valid(), None, |response| assert_eq!(response["patchType"], "JSONPatch")),
        Case { check: Box::new(either_mode), ..judged(Phase::Validate, &changing, None, assert_denied) },
        Case { body: samples::review_of_size(150_000), weight: 10, ..denied() },
        Case { body: samples::review_of_size(400_000), weight: 1, ..denied() },
        Case {
            path: PATH.into(),
            body: b"{".into(),
            weight: 10,
            check: Box::new(|reply| assert_eq!(reply.status, 400)),
        },
    ];
    cases.extend(probe::reviews().into_iter().map(|probe| Case {
        path: probe.route.path(),
        body: probe.body.clone(),
        weight: 50,
        check: Box::new(move |response| probe.verify(response.body.as_bytes()).unwrap()),
    }));
    cases
}

#[test]
#[ignore = "long; ANTEROOM_TEST_REVIEWS sets the count, by default 1000000"]
fn no_answer_is_wrong_and_memory_is_flat() {
    let total: usize = std::env::var("ANTEROOM_TEST_REVIEWS").map_or(1_000_000, |count| count.parse().unwrap());
    let directory = tempfile::tempdir().unwrap();
    let [config, staged] = ["config.yaml", "staged.yaml"].map(|name| directory.path().join(name));
    fs::write(&config, CONFIGS[1]).unwrap();
    let server = Server::start(&["--config", config.to_str().unwrap(), "--read-timeout=60s"]);

    let (verdicts, sent, rounds) = (Default::default(), AtomicUsize::new(0), AtomicUsize::new(0));
    let cases = cases(&verdicts);
    let deck: Vec<_> = cases.iter().flat_map(|case| std::iter::repeat_n(case, case.weight)).collect();
    let client = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        // However fast the machine, every configuration has its turn twice.
        while sent.load(Relaxed) < total || rounds.load(Relaxed) < 2 * CONFIGS.len() {
            let mut connection = server.connect();
            for _ in 0..REVIEWS_PER_CONNECTION {
                let case = random.choice(&deck).unwrap();
                (case.check)(&connection.post(&case.path, &case.body).unwrap());
                sent.fetch_add(1, Relaxed);
            }
        }
    };

    let mut memory = Vec::new();
    thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS as u64).map(|seed| scope.spawn(move || client(seed))).collect();
        while !clients.iter().all(|client| client.is_finished()) {
            fs::write(&staged, CONFIGS[rounds.load(Relaxed) % CONFIGS.len()]).unwrap();
            fs::rename(&staged, &config).unwrap();
            server.volume.publish(&server.authority.issue(&NAMES, a_day()).unwrap());
            thread::sleep(Duration::from_millis(1500));
            assert_eq!(server.readyz().status, 200);
            // Not VmRSS: the kernel may drop pages of the binary, which would hide a leak.
            memory.push(server.memory_mib("RssAnon"));
            rounds.fetch_add(1, Relaxed);
        }
    });

    let (warm, last) = (memory[memory.len() / 5], memory[memory.len() - 1]);
    let reloads = ["certificate loaded", "configuration reloaded"].map(|message| server.events(message).len());
    println!(
        "{sent:?} reviews, {reloads:?} certificate and configuration reloads, {warm:.1} MiB when warm, {last:.1} at the end"
    );
    assert!(reloads.iter().all(|&count| count > 1) && verdicts.iter().all(|count| count.load(Relaxed) > 0));
    assert!(last - warm < TOLERATED_GROWTH_MIB, "{memory:?}");
}
