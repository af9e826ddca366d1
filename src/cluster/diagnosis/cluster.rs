//! What an installation needs of the cluster around it.

use kube::Client;

use super::{Defect, Outcome};
use crate::cluster::client::{bounded, status_code};
use crate::cluster::installation::Installation;
use crate::cluster::installed::Installed;
use crate::cluster::knowledge::discovery::{OperatorDeployment, Vetted};
use crate::cluster::rbac::{self, Permission, Subject};
use crate::facts::USUAL_KUEUE_ACCOUNT;
use crate::model::{Kind, Operator};

/// Passes if the API server serves any of the kinds, in the version that anteroom registers for.
pub async fn crds(client: &Client) -> Outcome {
    let (mut served, mut absent) = (Vec::new(), Vec::new());
    for kind in Kind::ALL {
        let resources = match bounded(client.list_api_group_resources(&kind.api_version())).await {
            Ok(list) => list.resources,
            Err(error) if status_code(&error) == Some(404) => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        let is_served = resources.iter().any(|resource| resource.name == kind.plural());
        if is_served { &mut served } else { &mut absent }.push(kind.name());
    }
    match (served.join(", "), absent.join(", ")) {
        (served, _) if served.is_empty() => Err(Defect::new(
            "the cluster serves none of the Ray, JobSet and TrainJob kinds, so there is nothing to judge",
            "install KubeRay, JobSet or Kubeflow Trainer",
        )),
        (served, absent) if absent.is_empty() => Ok(served),
        (served, absent) => Ok(format!("{served}; not installed: {absent}")),
    }
}

/// Says which operators run. One that is not found passes: it may run outside the cluster, or come later.
pub fn operators(vetted: &Vetted) -> String {
    let mut lines: Vec<_> = vetted.genuine.iter().map(describe_operator).collect();
    if lines.is_empty() {
        lines.push("none found, so rules that depend on their versions may only warn".to_owned());
    }
    lines.extend(vetted.complaints());
    lines.join("; ")
}

fn describe_operator(found: &OperatorDeployment) -> String {
    let version = found.version.map_or("of unknown version".to_owned(), |version| version.to_string());
    let caveat = match (found.why_unknown(), &found.unread) {
        (Some(why), _) => format!(", whose rules only warn ({why})"),
        (None, Some(why)) => format!(", whose feature gates are in doubt ({why})"),
        (None, None) => String::new(),
    };
    format!("{} {version} at {}{caveat}", found.operator, found.place())
}

/// Lists the users that are exempt from site policies. `discovered` is `None` if the replicas run without `--discover`.
pub async fn exempt_accounts(client: &Client, installation: &Installation, discovered: Option<&Vetted>) -> Outcome {
    let config = match Installed::read_from(client, installation.clone()).await.config() {
        Ok((config, _)) => config,
        Err(reason) => return Ok(format!("not known, for want of the configuration: {reason}")),
    };
    let mut accounts = Vec::new();
    for pattern in config.controllers().into_iter().flatten() {
        accounts.push(format!("{pattern} (listed in controllers)"));
    }
    match discovered {
        None => accounts.push(format!("{USUAL_KUEUE_ACCOUNT} (Kueue's usual account; discovery is off)")),
        Some(vetted) => {
            for found in &vetted.genuine {
                // A configured `controllers` list replaces the discovered accounts, except Kueue's.
                if config.controllers().is_none() || found.operator == Operator::Kueue {
                    accounts.push(format!("{} ({})", found.user(), found.operator));
                }
            }
        }
    }
    Ok(if accounts.is_empty() {
        "no account is exempt from site policies".to_owned()
    } else {
        format!("from site policies: {}", accounts.join(", "))
    })
}

/// Passes if the service account `account` has all of `wanted`.
pub async fn permissions(
    client: &Client,
    installation: &Installation,
    account: &str,
    wanted: &[Permission],
) -> Outcome {
    let subject = Subject::ServiceAccount { namespace: &installation.namespace, name: account };
    let missing = rbac::missing(client, subject, wanted).await?;
    if missing.is_empty() {
        return Ok(format!("the service account {account} has the {} permissions that its flags need", wanted.len()));
    }
    let list = |describe: fn(&Permission) -> String| missing.iter().map(describe).collect::<Vec<_>>().join("; ");
    Err(Defect::new(
        format!("the service account {account} may not {}", list(Permission::to_string)),
        list(Permission::fix),
    ))
}
