//! The routes of the webhook port.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, Method};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use bytes::Bytes;

use super::body::{self, BodyLimits};
use super::observe::Reviewed;
use super::refusal::Refusal;
use super::review_threads::ReviewThreads;
use crate::admission::{self, Answer, NewWarnings, Phase, Route, canary, configuration};
use crate::engine::SharedEngine;

const JSON: &str = "application/json";

/// Takes the warnings of an admitted write. It is called before the reply is sent, so it must not wait.
pub type WarningSink = Box<dyn Fn(NewWarnings) + Send + Sync>;

/// What the routes answer with.
#[derive(Default)]
pub struct Webhook {
    pub engine: SharedEngine,
    pub review_threads: ReviewThreads,
    /// The container image that this replica runs, or `None` if the replica was not given the image's name.
    pub image: Option<String>,
    pub warning_sink: Option<WarningSink>,
}

pub fn router(webhook: Webhook, limits: BodyLimits) -> Router {
    let mut router = Router::new().route(configuration::PATH, post(review_configuration));
    for route in Route::all() {
        router = router.route(&route.path(), post(move |webhook, body| review_workload(route, webhook, body)));
    }
    for phase in Phase::ALL {
        router = router.route(&canary::path(phase), post(move |webhook, body| review_canary(phase, webhook, body)));
    }
    router
        .method_not_allowed_fallback(async |method: Method| Refusal::WrongMethod(method))
        .fallback(async || Refusal::UnknownPath)
        .with_state(Arc::new(webhook))
        .layer((from_fn_with_state(limits, body::limit), DefaultBodyLimit::disable()))
}

async fn review_workload(route: Route, webhook: State<Arc<Webhook>>, body: JsonBody) -> Result<Response, Refusal> {
    let engine = webhook.engine.load_full();
    let Answer { body, summary, new_warnings } =
        webhook.review_threads.run(body.0, move |body| admission::answer(&engine, route, body)).await?;
    if let (Some(sink), Some(warnings)) = (&webhook.warning_sink, new_warnings) {
        sink(warnings);
    }
    Ok((Extension(Arc::new(Reviewed { route, summary })), json(body)).into_response())
}

async fn review_canary(phase: Phase, webhook: State<Arc<Webhook>>, body: JsonBody) -> Result<Response, Refusal> {
    webhook.review_threads.run(body.0, move |body| canary::answer(phase, body)).await.map(json)
}

async fn review_configuration(webhook: State<Arc<Webhook>>, body: JsonBody) -> Result<Response, Refusal> {
    let image = webhook.image.clone();
    webhook.review_threads.run(body.0, move |body| configuration::answer(image.as_deref(), body)).await.map(json)
}

fn json(review: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static(JSON))], review).into_response()
}

/// A body that is declared to be JSON.
struct JsonBody(Bytes);

impl<S: Send + Sync> FromRequest<S> for JsonBody {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let content_type = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = content_type.and_then(|value| value.split(';').next());
        if !media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case(JSON)) {
            return Err(Refusal::WrongContentType);
        }
        Bytes::from_request(request, state).await.map(Self).map_err(|_| Refusal::Internal)
    }
}
