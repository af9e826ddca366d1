//! Arms the webhooks: adds the rules that make the API server send workloads, once a canary has shown that calls work.

use std::time::Duration;

use k8s_openapi::api::admissionregistration::v1::RuleWithOperations;
use kube::Client;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::cache::Cached;
use super::client::{describe, status_code};
use super::installation::Installation;
use super::webhooks::{Hook, WebhookConfiguration, WebhookEntry, Webhooks};
use super::{canary, replicas};
use crate::model::Kind;

const FIELD_MANAGER: &str = "anteroom-arming";

/// How long retries stay fast. At first an install is waiting; later, a person has to fix something.
const FAST_RETRIES_FOR: Duration = Duration::from_mins(1);
const FAST_RETRY: Duration = Duration::from_millis(300);
const SLOW_RETRY: Duration = Duration::from_secs(5);
/// How often to look whether the replicas of an older release have gone.
const ROLLOUT_POLL: Duration = Duration::from_secs(2);

/// The webhook rule that this version of anteroom needs for `kind`.
pub fn rule(kind: Kind) -> RuleWithOperations {
    let list = |items: &[&str]| Some(items.iter().map(|&item| item.to_owned()).collect());
    RuleWithOperations {
        api_groups: list(&[kind.group()]),
        api_versions: list(&[kind.version()]),
        resources: list(&[kind.plural()]),
        operations: list(&["CREATE", "UPDATE"]),
        scope: Some("Namespaced".to_owned()),
    }
}

/// The rule that `entry` still lacks, if any.
pub fn lacking(entry: &WebhookEntry) -> Option<RuleWithOperations> {
    let wanted = rule(entry.kind()?);
    (!entry.rules.iter().any(|present| covers(present, &wanted))).then_some(wanted)
}

fn covers(present: &RuleWithOperations, wanted: &RuleWithOperations) -> bool {
    let includes = |present: &Option<Vec<String>>, wanted: &Option<Vec<String>>| {
        wanted.iter().flatten().all(|item| present.iter().flatten().any(|have| have == item || have == "*"))
    };
    includes(&present.api_groups, &wanted.api_groups)
        && includes(&present.api_versions, &wanted.api_versions)
        && includes(&present.resources, &wanted.resources)
        && includes(&present.operations, &wanted.operations)
        && present.scope.as_deref() != Some("Cluster")
}

/// The entries to apply, or `None` when nothing is lacking for `kinds`.
///
/// Rules are only ever added, and those already there are repeated so that the apply keeps them. Replicas of two
/// versions thus settle on the union of what they want.
fn changes(configuration: &WebhookConfiguration, kinds: &[Kind]) -> Option<Vec<Value>> {
    let lacking = |entry: &WebhookEntry| if kinds.contains(&entry.kind()?) { lacking(entry) } else { None };
    configuration.webhooks.iter().find_map(lacking)?;
    let entries = configuration.webhooks.iter().filter(|entry| entry.is_for_workloads()).filter_map(|entry| {
        let rules: Vec<_> = entry.rules.iter().cloned().chain(lacking(entry)).collect();
        (!rules.is_empty()).then(|| json!({"name": entry.name, "rules": rules}))
    });
    Some(entries.collect())
}

const OLDER_REPLICAS: &str = "replicas of another release, which may not know it, are still running";

enum Progress {
    Applied,
    /// The only missing rules are for kinds that an older replica may not know.
    OlderReplicasRemain,
}

pub struct Arming {
    pub client: Client,
    pub installation: Installation,
    pub webhooks: Webhooks,
}

impl Arming {
    /// Keeps both configurations armed, and tells `set_armed` whether they are. Never returns.
    pub async fn run(mut self, set_armed: impl Fn(bool)) {
        let mut settled_at = Instant::now();
        let mut last_reason = String::new();
        loop {
            set_armed(Hook::BOTH.iter().all(|&hook| self.is_armed(hook, &Kind::ALL) == Some(true)));
            if self.unarmed(&Kind::ALL).is_empty() {
                self.webhooks.changed().await;
                settled_at = Instant::now();
                continue;
            }
            let is_recent = settled_at.elapsed() < FAST_RETRIES_FOR;
            match self.arm().await {
                Ok(Progress::Applied) => last_reason.clear(),
                Ok(Progress::OlderReplicasRemain) => {
                    if last_reason != OLDER_REPLICAS {
                        tracing::info!(reason = OLDER_REPLICAS, "a new kind is not armed yet");
                        OLDER_REPLICAS.clone_into(&mut last_reason);
                    }
                    tokio::time::sleep(ROLLOUT_POLL).await;
                    settled_at = Instant::now();
                }
                Err(reason) if !is_recent => tracing::warn!(reason = %reason, "not armed: workloads are not judged"),
                Err(reason) if reason != last_reason => {
                    tracing::info!(reason = %reason, "not armed yet");
                    last_reason = reason;
                }
                Err(_) => {}
            }
            tokio::time::sleep(if is_recent { FAST_RETRY } else { SLOW_RETRY }).await;
        }
    }

    /// Whether the configuration of `hook` has rules for all `kinds`. `None` while it is absent or has not been read.
    fn is_armed(&self, hook: Hook, kinds: &[Kind]) -> Option<bool> {
        match self.webhooks.get(hook) {
            Cached::Present(configuration) => Some(changes(&configuration, kinds).is_none()),
            Cached::Unsynced | Cached::Absent => None,
        }
    }

    fn unarmed(&self, kinds: &[Kind]) -> Vec<Hook> {
        Hook::BOTH.into_iter().filter(|&hook| self.is_armed(hook, kinds) == Some(false)).collect()
    }

    async fn arm(&self) -> Result<Progress, String> {
        let kinds =
            replicas::kinds_served_by_all(&self.client, &self.installation).await.map_err(|error| describe(&error))?;
        let hooks = self.unarmed(&kinds);
        if hooks.is_empty() {
            // There is nothing to wait for if another replica has just added the rules.
            let is_waiting = !self.unarmed(&Kind::ALL).is_empty();
            return Ok(if is_waiting { Progress::OlderReplicasRemain } else { Progress::Applied });
        }
        canary::prove(&self.client, &self.installation, &hooks).await.map_err(|failure| failure.to_string())?;
        for hook in hooks {
            let Cached::Present(configuration) = self.webhooks.get(hook) else { continue };
            let Some(entries) = changes(&configuration, &kinds) else { continue };
            match self.webhooks.apply(hook, &configuration, FIELD_MANAGER, entries).await {
                Ok(()) => tracing::info!(configuration = hook.kind(), "armed"),
                // A conflict most likely means that another replica updated the webhook configuration first.
                // The watch will deliver the updated configuration.
                Err(error) if status_code(&error) == Some(409) => {}
                Err(error) => return Err(describe(&error)),
            }
        }
        Ok(Progress::Applied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn configuration(entries: &[Value]) -> WebhookConfiguration {
        let mut entries = entries.to_vec();
        entries.iter_mut().for_each(|entry| entry["clientConfig"] = json!({}));
        serde_json::from_value(json!({"metadata": {}, "webhooks": entries})).unwrap()
    }

    fn changes(configuration: &WebhookConfiguration) -> Option<Vec<Value>> {
        super::changes(configuration, &Kind::ALL)
    }

    fn entry(subject: &str, rules: &[RuleWithOperations]) -> Value {
        json!({"name": format!("{subject}.validate.anteroom.dev"), "rules": rules})
    }

    fn jobsets(operations: &[&str]) -> RuleWithOperations {
        RuleWithOperations { operations: Some(operations.iter().map(|&op| op.into()).collect()), ..rule(Kind::JobSet) }
    }

    #[test]
    fn arms_once_and_leaves_the_canary_to_the_manifests() {
        let armed = changes(&configuration(&[entry("canary", &[jobsets(&["CREATE"])]), entry("jobset", &[])])).unwrap();
        assert_eq!(armed, [entry("jobset", &[rule(Kind::JobSet)])]);
        assert_eq!(changes(&configuration(&armed)), None);
    }

    #[test]
    fn a_kind_that_some_replica_does_not_know_is_left_unarmed() {
        let unarmed = configuration(&[entry("jobset", &[]), entry("rayjob", &[])]);
        assert_eq!(super::changes(&unarmed, &[Kind::JobSet]).unwrap(), [entry("jobset", &[rule(Kind::JobSet)])]);
        assert_eq!(super::changes(&unarmed, &[]), None);
    }

    #[test]
    fn the_wider_rules_of_another_version_are_no_difference() {
        for operations in [&["CREATE", "UPDATE", "DELETE"][..], &["*"]] {
            assert_eq!(changes(&configuration(&[entry("jobset", &[jobsets(operations)])])), None);
        }
    }

    #[test]
    fn keeps_what_another_version_wrote_and_does_not_arm_a_kind_it_cannot_serve() {
        let theirs = [jobsets(&["DELETE"])];
        let before = configuration(&[entry("jobset", &theirs), entry("future", &theirs), entry("later", &[])]);
        let after = [entry("jobset", &[theirs[0].clone(), rule(Kind::JobSet)]), entry("future", &theirs)];
        assert_eq!(changes(&before).unwrap(), after);
    }
}
