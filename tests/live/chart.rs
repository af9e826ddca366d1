//! The chart, held against the code.

use std::collections::BTreeSet;

use crate::support::chart::{NAMESPACE, Release};
use anteroom::admission::{Phase, Route, canary, configuration};
use anteroom::cli::serve::in_cluster::permissions_of;
use anteroom::cluster::{arming, replicas};
use anteroom::model::Kind;
use serde_json::{Value, json};

const OWN_SECRET: &str = "tls.source=secret,tls.secret.name=own,tls.secret.caBundle=-----BEGIN CERTIFICATE-----";

impl Release {
    fn args(&self) -> Vec<String> {
        strings(&self.get("Deployment")["spec"]["template"]["spec"]["containers"][0]["args"])
    }

    fn webhooks(&self, phase: Phase) -> &[Value] {
        let kind =
            if phase == Phase::Mutate { "MutatingWebhookConfiguration" } else { "ValidatingWebhookConfiguration" };
        items(&self.get(kind)["webhooks"])
    }

    /// Namespace, group, resource, name and verb of all that the roles allow.
    fn grants(&self) -> BTreeSet<[String; 5]> {
        let mut grants = BTreeSet::new();
        for (role, namespace) in [("Role", NAMESPACE), ("ClusterRole", "")] {
            for rule in items(&self.get(role)["rules"]) {
                let [group] = &strings(&rule["apiGroups"])[..] else { panic!("one group a rule: {rule}") };
                let names = strings(rule.get("resourceNames").unwrap_or(&json!([""])));
                for resource in strings(&rule["resources"]) {
                    for verb in strings(&rule["verbs"]) {
                        grants.extend(
                            names.iter().map(|name| [namespace, group, &resource, name, &verb].map(str::to_owned)),
                        );
                    }
                }
            }
        }
        grants
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn strings(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| item.as_str().unwrap().to_owned()).collect()
}

#[test]
#[ignore = "needs helm"]
fn the_roles_grant_exactly_what_the_flags_need() {
    let args = Release::render("").args();
    let sources = args.iter().filter_map(|arg| arg.split_once("-facts=")).flat_map(|(_, list)| list.split(','));
    let each_off: Vec<_> = sources.map(|source| format!("facts.{source}=false")).collect();
    assert_eq!(each_off.len(), anteroom::cluster::knowledge::Source::all().count());
    let nothing =
        format!("{OWN_SECRET},registration=static,discovery.enabled=false,events.enabled=false,{}", each_off.join(","));
    let mut writes = Release::render(&nothing).grants();
    writes.retain(|[.., verb]| verb != "list" && verb != "watch");
    assert_eq!(writes, [[NAMESPACE, "", "configmaps", "anteroom-state", "patch"].map(str::to_owned)].into());

    let others = [
        "",
        "tls.source=cert-manager",
        OWN_SECRET,
        "registration=static",
        "discovery.enabled=false",
        "events.enabled=false",
        "fullnameOverride=gate",
        &nothing,
    ];
    for values in each_off.iter().map(String::as_str).chain(others) {
        let release = Release::render(values);
        let needed = permissions_of(&release.args(), NAMESPACE).unwrap().into_iter().map(|needed| {
            let (namespace, name) = (needed.namespace.unwrap_or_default(), needed.name.unwrap_or_default());
            [namespace, needed.group, needed.resource, name, needed.verb.name().to_owned()]
        });
        assert_eq!(release.grants(), needed.collect(), "with {values:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn there_is_a_webhook_for_every_route_and_static_rules_are_the_armed_ones() {
    let (armed, fixed) = (Release::render(""), Release::render("registration=static"));
    for phase in Phase::ALL {
        let routes: Vec<_> = Route::all().filter(|route| route.phase == phase).collect();
        assert_eq!(armed.webhooks(phase).len(), routes.len() + if phase == Phase::Validate { 2 } else { 1 });
        assert_eq!(armed.webhooks(phase)[0]["clientConfig"]["service"]["path"], canary::path(phase));
        for route in routes {
            let at_path = |entry: &&Value| entry["clientConfig"]["service"]["path"] == route.path();
            let [armed, fixed] = [&armed, &fixed].map(|release| release.webhooks(phase).iter().find(at_path).unwrap());
            assert_eq!(fixed["rules"], json!([arming::rule(route.kind)]));
            assert_eq!(
                arming::lacking(&serde_json::from_value(armed.clone()).unwrap()),
                Some(arming::rule(route.kind))
            );
            assert_eq!((armed.get("rules"), armed["clientConfig"].get("caBundle")), (None, None));
        }
    }
}

#[test]
#[ignore = "needs helm"]
fn options_reach_the_objects() {
    let release = Release::render(
        "hostNetwork=true,ports.webhook=10260,service.port=8443,webhooks.failurePolicy.validating=Ignore,\
         webhooks.namespaceSelector.matchLabels.team=ml,config.rules.jobset/job-name=false,image.tag=20270101",
    );
    let pod = &release.get("Deployment")["spec"]["template"]["spec"];
    assert_eq!(pod["hostNetwork"], true);
    assert_eq!(pod["containers"][0]["image"], "anteroom:20270101");
    assert_eq!(pod["containers"][0]["ports"][0], json!({"name": "webhook", "containerPort": 10260}));
    assert!(release.args().contains(&"--webhook-bind-address=:10260".to_owned()));
    assert_eq!(release.get("ConfigMap")["data"]["config.yaml"], "mode: enforce\nrules:\n  jobset/job-name: \"off\"\n");

    let [canary, workloads @ .., _] = release.webhooks(Phase::Validate) else { panic!("no webhooks") };
    assert_eq!(canary["failurePolicy"], "Fail");
    assert_eq!(canary["namespaceSelector"], json!({"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}}));
    for entry in workloads {
        assert_eq!(entry["failurePolicy"], "Ignore");
        assert_eq!(entry["namespaceSelector"], json!({"matchLabels": {"team": "ml"}}));
        assert_eq!(entry["clientConfig"]["service"]["port"], 8443);
    }
}

#[test]
#[ignore = "needs helm"]
fn validation_fails_open_in_warn_mode_unless_a_failure_policy_is_given() {
    for (values, expected) in [
        ("", "Fail"),
        ("config.mode=enforce", "Fail"),
        ("config.mode=warn", "Ignore"),
        ("config.mode=warn,webhooks.failurePolicy.validating=Fail", "Fail"),
    ] {
        let release = Release::render(values);
        let [canary, workloads @ .., _] = release.webhooks(Phase::Validate) else { panic!("no webhooks") };
        assert_eq!(canary["failurePolicy"], "Fail");
        assert!(workloads.iter().all(|entry| entry["failurePolicy"] == expected), "with {values:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn the_config_map_is_validated_by_replicas_of_its_own_image_and_can_stop_none_from_starting() {
    let release = Release::render("image.tag=next,extraEnv[0].name=OTHER");
    let entry = release.webhooks(Phase::Validate).last().unwrap();
    assert_eq!(entry["clientConfig"]["service"]["path"], configuration::PATH);
    assert_eq!(entry["failurePolicy"], "Ignore");

    let pod = &release.get("Deployment")["spec"]["template"]["spec"];
    assert_eq!(release.get("ConfigMap")["metadata"]["annotations"]["anteroom.dev/image"], "anteroom:next");
    for flag in ["--image=anteroom:next", "--keep-state"] {
        assert!(release.args().contains(&flag.to_owned()), "{flag}");
    }
    assert_eq!(pod["containers"][0]["env"], json!([{"name": "OTHER"}]));
    assert_eq!(pod["volumes"][0]["configMap"]["optional"], true);
}

#[test]
#[ignore = "needs helm"]
fn the_pods_declare_their_kinds_and_a_static_registration_can_leave_one_out() {
    let release = Release::render("registration=static,webhooks.staticExcept={jobset},podAnnotations.a=b");
    let annotations = &release.get("Deployment")["spec"]["template"]["metadata"]["annotations"];
    let declared: BTreeSet<_> =
        annotations[replicas::KINDS_ANNOTATION].as_str().unwrap().split(',').map(String::from).collect();
    assert_eq!(declared, Kind::ALL.map(|kind| kind.name().to_lowercase()).into());
    assert_eq!(annotations["a"], "b");
    for entry in Phase::ALL.into_iter().flat_map(|phase| release.webhooks(phase)) {
        assert_eq!(entry.get("rules").is_none(), entry["name"].as_str().unwrap().starts_with("jobset."), "{entry}");
    }
}

#[test]
#[ignore = "needs helm"]
fn every_webhook_for_workloads_fails_as_it_is_told_and_declares_its_side_effects() {
    for (values, of_validation) in [("", "NoneOnDryRun"), (",events.enabled=false", "None")] {
        let release = Release::render(&format!("webhooks.failurePolicy.mutating=Fail{values}"));
        let [_, mutating @ ..] = release.webhooks(Phase::Mutate) else { panic!("no webhooks") };
        let [_, validating @ .., _] = release.webhooks(Phase::Validate) else { panic!("no webhooks") };
        assert!(mutating.iter().all(|entry| entry["failurePolicy"] == "Fail" && entry["sideEffects"] == "None"));
        assert!(validating.iter().all(|entry| entry["sideEffects"] == of_validation), "with {values:?}");
    }
}

#[test]
#[ignore = "needs helm"]
fn monitoring_is_opt_in() {
    let (off, on) = (Release::render(""), Release::render("serviceMonitor.enabled=true,alerts.enabled=true"));
    assert!(off.get("ServiceMonitor").is_null() && off.get("PrometheusRule").is_null());
    let scraped = &on.get("ServiceMonitor")["spec"]["endpoints"][0]["port"];
    assert!(items(&on.get("Service")["spec"]["ports"]).iter().any(|port| port["name"] == *scraped));
    assert!(!items(&on.get("PrometheusRule")["spec"]["groups"][0]["rules"]).is_empty());
}

#[test]
#[ignore = "needs helm"]
fn the_dashboard_and_the_split_of_metrics_are_opt_in() {
    let off = Release::render("");
    let on = Release::render("dashboard.enabled=true,metrics.byNamespace=true,metrics.byDryRun=true");
    let dashboard =
        |release: &Release| release.0.iter().find(|it| it["metadata"]["name"] == "anteroom-dashboard").cloned();
    assert_eq!(dashboard(&off), None);
    assert_eq!(dashboard(&on).unwrap()["metadata"]["labels"]["grafana_dashboard"], "1");
    let added: Vec<_> = on.args().into_iter().filter(|arg| !off.args().contains(arg)).collect();
    assert_eq!(added, ["--metrics-by-namespace", "--metrics-max-series=2000", "--metrics-by-dry-run"]);
}

#[test]
#[ignore = "needs helm"]
fn the_example_site_policy_reaches_the_replicas_unchanged() {
    let text = std::fs::read_to_string("manifests/examples/policies/site.yaml").unwrap();
    let mut config = anteroom::yaml::first_value(&text).unwrap();
    let release = Release::try_render_with(&["--set-json", &format!("config={config}")]).unwrap();
    let rendered = release.get("ConfigMap")["data"]["config.yaml"].as_str().unwrap();
    anteroom::engine::Config::parse(rendered).unwrap();
    config["mode"] = "enforce".into();
    assert_eq!(anteroom::yaml::first_value(rendered).unwrap(), config);
}

#[test]
#[ignore = "needs helm"]
fn the_network_policy_is_opt_in_and_opens_the_webhook_port_to_the_named_peers_only() {
    assert!(Release::render("").get("NetworkPolicy").is_null());
    let release = Release::render("networkPolicy.enabled=true,networkPolicy.webhookFrom[0].ipBlock.cidr=10.0.0.0/28");
    let policy = &release.get("NetworkPolicy")["spec"];
    assert_eq!(policy["podSelector"], release.get("Deployment")["spec"]["selector"]);
    let port = |name| json!({"port": name, "protocol": "TCP"});
    let webhook = json!({"ports": [port("webhook"), port("health")], "from": [{"ipBlock": {"cidr": "10.0.0.0/28"}}]});
    assert_eq!(policy["ingress"], json!([webhook, {"ports": [port("metrics")]}]));
}

#[test]
#[ignore = "needs helm"]
fn bad_values_are_refused_by_name() {
    for (values, complaint) in [
        ("replicaCount=3", "replicaCount"),
        ("facts.secrets=true", "secrets"),
        ("tls.source=vault", "/tls/source"),
        ("tls.selfManaged.leafLifetime=90d", "leafLifetime"),
        ("tls.source=secret", "tls.secret.name"),
        ("tls.source=secret,tls.secret.name=own", "tls.secret.caBundle"),
        ("shutdownDelaySeconds=120", "terminationGracePeriodSeconds"),
        ("networkPolicy.enabled=true", "networkPolicy.webhookFrom"),
        ("ports.health=8080", "must differ"),
    ] {
        let error = Release::try_render(values).err().unwrap_or_else(|| panic!("{values} was accepted"));
        assert!(error.contains(complaint), "{values}: {error}");
    }
}

#[test]
fn the_chart_installs_this_version() {
    let chart = anteroom::yaml::first_value(&std::fs::read_to_string("manifests/chart/Chart.yaml").unwrap()).unwrap();
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}
