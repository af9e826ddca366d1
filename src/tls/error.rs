//! What can be wrong with a certificate.

use jiff::Timestamp;

use super::Unavailable;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    #[error("{entry} is not usable: {problem}")]
    Malformed { entry: &'static str, problem: String },
    #[error("tls.key does not match the certificate in tls.crt")]
    KeyMismatch,
    #[error("the certificate expired at {0}")]
    Expired(Timestamp),
    #[error("the certificate is not valid before {0}")]
    NotYetValid(Timestamp),
    #[error("the certificate is not signed by ca.crt")]
    UnknownIssuer,
    #[error("ca.crt is not valid before {0}")]
    CaNotYetValid(Timestamp),
    #[error("the caBundle of {webhook} {reason}")]
    Untrusted { webhook: String, reason: String },
    #[error("the certificate is not valid for {wanted}; its names are [{}]", names.join(", "))]
    WrongName { wanted: String, names: Vec<String> },
    #[error("the certificate cannot be used for TLS: {0}")]
    Tls(#[from] rustls::Error),
    #[error("cannot issue a certificate: {0}")]
    Issue(String),
}

impl Error {
    pub(super) fn malformed(entry: &'static str, problem: impl ToString) -> Self {
        Self::Malformed { entry, problem: problem.to_string() }
    }
}

impl From<rcgen::Error> for Error {
    fn from(error: rcgen::Error) -> Self {
        Self::Issue(error.to_string())
    }
}
