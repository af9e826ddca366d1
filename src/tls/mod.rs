//! Loading, staging, serving and issuing certificates.

mod acceptor;
mod bundle;
mod certificate;
mod error;
pub mod files;
mod identity;
pub mod issue;
mod staging;
mod trust;

use std::fmt;
use std::sync::{Arc, LazyLock};

use rustls::crypto::{CryptoProvider, aws_lc_rs};

pub use acceptor::{Acceptors, ClientAuthority};
pub use bundle::{BundlesInUse, CaBundle, CaBundles};
pub use certificate::{Certificate, Validity};
pub use error::Error;
pub use identity::Identity;
pub use rustls::pki_types::ServerName;
pub use staging::{Change, Staging};
pub use trust::Trust;

/// The three entries of a `kubernetes.io/tls` Secret, as PEM that nobody has checked yet.
#[derive(Clone, PartialEq, Eq)]
pub struct Material {
    /// The leaf, then any intermediates.
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
    pub ca: Option<Vec<u8>>,
}

impl fmt::Debug for Material {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The key stays out of logs.
        formatter
            .debug_struct("Material")
            .field("certificate", &String::from_utf8_lossy(&self.certificate))
            .finish_non_exhaustive()
    }
}

/// What a source of certificates has at present, or why it has nothing.
pub type Offer = Result<Material, Unavailable>;

/// Why a source has nothing to offer, in words fit for `/readyz`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub String);

/// The one crypto provider. Unlike ring, it loads P-521 keys and RSA keys above 4096 bits.
pub fn provider() -> Arc<CryptoProvider> {
    static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| Arc::new(aws_lc_rs::default_provider()));
    Arc::clone(&PROVIDER)
}
