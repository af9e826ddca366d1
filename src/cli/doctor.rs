//! `anteroom doctor`

use std::io::Write as _;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use anyhow::anyhow;
use kube::Client;

use super::connection::InstallationArgs;
use super::serve::in_cluster;
use crate::cluster::client::{bounded, describe};
use crate::cluster::diagnosis::certificate::CertificateCheck;
use crate::cluster::diagnosis::deployment::ServerDeployment;
use crate::cluster::diagnosis::registration::{self, Registration};
use crate::cluster::diagnosis::{self, Defect, Outcome, cluster, configuration, service};
use crate::cluster::installation::Installation;
use crate::cluster::knowledge::discovery;
use crate::report::inert;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    installation: InstallationArgs,
}

/// The steps of the checklist, in the order of cause and effect: a defect in one step can fail only later steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Rbac,
    Certificate,
    Configuration,
    Deployment,
    Service,
    Endpoints,
    Canary,
    Arming,
    Crds,
    Operators,
    Exempt,
}

impl Step {
    fn name(self) -> &'static str {
        match self {
            Self::Rbac => "RBAC",
            Self::Certificate => "certificate",
            Self::Configuration => "config",
            Self::Deployment => "Deployment",
            Self::Service => "Service",
            Self::Endpoints => "endpoints",
            Self::Canary => "canary",
            Self::Arming => "arming",
            Self::Crds => "CRDs",
            Self::Operators => "operators",
            Self::Exempt => "exempt",
        }
    }
}

/// Prints each step as it ends, and keeps the defects.
#[derive(Default)]
struct Checklist {
    defects: Vec<(Step, Defect)>,
}

impl Checklist {
    fn add(&mut self, step: Step, outcome: Outcome) {
        match outcome {
            Ok(found) => line("passed", AnsiColor::Green.on_default(), step.name(), &found),
            Err(defect) => {
                line("FAILED", AnsiColor::Red.on_default().bold(), step.name(), &defect.cause);
                line("", Style::new(), "", &format!("fix: {}", defect.fix));
                self.defects.push((step, defect));
            }
        }
    }

    fn skip(&self, step: Step, needs: &str) {
        line("skipped", Style::new().dimmed(), step.name(), &format!("needs {needs}"));
    }

    fn conclude(self) -> ExitCode {
        let Some((step, defect)) = self.defects.iter().min_by_key(|(step, _)| *step) else {
            say("\nEvery step passed.");
            return ExitCode::SUCCESS;
        };
        say(&format!("\nStart with the {} step: {}", step.name(), inert(&defect.cause)));
        ExitCode::FAILURE
    }
}

fn line(verdict: &str, style: Style, step: &str, text: &str) {
    say(&format!("{style}{verdict:<7}{style:#}  {step:<11}  {}", inert(text)));
}

fn say(text: &str) {
    // A closed pipe, as after `head` exits, must not change the exit status.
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

    let mut checklist = Checklist::default();
    checklist.add(Step::Crds, cluster::crds(client).await);
    let operators = discovery::operators(client).await.map_err(Defect::from);
    checklist.add(Step::Operators, operators.as_ref().map(cluster::operators).map_err(Defect::clone));

    let server = ServerDeployment::fetch(client, installation).await;
    if let (Ok(server), Ok(operators)) = (&server, &operators) {
        let discovered = server.has_switch("--discover").then_some(operators);
        checklist.add(Step::Exempt, cluster::exempt_accounts(client, installation, discovered).await);
    } else {
        checklist.skip(Step::Exempt, "the Deployment and the operators");
    }
    let registration = Registration::fetch(client, installation).await;
    match &server {
        Ok(server) => checklist.add(Step::Deployment, server.health(client).await),
        Err(defect) => checklist.add(Step::Deployment, Err(defect.clone())),
    }
    checklist.add(Step::Endpoints, service::endpoints(client, installation).await);
    if let (Ok(server), Ok(registration)) = (&server, &registration) {
        checklist.add(Step::Service, service::ports(client, installation, server, registration).await);
        checklist.add(Step::Certificate, CertificateCheck::new(client, installation, server, registration).all().await);
    } else {
        for step in [Step::Service, Step::Certificate] {
            checklist.skip(step, "the Deployment and both webhook configurations");
        }
    }
    match &server {
        Ok(server) => {
            checklist.add(Step::Configuration, configuration::check(client, installation, server).await);
            checklist.add(Step::Rbac, permissions(client, installation, server).await);
        }
        Err(_) => {
            for step in [Step::Configuration, Step::Rbac] {
                checklist.skip(step, "the Deployment");
            }
        }
    }
    match registration {
        Ok(registration) => {
            checklist.add(Step::Arming, registration.arming(installation));
            checklist.add(Step::Canary, registration::canary(client, installation).await);
        }
        Err(defect) => {
            checklist.add(Step::Arming, Err(defect));
            checklist.skip(Step::Canary, "both webhook configurations");
        }
    }
    Ok(checklist.conclude())
}

async fn permissions(client: &Client, installation: &Installation, server: &ServerDeployment) -> Outcome {
    let wanted = in_cluster::permissions_of(server.args(), &installation.namespace).map_err(|error| Defect {
        cause: format!("cannot read the Deployment's flags: {}", error.to_string().lines().next().unwrap_or_default()),
        fix: "correct them, or use the same version of anteroom as the Deployment".to_owned(),
    })?;
    cluster::permissions(client, installation, server.service_account(), &wanted).await
}
