//! The canary: a dry-run ConfigMap whose refusal proves that the API server reaches both webhooks.

use serde_json::json;

use super::request::Review;
use super::response::Response;
use super::{BadReview, Phase};

/// The end of the denial message for a canary that both webhooks have seen.
const PROOF: &str = "the canary reached both webhooks";
const MARK: &str = "mutated";

pub fn path(phase: Phase) -> String {
    format!("/{}-canary", phase.name())
}

/// The mutating webhook marks the canary, and the validating one refuses it and says whether it was marked.
pub fn answer(phase: Phase, body: &[u8]) -> Result<Vec<u8>, BadReview> {
    let review = Review::decode(body)?;
    let response = Response::new(&review.uid);
    let Some(object) = review.object.as_ref().filter(|_| review.dry_run == Some(true)) else {
        return Ok(response.encode());
    };
    let response = match phase {
        Phase::Mutate => {
            let path = json_patch::jsonptr::PointerBuf::from_tokens(["data"]);
            response.with_patch(&[json_patch::PatchOperation::Add(json_patch::AddOperation {
                path,
                value: json!({MARK: "true"}),
            })])
        }
        Phase::Validate if object.root().child("data").find(MARK).is_some() => response.with_denial(PROOF.to_owned()),
        Phase::Validate => response.with_denial("the canary reached only the validating webhook".to_owned()),
    };
    Ok(response.encode())
}
