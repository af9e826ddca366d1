//! From a request to its reply: routing, limits, the verdict, and its log line.

use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, Version};
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use tokio::time::timeout_at;
use tracing::{debug, info, warn};

use super::body;
use super::budget::{Budget, Usage};
use super::connections::Activity;
use super::discard::Discarder;
use super::limits::{Limits, MAX_BODY, MAX_INLINE_BODY};
use super::metrics::Metrics;
use super::refusal::Refusal;
use super::throttle::Throttle;
use crate::admission::{self, Answer, BadReview, Phase, Route, Summary, canary};
use crate::engine::{Engine, SharedEngine};

const JSON: &str = "application/json";

pub type Reply = Response<Full<Bytes>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Client,
    /// Has a budget of its own, is judged whatever the configuration says, and shows in no log or review metric.
    SelfProbe,
}

#[derive(Clone, Copy)]
enum Endpoint {
    Workload(Route),
    Canary(Phase),
}

pub struct Webhook {
    pub limits: Limits,
    pub metrics: Arc<Metrics>,
    endpoints: Vec<(String, Endpoint)>,
    engine: SharedEngine,
    budget: Budget,
    probe_budget: Budget,
    /// One large review is judged at a time, which bounds the memory of decoding.
    large_lane: Arc<Semaphore>,
    discarder: Discarder,
    refusal_warnings: Throttle,
}

impl Webhook {
    pub fn new(engine: SharedEngine, limits: Limits, metrics: Arc<Metrics>) -> Self {
        let workloads = Route::all().map(|route| (route.path(), Endpoint::Workload(route)));
        let canaries = Phase::ALL.map(|phase| (canary::path(phase), Endpoint::Canary(phase)));
        Self {
            limits,
            endpoints: workloads.chain(canaries).collect(),
            engine,
            budget: Budget::new(limits.bytes_in_flight, metrics.bytes_in_flight.clone()),
            probe_budget: Budget::new(MAX_BODY, Usage::default()),
            large_lane: Arc::new(Semaphore::new(1)),
            discarder: Discarder::new(limits.read_timeout),
            refusal_warnings: Throttle::default(),
            metrics,
        }
    }

    pub async fn respond(&self, request: Request<Incoming>, caller: Caller, activity: &Activity) -> Reply {
        let started = Instant::now();
        activity.record_request(started);
        let (head, mut body) = request.into_parts();
        match self.review(&head, &mut body, caller, started).await {
            Ok(review) => {
                activity.record_answer();
                // The request's header map is reused, as hyper in turn reuses the reply's.
                let mut reply = Response::new(Full::new(self.budget(caller).charge(review)));
                *reply.headers_mut() = head.headers;
                reply.headers_mut().clear();
                reply.headers_mut().insert(CONTENT_TYPE, const { HeaderValue::from_static(JSON) });
                reply
            }
            Err(refusal) => {
                if head.version != Version::HTTP_2 && !matches!(refusal, Refusal::SlowBody(_)) {
                    self.discarder.discard(body);
                }
                self.report_refusal(head.uri.path(), &refusal);
                refusal.reply()
            }
        }
    }

    async fn review(
        &self,
        head: &Parts,
        body: &mut Incoming,
        caller: Caller,
        started: Instant,
    ) -> Result<Vec<u8>, Refusal> {
        let endpoint = self.route(head)?;
        let mut lease = self.budget(caller).lease();
        let patience = self.limits.read_timeout;
        let reading = timeout_at((started + patience).into(), body::read(body, &mut lease));
        let body = reading.await.map_err(|_| Refusal::SlowBody(patience))??;

        match (endpoint, caller) {
            (Endpoint::Canary(phase), _) => self.judge(body, move |body| canary::answer(phase, body)).await,
            (Endpoint::Workload(route), Caller::SelfProbe) => {
                Ok(admission::answer(&Engine::default(), route, &body)?.body)
            }
            (Endpoint::Workload(route), Caller::Client) => {
                let engine = self.engine.load_full();
                let Answer { body, summary } =
                    self.judge(body, move |body| admission::answer(&engine, route, body)).await?;
                self.metrics.record_review(route, &summary, started.elapsed());
                log_review(route, &summary);
                Ok(body)
            }
        }
    }

    fn budget(&self, caller: Caller) -> &Budget {
        match caller {
            Caller::Client => &self.budget,
            Caller::SelfProbe => &self.probe_budget,
        }
    }

    fn route(&self, head: &Parts) -> Result<Endpoint, Refusal> {
        let path = head.uri.path();
        let &(_, endpoint) = self.endpoints.iter().find(|(known, _)| known == path).ok_or(Refusal::UnknownPath)?;
        if head.method != Method::POST {
            return Err(Refusal::WrongMethod(head.method.clone()));
        }
        if !head.headers.get(CONTENT_TYPE).is_some_and(is_json) {
            return Err(Refusal::WrongContentType);
        }
        Ok(endpoint)
    }

    /// A change of threads would cost a small review more than its judging does. A large one would stall the others.
    async fn judge<T: Send + 'static>(
        &self,
        body: Bytes,
        answer: impl FnOnce(&[u8]) -> Result<T, BadReview> + Send + 'static,
    ) -> Result<T, Refusal> {
        if body.len() <= MAX_INLINE_BODY {
            return Ok(answer(&body)?);
        }
        // Waiting here, not in the pool's queue, frees the body at once if the client hangs up.
        let turn = Arc::clone(&self.large_lane).acquire_owned().await.map_err(|_| Refusal::Internal)?;
        let judging = spawn_blocking(move || {
            let _turn = turn;
            answer(&body)
        });
        Ok(judging.await.map_err(|_| Refusal::Internal)??)
    }

    fn report_refusal(&self, path: &str, refusal: &Refusal) {
        self.metrics.record_refusal(refusal);
        // A decoding error may quote the body, which may hold secrets. Only the client, who sent it, is told more.
        let (status, reason) = refusal.classify();
        if self.refusal_warnings.permits() {
            warn!(path, status = status.as_u16(), reason, "request refused");
        } else {
            debug!(path, status = status.as_u16(), reason, "request refused");
        }
    }
}

fn is_json(content_type: &HeaderValue) -> bool {
    let media_type = content_type.as_bytes().split(|&byte| byte == b';').next().unwrap_or_default();
    media_type.trim_ascii().eq_ignore_ascii_case(JSON.as_bytes())
}

fn log_review(route: Route, summary: &Summary) {
    let (kind, operation) = (route.kind.name(), summary.operation.name());
    let Some(about) = &summary.about else {
        return debug!(phase = route.phase.name(), kind, operation, patched = summary.patched, "admitted");
    };
    let admission::About { uid, namespace, name, dry_run } = about;
    if summary.allowed {
        debug!(uid, kind, namespace, name, operation, dry_run, rules = rule_ids(summary), "admitted with warnings");
    } else {
        info!(uid, kind, namespace, name, operation, dry_run, rules = rule_ids(summary), "denied");
    }
}

/// The rules behind the verdict: those that deny, or else those that warn.
fn rule_ids(summary: &Summary) -> String {
    let gravest = summary.findings.iter().map(|&(_, severity)| severity).max();
    let decisive = summary.findings.iter().filter(|&&(_, severity)| Some(severity) == gravest);
    let mut ids: Vec<_> = decisive.map(|(rule, _)| rule.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.join(",")
}

#[cfg(test)]
mod tests {
    use std::num::NonZeroUsize;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_small_review_is_judged_while_a_large_one_is_under_way() {
        let limits = Limits { connections: NonZeroUsize::MIN, bytes_in_flight: 0, read_timeout: Duration::ZERO };
        let webhook = Webhook::new(Arc::default(), limits, Arc::new(Metrics::register(&mut Default::default())));
        let (small_is_done, wait_for_small) = mpsc::channel();
        let large = webhook.judge(vec![0; MAX_INLINE_BODY + 1].into(), move |_| {
            Ok(wait_for_small.recv_timeout(Duration::from_secs(60)))
        });
        let small = webhook.judge(Bytes::new(), move |_| Ok(small_is_done.send(())));

        let (large, _) = tokio::join!(biased; large, small);
        assert_eq!(large.unwrap(), Ok(()));
    }
}
