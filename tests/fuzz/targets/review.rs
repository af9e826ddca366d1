//! Any bytes as a review: the answer is a refusal, or a reply in JSON.
#![no_main]

use anteroom::admission::{self, Route, probe};
use anteroom::engine::Engine;
use anteroom_fuzz::scenario::sow;

libfuzzer_sys::fuzz_target!(
    init: sow("review", |_, scenario| probe::review("uid", &scenario.object, scenario.old.as_ref()).to_string().into()),
    |body: &[u8]| {
        let engine = Engine::default();
        // A route for another kind would only decode the body again, to refuse it.
        let is_named = |route: &Route| body.windows(route.kind.name().len()).any(|word| word == route.kind.name().as_bytes());
        for route in Route::all().filter(is_named).chain(Route::all().take(1)) {
            if let Ok(answer) = admission::answer(&engine, route, body) {
                let reply: serde_json::Value = serde_json::from_slice(&answer.body).expect("the reply is JSON");
                assert_eq!(reply["response"]["allowed"], answer.summary.outcome != anteroom::admission::Outcome::Denied);
            }
        }
    }
);
