//! Clients that keep a server busy in the background, and fail the test if one request fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::live::server::samples::{self, PATH, UID};
use crate::support::https::Connection;
use crate::support::server::{Server, poll};

/// One client shakes hands for each request. The other keeps its connection until it is told to close.
const REQUESTS_PER_CONNECTION: [usize; 2] = [1, usize::MAX];

#[derive(Default)]
struct Shared {
    stop: AtomicBool,
    answers: [AtomicUsize; 2],
}

pub struct Traffic {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<()>>,
}

impl Traffic {
    pub fn start(server: &Server) -> Self {
        let shared = Arc::new(Shared::default());
        let client = |(index, reuse)| {
            let (shared, address, config) = (Arc::clone(&shared), server.webhook, Arc::clone(&server.client));
            thread::spawn(move || {
                let review = samples::review();
                while !shared.stop.load(Relaxed) {
                    let mut connection = Connection::open(address, &config).unwrap();
                    for _ in 0..reuse {
                        let response = connection.post(PATH, &review).unwrap();
                        samples::assert_denied(&response.review(UID));
                        AtomicUsize::fetch_add(&shared.answers[index], 1, Relaxed);
                        thread::sleep(Duration::from_millis(5));
                        if response.header("connection") == Some("close") || shared.stop.load(Relaxed) {
                            break;
                        }
                    }
                }
            })
        };
        let clients = REQUESTS_PER_CONNECTION.into_iter().enumerate().map(client).collect();
        let traffic = Self { shared, clients };
        traffic.wait_for_more_answers();
        traffic
    }

    #[track_caller]
    pub fn wait_for_more_answers(&self) {
        for (answers, client) in self.shared.answers.iter().zip(&self.clients) {
            let goal = answers.load(Relaxed) + 10;
            poll("a client gets more answers", || {
                assert!(!client.is_finished(), "a request failed");
                (answers.load(Relaxed) >= goal).then_some(())
            });
        }
    }

    #[track_caller]
    pub fn finish(self) {
        self.wait_for_more_answers();
        self.shared.stop.store(true, Relaxed);
        assert!(self.clients.into_iter().all(|client| client.join().is_ok()), "a request failed");
    }
}
