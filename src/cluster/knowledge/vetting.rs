//! Telling the real operators from Deployments that only look like them, which any tenant can create.

use std::collections::HashMap;

use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use kube::Client;

use super::deployment::OperatorDeployment;
use super::recognition::proof;
use crate::cluster::rbac::{Permission, Subject, Verb};
use crate::model::Operator;

/// How many accounts are vetted per namespace, since each costs a request. As the limit is per namespace, a tenant can
/// crowd out only their own Deployments.
const MAX_ACCOUNTS_PER_NAMESPACE: usize = 8;

/// The permission that vetting needs.
pub fn permission() -> Permission {
    Permission::on::<SubjectAccessReview>(Verb::Create)
}

/// A user name, and the operator that it is said to belong to.
type Claim = (String, Operator);

/// Checks operators' accounts with the API server. Its last answers are reused while it cannot be reached.
#[derive(Default)]
pub struct Vetting {
    answers: HashMap<Claim, bool>,
}

#[derive(Default)]
pub struct Vetted {
    /// The Deployments whose service accounts hold the operator's identifying permission.
    pub genuine: Vec<OperatorDeployment>,
    /// The Deployments whose service accounts lack that permission, oldest first.
    pub look_alikes: Vec<OperatorDeployment>,
    /// Why the API server could not be asked. A Deployment that it never answered for is in neither list.
    pub failure: Option<kube::Error>,
}

impl Vetting {
    pub async fn vet(&mut self, client: &Client, mut deployments: Vec<OperatorDeployment>) -> Vetted {
        deployments.sort_by_key(|deployment| deployment.created);
        let mut vetted = Vetted::default();
        match ask(client, &deployments).await {
            Ok(answers) => self.answers = answers,
            Err(error) => vetted.failure = Some(error),
        }
        for deployment in deployments {
            match self.answers.get(&claim(&deployment)) {
                Some(true) => vetted.genuine.push(deployment),
                Some(false) => vetted.look_alikes.push(deployment),
                None => {}
            }
        }
        vetted
    }
}

fn claim(deployment: &OperatorDeployment) -> Claim {
    (deployment.user(), deployment.operator)
}

async fn ask(client: &Client, deployments: &[OperatorDeployment]) -> kube::Result<HashMap<Claim, bool>> {
    let mut answers = HashMap::new();
    let mut asked_by_namespace = HashMap::<&str, usize>::new();
    for deployment in deployments {
        let claim = claim(deployment);
        let asked = asked_by_namespace.entry(&deployment.namespace).or_default();
        if answers.contains_key(&claim) || *asked == MAX_ACCOUNTS_PER_NAMESPACE {
            continue;
        }
        *asked += 1;
        let account =
            Subject::ServiceAccountAlone { namespace: &deployment.namespace, name: &deployment.service_account };
        answers.insert(claim, proof(deployment.operator).is_granted(client, account).await?);
    }
    Ok(answers)
}

impl Vetted {
    /// A line on the oldest look-alike of each operator.
    pub fn complaints(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for operator in Operator::ALL {
            if let Some(found) = self.look_alikes.iter().find(|found| found.operator == operator) {
                lines.push(format!(
                    "Deployment {} is not taken for {operator}, since its account may not {} in all namespaces",
                    found.place(),
                    proof(operator)
                ));
            }
        }
        lines
    }
}
