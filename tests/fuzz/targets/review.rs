//! Any bytes as a review: the answer is a refusal, or a reply in JSON, and our reader agrees with serde_json.
#![no_main]

use anteroom_fuzz::admission::{self, Route, probe};
use anteroom_fuzz::engine::Engine;
use anteroom_fuzz::model::Document;
use anteroom_fuzz::model::json::Problem;
use anteroom_fuzz::scenario::sow;

libfuzzer_sys::fuzz_target!(
    init: sow("review", |_, scenario| probe::review("uid", &scenario.object, scenario.old.as_ref()).to_string().into()),
    |body: &[u8]| {
        if let Ok(text) = str::from_utf8(body) {
            compare_readers(text);
        }
        let engine = Engine::default();
        // A route for another kind would only decode the body again, to refuse it.
        let is_named = |route: &Route| body.windows(route.kind.name().len()).any(|word| word == route.kind.name().as_bytes());
        for route in Route::all().filter(is_named).chain(Route::all().take(1)) {
            if let Ok(answer) = admission::answer(&engine, route, body) {
                let reply: serde_json::Value = serde_json::from_slice(&answer.body).expect("the reply is JSON");
                assert_eq!(reply["response"]["allowed"], answer.summary.allowed);
            }
        }
    }
);

fn compare_readers(text: &str) {
    match (Document::parse(text), serde_json::from_str::<serde_json::Value>(text)) {
        (Err(error), Ok(_)) => assert_eq!(error.problem, Problem::TooDeep),
        // What is skipped is never decoded, so a lone surrogate there goes unseen.
        (Ok(_), Err(error)) => assert!(text.contains("managedFields"), "{error}"),
        _ => {}
    }
}
