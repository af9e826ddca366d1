//! The AdmissionReview wire format: bytes in, bytes out.

pub mod canary;
pub mod configuration;
mod new_warnings;
pub mod probe;
mod request;
mod response;
mod route;
mod summary;
mod warnings;

pub use new_warnings::NewWarnings;
pub use request::{BadReview, Operation};
pub use route::{Phase, Route};
pub use summary::{About, Outcome, Summary};

use jiff::Timestamp;

use crate::engine::{Engine, Request, Verdict};
use request::Review;
use response::Response;

pub struct Answer {
    /// An AdmissionReview, as JSON.
    pub body: Vec<u8>,
    pub summary: Summary,
    pub new_warnings: Option<NewWarnings>,
}

/// Judges the review in `body`, which was sent to `route`.
pub fn answer(engine: &Engine, route: Route, body: &[u8]) -> Result<Answer, BadReview> {
    let review = Review::decode(body)?;
    let (patch, verdict) = match review.judged_object(route)? {
        None => (Vec::new(), Verdict::default()),
        Some(object) => {
            let namespace = Some(&*review.namespace).filter(|namespace| !namespace.is_empty());
            let request = Request {
                namespace,
                old: review.old_object.as_ref(),
                user: review.user(),
                ..Request::new(route.kind, object, Timestamp::now())
            };
            match route.phase {
                Phase::Validate => (Vec::new(), engine.validate(&request)),
                Phase::Mutate => {
                    let mutation = engine.mutate(&request);
                    (mutation.patch, mutation.verdict)
                }
            }
        }
    };
    let summary = Summary::of(&review, &verdict, !patch.is_empty());
    let name = summary.about.as_ref().map_or("", |about| &about.name);
    let body = Response::new(&review.uid).with_patch(&patch).with_verdict(route, name, &verdict).encode();
    let new_warnings = match route.phase {
        Phase::Validate => NewWarnings::of(route.kind, &review, verdict),
        Phase::Mutate => None,
    };
    Ok(Answer { body, summary, new_warnings })
}
