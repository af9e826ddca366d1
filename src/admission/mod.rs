//! The AdmissionReview wire format: bytes in, bytes out.

pub mod canary;
pub mod configuration;
pub mod probe;
mod request;
mod response;
mod route;
mod warnings;

pub use request::{BadReview, Operation};
pub use route::{Phase, Route};

use crate::engine::{Engine, Request, Verdict};
use crate::model::Field;
use crate::model::kinds::AnyObject;
use crate::rules::{Rule, Severity};
use request::Review;
use response::Response;

pub struct Answer {
    /// An AdmissionReview, as JSON.
    pub body: Vec<u8>,
    pub summary: Summary,
}

/// What logs and metrics need to know of a review.
#[derive(Debug)]
pub struct Summary {
    pub operation: Operation,
    pub allowed: bool,
    pub patched: bool,
    /// Anteroom itself failed, and admitted the object unchecked.
    pub faulted: bool,
    pub findings: Vec<(&'static Rule, Severity)>,
    /// Only for a review with findings, so that a clean one copies nothing.
    pub about: Option<About>,
}

#[derive(Debug)]
pub struct About {
    pub uid: String,
    pub namespace: String,
    pub name: String,
    pub dry_run: bool,
}

/// Judges the review in `body`, which was sent to `route`.
pub fn answer(engine: &Engine, route: Route, body: &[u8]) -> Result<Answer, BadReview> {
    let review = Review::decode(body)?;
    let (patch, verdict) = match review.judged_object(route)? {
        None => (Vec::new(), Verdict::default()),
        Some(object) => {
            let namespace = Some(&*review.namespace).filter(|namespace| !namespace.is_empty());
            let request =
                Request { kind: route.kind, namespace, object, old: review.old_object.as_ref(), user: review.user() };
            match route.phase {
                Phase::Validate => (Vec::new(), engine.validate(&request)),
                Phase::Mutate => {
                    let mutation = engine.mutate(&request);
                    (mutation.patch, mutation.verdict)
                }
            }
        }
    };
    let about = (!verdict.findings.is_empty()).then(|| about(&review));
    let name = about.as_ref().map_or("", |about| &about.name);
    let body = Response::new(&review.uid).with_patch(&patch).with_verdict(route, name, &verdict).encode();
    let summary = Summary {
        operation: review.operation,
        allowed: verdict.allowed(),
        patched: !patch.is_empty(),
        faulted: verdict.faulted,
        findings: verdict.findings.iter().map(|finding| (finding.rule, finding.severity)).collect(),
        about,
    };
    Ok(Answer { body, summary })
}

fn about(review: &Review<'_>) -> About {
    // With `generateName`, only the object has the name, and only once it has been generated.
    let metadata = review.object.as_ref().map(|object| AnyObject::view(object.root()).metadata());
    let name = metadata.and_then(|metadata| metadata.name().non_empty().or(metadata.generate_name().get()));
    About {
        uid: clipped(&review.uid),
        namespace: clipped(&review.namespace),
        name: clipped(name.unwrap_or_default()),
        dry_run: review.dry_run.unwrap_or_default(),
    }
}

/// Cut to the longest name that Kubernetes accepts, so that a log line stays short whatever was sent.
fn clipped(text: &str) -> String {
    const MAX_NAME: usize = 253;
    text[..text.floor_char_boundary(MAX_NAME)].to_owned()
}
