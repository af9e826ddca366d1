//! The answers to requests that get no verdict.

use std::time::Duration;

use axum::Extension;
use axum::http::header::{RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};

use super::limits::MAX_BODY;
use crate::admission::BadReview;

/// A response extension that says why a request was refused. Logs and metrics use only this, since the message may
/// quote the request.
#[derive(Clone, Copy)]
pub struct Reason(pub &'static str);

impl Reason {
    pub const ALL: [&str; 9] = [
        "unknown_path",
        "wrong_method",
        "wrong_content_type",
        "too_large",
        "slow_body",
        "broken_body",
        "bad_review",
        "overloaded",
        "internal",
    ];
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("no webhook has this path; paths look like /validate-ray-io-v1-raycluster")]
    UnknownPath,
    #[error("the method must be POST, not {0}")]
    WrongMethod(Method),
    #[error("the Content-Type must be application/json")]
    WrongContentType,
    #[error("the body is larger than {} MiB", MAX_BODY >> 20)]
    TooLarge,
    #[error("the body did not arrive within {0:?}")]
    SlowBody(Duration),
    #[error("the body is incomplete: {0}")]
    BrokenBody(axum::Error),
    #[error(transparent)]
    BadReview(#[from] BadReview),
    #[error("too many bytes of reviews are in flight; retry in a second")]
    Overloaded,
    #[error("the review could not be completed")]
    Internal,
}

impl Refusal {
    fn classify(&self) -> (StatusCode, &'static str) {
        match self {
            Self::UnknownPath => (StatusCode::NOT_FOUND, "unknown_path"),
            Self::WrongMethod(_) => (StatusCode::METHOD_NOT_ALLOWED, "wrong_method"),
            Self::WrongContentType => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "wrong_content_type"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::SlowBody(_) => (StatusCode::REQUEST_TIMEOUT, "slow_body"),
            Self::BrokenBody(_) => (StatusCode::BAD_REQUEST, "broken_body"),
            Self::BadReview(_) => (StatusCode::BAD_REQUEST, "bad_review"),
            Self::Overloaded => (StatusCode::TOO_MANY_REQUESTS, "overloaded"),
            Self::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, reason) = self.classify();
        debug_assert!(Reason::ALL.contains(&reason));
        // The API server retries only if `Retry-After` is a whole number of seconds.
        let retry = matches!(self, Self::Overloaded).then_some([(RETRY_AFTER, "1")]);
        let headers = [(X_CONTENT_TYPE_OPTIONS, "nosniff")];
        (status, Extension(Reason(reason)), headers, retry, format!("{self}\n")).into_response()
    }
}
