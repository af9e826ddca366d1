//! The answers to requests that get no verdict.

use std::time::Duration;

use http_body_util::Full;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderValue, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS};
use hyper::{Method, Response, StatusCode};

use super::budget::Exhausted;
use super::limits::MAX_BODY;
use super::webhook::Reply;
use crate::admission::BadReview;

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
    BrokenBody(hyper::Error),
    #[error(transparent)]
    BadReview(#[from] BadReview),
    #[error("too many bytes of reviews are in flight; retry in a second")]
    Overloaded,
    #[error("the review could not be completed")]
    Internal,
}

impl Refusal {
    /// The status, and the `reason` label of the metric.
    pub fn classify(&self) -> (StatusCode, &'static str) {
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

    pub fn reply(&self) -> Reply {
        let mut reply = Response::new(Full::from(format!("{self}\n")));
        *reply.status_mut() = self.classify().0;
        let headers = reply.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        match self {
            Self::WrongMethod(_) => headers.insert(ALLOW, HeaderValue::from_static("POST")),
            // The API server retries only if this is a whole number of seconds.
            Self::Overloaded => headers.insert(RETRY_AFTER, HeaderValue::from_static("1")),
            _ => None,
        };
        reply
    }
}

impl From<Exhausted> for Refusal {
    fn from(_: Exhausted) -> Self {
        Self::Overloaded
    }
}
