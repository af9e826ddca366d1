//! `anteroom wait`

use std::process::ExitCode;
use std::time::Duration;

use kube::Client;
use tokio::time::Instant;

use super::connection::{InstallationArgs, duration};
use crate::cluster::diagnosis::certificate::CertificateCheck;
use crate::cluster::diagnosis::deployment::ServerDeployment;
use crate::cluster::diagnosis::registration::{self, Registration};
use crate::cluster::diagnosis::{self, Defect, configuration};
use crate::report::inert;

const RETRY: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Args {
    /// How long to keep trying, such as 90s or 5m
    #[arg(long, env = "ANTEROOM_TIMEOUT", value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,

    #[command(flatten)]
    installation: InstallationArgs,
}

/// A step that has not passed yet.
#[derive(PartialEq)]
struct FailedStep {
    step: &'static str,
    defect: Defect,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::runtime()?.block_on(wait(args))
}

async fn wait(Args { timeout, installation }: Args) -> anyhow::Result<ExitCode> {
    let client = installation.client().await?;
    let started = Instant::now();
    let mut last = None;
    let retrying = async {
        while let Err(failed) = attempt(&client, &installation).await {
            if last.as_ref() != Some(&failed) {
                let seconds = started.elapsed().as_secs();
                anstream::eprintln!("{seconds:>3}s  waiting for {}: {}", failed.step, inert(&failed.defect.cause));
            }
            last = Some(failed);
            tokio::time::sleep(RETRY).await;
        }
    };
    if tokio::time::timeout(timeout, retrying).await.is_ok() {
        anstream::println!("anteroom is judging requests (after {}s)", started.elapsed().as_secs());
        return Ok(ExitCode::SUCCESS);
    }
    match last {
        Some(FailedStep { step, defect: Defect { cause, fix } }) => anstream::eprintln!(
            "gave up after {timeout:?}, stuck at {step}: {}\n  fix: {}\n  `anteroom doctor` checks every step",
            inert(&cause),
            inert(&fix)
        ),
        None => anstream::eprintln!("gave up after {timeout:?}, before the API server had answered the first checks"),
    }
    Ok(ExitCode::FAILURE)
}

async fn attempt(client: &Client, args: &InstallationArgs) -> Result<(), FailedStep> {
    let at = |step| move |defect| FailedStep { step, defect };
    let installation = diagnosis::locate(client, &args.name, args.connection.namespace.as_deref()).await;
    let server = ServerDeployment::fetch(client, &installation).await.map_err(at("the Deployment"))?;
    server.availability(client).await.map_err(at("the Deployment"))?;
    let registration = Registration::fetch(client, &installation).await.map_err(at("the webhook configurations"))?;
    registration.uniformity().map_err(at("the webhook configurations"))?;
    let certificate = CertificateCheck::new(client, &installation, &server, &registration);
    certificate.none_held_back().await.map_err(at("the certificate"))?;
    let armed = registration.arming(&installation);
    // Send the canaries after reading the webhook rules, so that the API server can load the rules while they run. A
    // canary failure is reported before an arming failure, because arming waits for the canary.
    registration::canary(client, &installation).await.map_err(at("the canary"))?;
    armed.map_err(at("arming"))?;
    configuration::check(client, &installation, &server).await.map(drop).map_err(at("the configuration"))
}
