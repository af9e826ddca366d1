//! What an installation needs of the cluster around it.

use kube::Client;

use super::{Defect, Outcome};
use crate::cluster::client::{bounded, status_code};
use crate::cluster::installation::Installation;
use crate::cluster::knowledge::discovery;
use crate::cluster::rbac::{self, Permission, Subject};
use crate::model::Kind;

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
            "the cluster serves none of the Ray and JobSet kinds, so there is nothing to judge",
            "install KubeRay or JobSet",
        )),
        (served, absent) if absent.is_empty() => Ok(served),
        (served, absent) => Ok(format!("{served}; not installed: {absent}")),
    }
}

/// Says which operators run. One that is not found passes: it may run outside the cluster, or come later.
pub async fn operators(client: &Client) -> Outcome {
    let describe = |found: &_| {
        let discovery::OperatorDeployment { operator, namespace, name, version, .. } = found;
        let version = version.map_or("of unknown version".to_owned(), |version| version.to_string());
        let doubt = found.unread.as_ref().map(|why| format!(", whose feature gates are in doubt ({why})"));
        let unknown = found.why_unknown().map(|why| format!(", whose rules only warn ({why})"));
        format!("{operator} {version} at {namespace}/{name}{}", unknown.or(doubt).unwrap_or_default())
    };
    let found: Vec<_> = discovery::operators(client).await?.iter().map(describe).collect();
    Ok(if found.is_empty() {
        "none found, so rules that depend on their versions may only warn".to_owned()
    } else {
        found.join("; ")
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
