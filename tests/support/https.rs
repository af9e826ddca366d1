//! A blocking HTTP/1.1 client that hides nothing: one connection, no retries, and raw bytes if a test wants them.

use std::io::{self, BufRead as _, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use anteroom::admission::{Phase, Route, probe};
use anteroom::model::Kind;
use anteroom::tls::{Material, provider};
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Trusts `ca` through rustls's own verifier, and shows `identity` if it is asked.
pub fn client_config(ca: &[u8], identity: Option<&Material>) -> ClientConfig {
    let certificates = |pem| CertificateDer::pem_slice_iter(pem).map(Result::unwrap);
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(ca));
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions().unwrap();
    let builder = builder.with_root_certificates(roots);
    match identity {
        None => builder.with_no_client_auth(),
        Some(Material { certificate, key, .. }) => {
            let key = PrivateKeyDer::from_pem_slice(key).unwrap();
            builder.with_client_auth_cert(certificates(certificate).collect(), key).unwrap()
        }
    }
}

/// The path and body with which the API server would ask about `object`.
pub fn review_request(phase: Phase, uid: &str, object: &Value, old: Option<&Value>) -> (String, Vec<u8>) {
    let kind = Kind::ALL.into_iter().find(|kind| object["kind"] == kind.name()).unwrap();
    (Route { phase, kind }.path(), probe::review(uid, object, old).to_string().into_bytes())
}

pub fn post_head(path: &str, length: usize) -> String {
    format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
    )
}

pub struct Connection(BufReader<StreamOwned<ClientConnection, TcpStream>>);

impl Connection {
    /// Completes the handshake, for the name `localhost`.
    pub fn open(address: SocketAddr, config: &Arc<ClientConfig>) -> io::Result<Self> {
        let mut socket = connect(address)?;
        let mut session = ClientConnection::new(Arc::clone(config), "localhost".try_into().unwrap()).unwrap();
        while session.is_handshaking() {
            session.complete_io(&mut socket)?;
        }
        Ok(Self(BufReader::new(StreamOwned::new(session, socket))))
    }

    pub fn served_certificate(&self) -> CertificateDer<'static> {
        self.0.get_ref().conn.peer_certificates().unwrap()[0].clone()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.0.get_mut().write_all(bytes.as_ref())?;
        self.0.get_mut().flush()
    }

    pub fn receive(&mut self) -> io::Result<Response> {
        Response::read(&mut self.0)
    }

    pub fn post(&mut self, path: &str, body: &[u8]) -> io::Result<Response> {
        self.send(post_head(path, body.len()))?;
        self.send(body)?;
        self.receive()
    }

    /// The `response` of the AdmissionReview. Panics on any other answer.
    #[track_caller]
    pub fn review(&mut self, phase: Phase, object: &Value, old: Option<&Value>) -> Value {
        let (path, body) = review_request(phase, "test", object, old);
        self.post(&path, &body).unwrap().review("test")
    }
}

pub fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let socket = TcpStream::connect_timeout(&address, PATIENCE)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    socket.set_write_timeout(Some(PATIENCE))?;
    Ok(socket)
}

/// A GET without TLS.
pub fn get(address: SocketAddr, path: &str) -> io::Result<Response> {
    let mut socket = connect(address)?;
    socket.write_all(format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n").as_bytes())?;
    Response::read(&mut BufReader::new(socket))
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    fn read(stream: &mut BufReader<impl Read>) -> io::Result<Self> {
        let mut lines = stream.lines();
        let mut next_line = || lines.next().unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()));
        let status = next_line()?.split(' ').nth(1).unwrap().parse().unwrap();
        let mut response = Self { status, headers: Vec::new(), body: String::new() };
        while let Some((name, value)) = next_line()?.split_once(": ") {
            response.headers.push((name.to_lowercase(), value.to_owned()));
        }
        let mut body = vec![0; response.header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body)?;
        response.body = String::from_utf8(body).unwrap();
        Ok(response)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The `response` of the AdmissionReview that answers `uid`. Panics on any other answer.
    #[track_caller]
    pub fn review(&self, uid: &str) -> Value {
        assert_eq!((self.status, self.header("content-type")), (200, Some("application/json")), "{}", self.body);
        let response = serde_json::from_str::<Value>(&self.body).unwrap()["response"].take();
        assert_eq!(response["uid"], uid);
        response
    }
}
