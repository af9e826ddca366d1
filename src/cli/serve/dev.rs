//! `--dev`: a throwaway CA, and a request to try.

use std::fs;
use std::io::{self, Write as _};
use std::time::Duration;

use anyhow::Context as _;
use tempfile::TempDir;
use tokio::sync::watch;

use crate::admission::{Phase, Route, probe};
use crate::model::Kind;
use crate::rules::example::healthy;
use crate::server::Server;
use crate::tls::issue::Authority;
use crate::tls::{Offer, Validity};

const LIFETIME: Duration = Duration::from_hours(30 * 24);

/// The throwaway TLS setup of `--dev`. The keys stay in memory, and the CA's certificate and the sample request are on
/// disk until this is dropped.
pub struct Setup {
    certificates: watch::Sender<Offer>,
    _directory: TempDir,
}

impl Setup {
    /// Prints the request once `server` is ready.
    pub fn start(server: &Server) -> anyhow::Result<Self> {
        let address = server.webhook_address()?;
        let validity = Validity::from_now(LIFETIME);
        let authority = Authority::generate("anteroom throwaway CA", validity)?;
        let material = authority.issue(&["localhost", &address.ip().to_string()], validity)?;

        let directory = TempDir::with_prefix("anteroom-dev-").context("--dev needs a temporary directory")?;
        let [ca, review] = ["ca.crt", "review.json"].map(|name| directory.path().join(name));
        fs::write(&ca, authority.certificate().to_pem())?;
        fs::write(&review, format!("{:#}\n", invalid_review()))?;

        let (ca, review) = (ca.display(), review.display());
        let path = Route { phase: Phase::Validate, kind: Kind::RayCluster }.path();
        let invitation = format!(
            "\nTry it, with a RayCluster whose minReplicas is above its maxReplicas:\n\n  \
             curl --cacert '{ca}' -H 'Content-Type: application/json' \\\n    \
             -d '@{review}' https://{address}{path}\n\n"
        );
        let mut ready = server.ready();
        tokio::spawn(async move {
            if ready.wait_for(|&ready| ready).await.is_ok() {
                // The server is of use even if nobody reads its output.
                let _ = io::stdout().write_all(invitation.as_bytes());
            }
        });
        Ok(Self { certificates: watch::Sender::new(Ok(material)), _directory: directory })
    }

    pub fn certificates(&self) -> watch::Receiver<Offer> {
        self.certificates.subscribe()
    }
}

fn invalid_review() -> serde_json::Value {
    let mut cluster = healthy(Kind::RayCluster);
    let group = &mut cluster["spec"]["workerGroupSpecs"][0];
    group["minReplicas"] = 8.into();
    group["maxReplicas"] = 4.into();
    probe::review("try-it", &cluster, None)
}
