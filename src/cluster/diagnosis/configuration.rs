//! Whether each replica runs the configuration that is stored.

use futures::future::join_all;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::{Api, Client, ResourceExt as _};

use super::deployment::ServerDeployment;
use super::{Defect, Outcome, REAPPLY};
use crate::cluster::client::{bounded, describe, status_code};
use crate::cluster::installation::Installation;
use crate::engine::config::{CONFIG_MAP_KEY, ConfigStatus, Fingerprint, VERSION_LABEL, parse_installed};

/// A Pod's name and the configuration status that it reports. `None` for an older version or an unreachable Pod.
type Replica = (String, Option<ConfigStatus>);

pub async fn check(client: &Client, installation: &Installation, server: &ServerDeployment) -> Outcome {
    let Some(name) = server.mounted_config_map() else {
        return Ok(format!("the replicas read no {CONFIG_MAP_KEY} from a ConfigMap"));
    };
    let api = Api::<ConfigMap>::namespaced(client.clone(), &installation.namespace);
    let state = installation.state();
    if server.has_switch("--keep-state") && matches!(bounded(api.get_opt(&state)).await, Ok(None)) {
        return Err(Defect::new(
            format!("there is no ConfigMap {state} to keep the last good configuration in"),
            REAPPLY,
        ));
    }
    let stored = match bounded(api.get(name)).await {
        Ok(stored) => stored,
        Err(error) if status_code(&error) == Some(403) => return Ok(format!("not compared: {}", describe(&error))),
        Err(error) if status_code(&error) == Some(404) => {
            return Err(Defect::new(format!("there is no ConfigMap {name} in {}", installation.namespace), REAPPLY));
        }
        Err(error) => return Err(error.into()),
    };
    let ask = async |pod: &Pod| {
        let body = server.get_from_pod(client, pod, ConfigStatus::PATH).await.ok();
        (pod.name_any(), body.and_then(|body| serde_json::from_str(&body).ok()))
    };
    let pods = server.pods(client).await.unwrap_or_default();
    compare(&stored, &join_all(pods.iter().map(ask)).await)
}

fn compare(stored: &ConfigMap, replicas: &[Replica]) -> Outcome {
    let name = stored.name_any();
    let Some(text) = stored.data.as_ref().and_then(|data| data.get(CONFIG_MAP_KEY)) else {
        return Err(Defect::new(format!("the ConfigMap {name} has no key {CONFIG_MAP_KEY}"), REAPPLY));
    };
    let fingerprint = Some(Fingerprint::of(text));
    let answers = || replicas.iter().filter_map(|(pod, status)| Some((pod, status.as_ref()?)));
    let correct = format!("correct the ConfigMap {name}, or the chart's `config` value; no restart is needed");

    for (pod, ConfigStatus { in_force, refused }) in answers() {
        if let Some(refused) = refused.as_ref().filter(|refused| refused.fingerprint == fingerprint) {
            let meanwhile = if in_force.is_some() { "runs an earlier one" } else { "has none to run" };
            let cause = format!("Pod {pod} refuses the stored configuration, and {meanwhile}: {}", refused.reason);
            return Err(Defect::new(cause, correct));
        }
    }
    let current = answers().filter(|(_, status)| status.in_force == fingerprint).count();
    // Trust the replicas over our own parser, since this program may be of a different version.
    let is_for_this_version = stored.labels().get(VERSION_LABEL).is_none_or(|it| it == env!("CARGO_PKG_VERSION"));
    if let (0, true, Err(error)) = (current, is_for_this_version, parse_installed(text)) {
        return Err(Defect::new(format!("the stored configuration is invalid: {CONFIG_MAP_KEY}, {error}"), correct));
    }
    if let Some((pod, _)) = answers().find(|(_, status)| status.in_force != fingerprint) {
        let fix = format!("give kubelet two minutes to update the volume; after that, delete the Pod {pod}");
        return Err(Defect::new(format!("Pod {pod} has not read the stored configuration yet"), fix));
    }
    Ok(match replicas.len() - current {
        _ if current == 0 => "not compared: no replica could be asked".to_owned(),
        0 => format!("{current} of {current} replicas run the stored configuration"),
        silent => format!(
            "{current} of {} replicas run the stored configuration; {silent} could not be asked",
            replicas.len()
        ),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::engine::config::RefusedConfig;

    const GOOD: &str = "mode: warn";
    const BAD: &str = "mood: warn";

    fn compared(text: &str, version: &str, statuses: &[Option<ConfigStatus>]) -> Result<String, String> {
        let stored =
            json!({"metadata": {"name": "a", "labels": {VERSION_LABEL: version}}, "data": {CONFIG_MAP_KEY: text}});
        let replicas: Vec<_> = ["one", "two"].map(String::from).into_iter().zip(statuses.to_vec()).collect();
        compare(&serde_json::from_value(stored).unwrap(), &replicas).map_err(|defect| defect.cause)
    }

    fn status(in_force: Option<&str>, refused: Option<&str>) -> Option<ConfigStatus> {
        let refused =
            refused.map(|text| RefusedConfig { fingerprint: Some(Fingerprint::of(text)), reason: "why".into() });
        Some(ConfigStatus { in_force: in_force.map(Fingerprint::of), refused })
    }

    #[test]
    fn each_replica_is_held_against_the_stored_text() {
        let (good, bad) = (|| status(Some(GOOD), None), || status(Some(BAD), None));
        for (text, statuses, expected) in [
            (GOOD, [good(), good()], Ok("2 of 2 replicas run the stored configuration")),
            (GOOD, [good(), None], Ok("1 of 2 replicas run the stored configuration; 1 could not be asked")),
            (GOOD, [None, None], Ok("not compared: no replica could be asked")),
            (GOOD, [good(), status(None, Some(BAD))], Err("Pod two has not read the stored configuration yet")),
            (
                BAD,
                [good(), status(Some(GOOD), Some(BAD))],
                Err("Pod two refuses the stored configuration, and runs an earlier one: why"),
            ),
            (
                BAD,
                [status(None, Some(BAD)), None],
                Err("Pod one refuses the stored configuration, and has none to run: why"),
            ),
            // Replicas that are newer than this program.
            (BAD, [bad(), bad()], Ok("2 of 2 replicas run the stored configuration")),
        ] {
            let expected = expected.map(String::from).map_err(String::from);
            assert_eq!(compared(text, env!("CARGO_PKG_VERSION"), &statuses), expected);
        }
    }

    #[test]
    fn a_refusal_by_the_api_server_is_not_taken_for_a_replicas_answer() {
        assert!(serde_json::from_value::<ConfigStatus>(json!({"kind": "Status", "code": 403})).is_err());
        assert_eq!(serde_json::from_value(json!(ConfigStatus::default())).ok(), Some(ConfigStatus::default()));
    }

    #[test]
    fn a_mistake_is_named_before_any_replica_has_read_it_unless_it_is_meant_for_another_version() {
        let cause = compared(BAD, env!("CARGO_PKG_VERSION"), &[status(Some(GOOD), None), None]).unwrap_err();
        assert!(cause.starts_with(r#"the stored configuration is invalid: config.yaml, line 1: "mood""#), "{cause}");
        assert_eq!(compared(BAD, "99.0.0", &[None]).unwrap(), "not compared: no replica could be asked");
    }
}
