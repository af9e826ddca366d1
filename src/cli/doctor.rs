//! `anteroom doctor`

use std::io::Write as _;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::anyhow;
use kube::Client;

use super::connection::InstallationArgs;
use super::serve::in_cluster;
use crate::cluster::client::{bounded, describe};
use crate::cluster::diagnosis::deployment::Server;
use crate::cluster::diagnosis::registration::{self, Registration};
use crate::cluster::diagnosis::{self, Fault, Outcome, certificate, cluster, service};
use crate::cluster::installation::Installation;
use crate::report::inert;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    installation: InstallationArgs,
}

/// In the order of cause and effect: a fault in one step can fail those after it, but not those before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Rbac,
    Certificate,
    Deployment,
    Service,
    Endpoints,
    Canary,
    Arming,
    Crds,
    Operators,
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Rbac => "RBAC",
            Self::Certificate => "certificate",
            Self::Deployment => "Deployment",
            Self::Service => "Service",
            Self::Endpoints => "endpoints",
            Self::Canary => "canary",
            Self::Arming => "arming",
            Self::Crds => "CRDs",
            Self::Operators => "operators",
        }
    }
}

/// Prints each step as it ends, and keeps the faults.
#[derive(Default)]
struct Report {
    faults: Vec<(Step, Fault)>,
}

impl Report {
    fn add(&mut self, step: Step, outcome: Outcome) {
        match outcome {
            Ok(found) => line("passed", AnsiColor::Green.on_default(), step.name(), &found),
            Err(fault) => {
                line("FAILED", AnsiColor::Red.on_default().bold(), step.name(), &fault.problem);
                line("", Style::new(), "", &format!("fix: {}", fault.fix));
                self.faults.push((step, fault));
            }
        }
    }

    fn skip(&self, step: Step, needs: &str) {
        line("skipped", Style::new().dimmed(), step.name(), &format!("needs {needs}"));
    }

    fn conclude(self) -> ExitCode {
        let Some((step, fault)) = self.faults.iter().min_by_key(|(step, _)| *step) else {
            say("\nEvery step passed.");
            return ExitCode::SUCCESS;
        };
        say(&format!("\nStart with the {} step: {}", step.name(), inert(&fault.problem)));
        ExitCode::FAILURE
    }
}

fn line(verdict: &str, style: Style, step: &str, text: &str) {
    say(&format!("{style}{verdict:<7}{style:#}  {step:<11}  {}", inert(text)));
}

fn say(text: &str) {
    // A reader that has left, such as `head`, does not change the exit status.
    let _ = writeln!(anstream::stdout(), "{text}");
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    super::runtime()?.block_on(examine(args.installation))
}

async fn examine(args: InstallationArgs) -> anyhow::Result<ExitCode> {
    let client = &args.client().await?;
    let version = bounded(client.apiserver_version()).await.map_err(|error| anyhow!(describe(&error)))?;
    let installation = &diagnosis::locate(client, &args.name, args.connection.namespace.as_deref()).await;
    say(&format!("{}/{} on Kubernetes {}\n", installation.namespace, installation.name, inert(&version.git_version)));

    let mut report = Report::default();
    report.add(Step::Crds, cluster::crds(client).await);
    report.add(Step::Operators, cluster::operators(client).await);

    let server = Server::fetch(client, installation).await;
    let registration = Registration::fetch(client, installation).await;
    match &server {
        Ok(server) => report.add(Step::Deployment, server.availability(client).await),
        Err(fault) => report.add(Step::Deployment, Err(fault.clone())),
    }
    report.add(Step::Endpoints, service::endpoints(client, installation).await);
    if let (Ok(server), Ok(registration)) = (&server, &registration) {
        report.add(Step::Service, service::ports(client, installation, server, registration).await);
        report.add(Step::Certificate, certificate::check(client, installation, server, registration).await);
    } else {
        for step in [Step::Service, Step::Certificate] {
            report.skip(step, "the Deployment and both webhook configurations");
        }
    }
    match &server {
        Ok(server) => report.add(Step::Rbac, permissions(client, installation, server).await),
        Err(_) => report.skip(Step::Rbac, "the Deployment"),
    }
    match registration {
        Ok(registration) => {
            report.add(Step::Arming, registration.arming(installation));
            report.add(Step::Canary, registration::canary(client, installation).await);
        }
        Err(fault) => {
            report.add(Step::Arming, Err(fault));
            report.skip(Step::Canary, "both webhook configurations");
        }
    }
    Ok(report.conclude())
}

async fn permissions(client: &Client, installation: &Installation, server: &Server) -> Outcome {
    let wanted = in_cluster::permissions_of(server.args(), &installation.namespace).map_err(|error| Fault {
        problem: format!(
            "cannot read the Deployment's flags: {}",
            error.to_string().lines().next().unwrap_or_default()
        ),
        fix: "correct them, or use the same version of anteroom as the Deployment".to_owned(),
    })?;
    cluster::permissions(client, installation, server.service_account(), &wanted).await
}
