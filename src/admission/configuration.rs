//! Reviews of anteroom's own ConfigMap. They deny an invalid configuration, so that its author sees the error at once.

use super::request::Review;
use super::response::Response;
use super::{BadReview, Operation};
use crate::engine::config::{CONFIG_MAP_KEY, VERSION_LABEL, parse_installed};
use crate::model::kinds::AnyObject;
use crate::model::{Document, Field as _, Text};

pub const PATH: &str = "/validate-configuration";

/// The ConfigMap annotation that names the anteroom image that the configuration is meant for.
const IMAGE_ANNOTATION: &str = "anteroom.dev/image";
/// All that the API server lets a ConfigMap hold.
const MAX_BYTES: usize = 1 << 20;

/// Answers a review of anteroom's ConfigMap. `image` is the image that this replica runs, if that is known.
pub fn answer(image: Option<&str>, body: &[u8]) -> Result<Vec<u8>, BadReview> {
    let review = Review::decode(body)?;
    let response = Response::new(&review.uid);
    let is_written = matches!(review.operation, Operation::Create | Operation::Update);
    let config_map = review.object.as_ref().filter(|_| is_written);
    let Some((config_map, Err(problem))) = config_map.map(|object| (object, check(object))) else {
        return Ok(response.encode());
    };
    let response = if review.old_object.as_ref().is_some_and(|old| text(old) == text(config_map)) {
        response.with_warning(format!("{problem} (it was stored like this already)"))
    } else if is_for_another_version(config_map, image) {
        // Only warn: an upgrade writes the ConfigMap while old replicas, which lack its new rules and keys, still
        // answer.
        response.with_warning(format!(
            "{problem} (says the running anteroom; this is meant for another version, so check with `anteroom wait`)"
        ))
    } else {
        response.with_denial(problem)
    };
    Ok(response.encode())
}

fn text<'a>(config_map: &'a Document<'_>) -> Option<&'a str> {
    Text::view(config_map.root().child("data").child(CONFIG_MAP_KEY)).get()
}

fn check(config_map: &Document<'_>) -> Result<(), String> {
    match text(config_map) {
        None => Err(format!("data has no key {CONFIG_MAP_KEY}, which is the file that anteroom reads")),
        Some(text) if text.len() > MAX_BYTES => Err(format!("{CONFIG_MAP_KEY} is larger than {} MiB", MAX_BYTES >> 20)),
        Some(text) => parse_installed(text).map(drop).map_err(|error| format!("{CONFIG_MAP_KEY}, {error}")),
    }
}

fn is_for_another_version(config_map: &Document<'_>, image: Option<&str>) -> bool {
    let metadata = AnyObject::view(config_map.root()).metadata();
    let other_version = metadata.labels().get(VERSION_LABEL).is_some_and(|it| it.as_str() != env!("CARGO_PKG_VERSION"));
    let images = metadata.annotations().get(IMAGE_ANNOTATION).zip(image);
    other_version || images.is_some_and(|(theirs, ours)| theirs.as_str() != ours)
}
