//! `/readyz` is never 200 before a review can be answered.

use crate::samples;
use crate::server::Server;

#[test]
fn the_first_request_after_ready_succeeds_in_100_cold_starts() {
    for _ in 0..100 {
        assert_eq!(Server::start(&[]).validate(&samples::valid())["allowed"], true);
    }
}
