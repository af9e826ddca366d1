//! HTTP/2, which the API server speaks to a webhook that is registered by a loopback URL.

use std::sync::Arc;

use bytes::Bytes;
use futures::future::join_all;
use http_body_util::{BodyExt as _, Full};
use hyper::Request;
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::live::server::samples::{self, MAX_BODY, PATH};
use crate::support::https::{PATIENCE, client_config};
use crate::support::server::Server;

type Sender = SendRequest<Full<Bytes>>;

/// Also returns the task that ends with the connection.
async fn connect(server: &Server) -> (Sender, JoinHandle<hyper::Result<()>>) {
    let mut config = client_config(&server.ca_pem(), None);
    config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
    let socket = TcpStream::connect(server.webhook).await.unwrap();
    socket.set_nodelay(true).unwrap();
    let stream = TlsConnector::from(Arc::new(config)).connect("localhost".try_into().unwrap(), socket).await.unwrap();
    assert_eq!(stream.get_ref().1.alpn_protocol(), Some(b"h2".as_slice()));
    let (sender, connection) = handshake(TokioExecutor::new(), TokioIo::new(stream)).await.unwrap();
    (sender, tokio::spawn(connection))
}

async fn post(mut sender: Sender, body: Vec<u8>) -> (u16, Bytes) {
    let request = Request::post(format!("https://localhost{PATH}")).header("content-type", "application/json");
    let response = sender.send_request(request.body(body.into()).unwrap()).await.unwrap();
    (response.status().as_u16(), response.collect().await.unwrap().to_bytes())
}

async fn assert_judged(sender: &Sender, review: Vec<u8>) {
    let (status, body) = post(sender.clone(), review).await;
    assert_eq!(status, 200);
    samples::assert_denied(&serde_json::from_slice::<Value>(&body).unwrap()["response"]);
}

#[tokio::test]
async fn one_connection_carries_many_reviews_of_any_size_and_survives_refusals() {
    let server = Server::start(&["--read-timeout=60s"]);
    let (sender, _connection) = connect(&server).await;
    assert_eq!(post(sender.clone(), samples::review_of_size(MAX_BODY + 1)).await.0, 413);
    assert_eq!(post(sender.clone(), b"{".into()).await.0, 400);

    let sizes = [MAX_BODY, 300_000, 50_000].into_iter().chain([2000; 150]);
    join_all(sizes.map(|size| assert_judged(&sender, samples::review_of_size(size)))).await;
}

#[tokio::test]
async fn a_draining_server_answers_and_then_sends_the_client_away() {
    let server = Server::start(&["--shutdown-delay=10m", "--shutdown-timeout=10m"]);
    let (sender, connection) = connect(&server).await;
    server.terminate();
    server.wait_for_readyz("draining");
    assert_judged(&sender, samples::review()).await;
    timeout(PATIENCE, connection).await.unwrap().unwrap().unwrap();
}

#[tokio::test]
async fn an_idle_connection_does_not_hold_up_the_exit() {
    let mut server = Server::start(&["--shutdown-delay=0"]);
    let (sender, connection) = connect(&server).await;
    assert_judged(&sender, samples::review()).await;
    server.terminate();
    timeout(PATIENCE, connection).await.unwrap().unwrap().unwrap();
    assert!(server.wait_for_exit().success());
    assert_eq!(server.events("drained").len(), 1);
}
