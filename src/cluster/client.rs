//! Reaching the API server, and putting its failures into words.

use std::error::Error as _;
use std::path::Path;
use std::time::Duration;

use hyper::header::DATE;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use kube::client::Body;
use kube::config::{InferConfigError, KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::runtime::watcher::DefaultBackoff;
use kube::{Client, Config};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a watch of a whole resource lasts. If nothing changes, its end is the only sign that the connection is
/// alive.
pub const WATCH_SECONDS: u32 = 30;
/// How long a connection may be silent before it counts as dead. This must expire before kube's own timeout, 5 s after
/// a watch should have ended, because kube then retries without reporting an error.
const READ_TIMEOUT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 3);

/// Why no client could be made.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(Box<KubeconfigError>),
    #[error("no cluster to talk to: pass --kubeconfig or set KUBECONFIG ({0})")]
    NoCluster(Box<InferConfigError>),
    #[error("cannot set up a client for the cluster: {}", describe(.0))]
    Client(Box<kube::Error>),
}

/// Whether the client itself repeats a request that was answered with 429, 503 or 504.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retries {
    WhenBusy,
    /// For callers that report such an answer, or have a loop of their own.
    Never,
}

/// Finds the cluster as kubectl does: the given file, else `KUBECONFIG` or `~/.kube/config`, else the Pod's own
/// service account. Nothing is sent yet. `namespace` becomes the client's default namespace.
pub async fn connect(
    kubeconfig: Option<&Path>,
    context: Option<&str>,
    namespace: Option<&str>,
    retries: Retries,
) -> Result<Client, ConnectError> {
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let unusable = |error| ConnectError::Kubeconfig(Box::new(error));
    let mut config = match (kubeconfig, context) {
        (Some(path), _) => {
            let file = Kubeconfig::read_from(path).map_err(unusable)?;
            Config::from_custom_kubeconfig(file, &options).await.map_err(unusable)?
        }
        (None, Some(_)) => Config::from_kubeconfig(&options).await.map_err(unusable)?,
        (None, None) => Config::infer().await.map_err(|error| ConnectError::NoCluster(Box::new(error)))?,
    };
    config.connect_timeout = Some(CONNECT_TIMEOUT);
    config.read_timeout = Some(READ_TIMEOUT);
    config.reset_reader_on_write = true;
    config.default_retry = retries == Retries::WhenBusy;
    if let Some(namespace) = namespace {
        namespace.clone_into(&mut config.default_namespace);
    }
    Client::try_from(config).map_err(|error| ConnectError::Client(Box::new(error)))
}

/// Gives up on a request after some seconds. The client has no such limit, because watches share it.
pub async fn bounded<T>(request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    within(REQUEST_TIMEOUT, request).await
}

pub async fn within<T>(limit: Duration, request: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    let too_slow = |_| kube::Error::Service(format!("no answer in {limit:?}").into());
    tokio::time::timeout(limit, request).await.map_err(too_slow)?
}

/// The time by the API server's clock, to the second, if its answers tell it.
pub async fn api_server_time(client: &Client) -> kube::Result<Option<Timestamp>> {
    let request = hyper::Request::get("/version").body(Body::empty()).map_err(kube::Error::HttpError)?;
    let response = bounded(client.send(request)).await?;
    Ok(response.headers().get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok()))
}

/// Waits out the next delay of `backoff`, but no more than `longest`: kube's own delays grow to a minute.
pub async fn back_off(backoff: &mut DefaultBackoff, longest: Duration) {
    tokio::time::sleep(backoff.next().map_or(longest, |delay| delay.min(longest))).await;
}

/// One line for a user: the API server's own message, or the root cause of a transport failure.
pub fn describe(error: &kube::Error) -> String {
    if let kube::Error::Api(status) = error {
        return status.message.clone();
    }
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    match (error, root) {
        (kube::Error::Service(_) | kube::Error::HyperError(_), Some(root)) => {
            format!("cannot reach the API server: {root}")
        }
        _ => error.to_string(),
    }
}

/// The HTTP status with which the API server refused, if it answered at all.
pub fn status_code(error: &kube::Error) -> Option<u16> {
    match error {
        kube::Error::Api(status) => Some(status.code),
        _ => None,
    }
}
