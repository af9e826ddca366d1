//! The chart's alerts and dashboard, and the documented queries, in a real Prometheus that scrapes real servers.
//!
//! One installation is `well` throughout. At the other, `ill`, everything goes wrong that a query looks for.

mod installation;
mod prometheus;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::time::Duration;

use crate::support::apiserver::{ApiServer, Reach};
use crate::support::https::{self, Connection, post_head};
use crate::support::server::{NAMES, Server, a_day, poll};
use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use anteroom::tls::Material;
use installation::Installation;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan as _};
use prometheus::{Expected, Prometheus, about, exactly, rate_of};
use serde_json::{Value, json};

const DAY: Duration = Duration::from_hours(24);
const WOULD_DENY: &str = "What would enforcement deny, and where?";

#[test]
#[ignore = "needs prometheus, promtool and helm"]
fn every_alert_panel_and_documented_query_gives_the_right_values() {
    let cluster = ApiServer::start();
    cluster.install_crds();
    register_webhooks_that_nothing_answers(&cluster);
    cluster.kubectl(&["create", "serviceaccount", "powerless"]).success();
    let well = Installation::start("well", &config([20, -1]), &cluster.kubeconfig(), DAY * 30);
    let ill = Installation::start("ill", &config([20, 3]), &cluster.kubeconfig_of("default", "powerless"), DAY);
    trust(&cluster, &well.server);
    well.server.wait_until_ready();
    ill.server.wait_until_ready();
    assert!(ill.create("ml", healthy(Kind::JobSet), false));
    let jobs = [well.scrape_job(), ill.scrape_job(), scrape_job(&cluster)];
    let prometheus = Prometheus::start(&jobs, &[well.rule_group(), ill.rule_group()]);

    let before_last_denials = apply_workloads(&ill, &prometheus);
    let _hog = cause_faults(&ill);

    prometheus.expect(r#"anteroom_armed{service="well"}"#, &vec![("well", exactly(1.0))]);
    for (_, expression) in well.alerts() {
        prometheus.expect(&expression, &vec![]);
    }
    assert_alerts(&prometheus, &ill);
    assert_dashboard(&prometheus, &ill);
    assert_documented_queries(&prometheus, &ill, before_last_denials);
    assert_outage_alerts(&prometheus, ill, &cluster);
}

/// With two exceptions, whose last days are so many days from today.
fn config(days: [i32; 2]) -> String {
    let [first, second] = days.map(last_day);
    format!(
        "namespaces: [{{names: [research], mode: warn}}]
policies: [{{id: site/team, match: {{namespaces: [prod]}}, requireLabels: [team]}}]
exceptions:
  - {{rules: [jobset/*], namespaces: [old], until: {first}}}
  - {{rules: [site/team], until: 2020-01-01, namespaces: [legacy-*, lab]}}
  - {{rules: [site/team], until: {second}, namespaces: [legacy-*, lab]}}
"
    )
}

fn last_day(days: i32) -> jiff::civil::Date {
    Timestamp::now().to_zoned(TimeZone::UTC).date() + days.days()
}

/// The time from now to `end`, in multiples of `unit`, give or take the length of this test.
fn time_until(end: Timestamp, unit: Duration) -> RangeInclusive<f64> {
    let seconds = end.duration_since(Timestamp::now()).as_secs_f64();
    (seconds - 600.0) / unit.as_secs_f64()..=(seconds + 1.0) / unit.as_secs_f64()
}

fn exception_lasts(days: i32, unit: Duration) -> RangeInclusive<f64> {
    time_until(last_day(days + 1).to_zoned(TimeZone::UTC).unwrap().timestamp(), unit)
}

/// The JobSets' mutating webhook fails open, as in the chart.
fn register_webhooks_that_nothing_answers(cluster: &ApiServer) {
    let server = Server::start(&[]);
    cluster.register_webhooks(server.webhook.port(), &server.ca_pem(), Reach::Url);
    let mut mutating = cluster.kubectl(&["get", "mutatingwebhookconfiguration/anteroom", "-o", "json"]).json();
    mutating["webhooks"].as_array_mut().unwrap().iter_mut().for_each(|entry| entry["failurePolicy"] = "Ignore".into());
    cluster.kubectl_with_input(&["replace", "-f", "-"], mutating.to_string()).success();
}

/// Makes `server`'s CA the `caBundle` of every webhook. A replica is not ready until the bundles verify its certificate.
fn trust(cluster: &ApiServer, server: &Server) {
    let bundle = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, server.ca_pem());
    for name in ["mutatingwebhookconfiguration/anteroom", "validatingwebhookconfiguration/anteroom"] {
        let mut configuration = cluster.kubectl(&["get", name, "-o", "json"]).json();
        for webhook in configuration["webhooks"].as_array_mut().unwrap() {
            webhook["clientConfig"]["caBundle"] = bundle.as_str().into();
        }
        cluster.kubectl_with_input(&["replace", "-f", "-"], configuration.to_string()).success();
    }
}

fn scrape_job(cluster: &ApiServer) -> Value {
    let kubeconfig: Value = serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    json!({
        "job_name": "apiserver",
        "scrape_interval": "3s",
        "scheme": "https",
        "tls_config": {"ca_file": cluster.ca_file()},
        "authorization": {"credentials": kubeconfig["users"][0]["user"]["token"]},
        "static_configs": [{"targets": [cluster.url().trim_start_matches("https://")]}],
        "metric_relabel_configs": [{"action": "keep", "source_labels": ["__name__"], "regex": "apiserver_admission_.*"}],
    })
}

/// Ten reviews. Returns a time at which all but the last two had been scraped.
fn apply_workloads(ill: &Installation, prometheus: &Prometheus) -> Timestamp {
    let [valid, mut invalid, mut undecodable] = [Kind::JobSet; 3].map(healthy);
    invalid["spec"]["network"] = json!({"subdomain": "train.ml"});
    undecodable["spec"]["replicatedJobs"][0]["replicas"] = "one".into();

    assert!(ill.create("ml", undecodable, false));
    for dry_run in [false, true] {
        assert!(!ill.create("ml", invalid.clone(), dry_run));
        assert!(!ill.create("prod", valid.clone(), false));
    }
    let let_through = |times| (0..times).for_each(|_| assert!(ill.create("research", invalid.clone(), false)));
    let_through(3);
    prometheus.expect("sum(anteroom_denials_total)", &vec![("", exactly(7.0))]);
    let scraped = Timestamp::now();
    let_through(2);
    scraped
}

/// One of each. Returns the connection that keeps the server overloaded.
fn cause_faults(ill: &Installation) -> Connection {
    let server = &ill.server;
    fs::write(&ill.config, "mood: warn").unwrap();
    let [one, other] = [(); 2].map(|()| server.authority.issue(&NAMES, a_day()).unwrap());
    server.volume.publish(&Material { key: other.key, ..one });
    drop(https::connect(server.webhook).unwrap());

    let (mut hog, size) = (server.connect(), 7 << 20);
    hog.send(post_head("/", size) + &" ".repeat(size - 1)).unwrap();
    poll("the budget is taken", || server.metric("anteroom_bytes_in_flight").filter(|&held| held >= size as f64));
    assert_eq!(server.connect().post("/", &vec![b' '; 1 << 20]).unwrap().status, 429);
    hog
}

/// Runs every query, and fails if one has no expected values.
#[track_caller]
fn assert_all<const N: usize>(prometheus: &Prometheus, queries: &[(String, String)], expected: [(&str, Expected); N]) {
    let expected = BTreeMap::from(expected);
    let names: BTreeSet<_> = queries.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, expected.keys().copied().collect());
    for (name, query) in queries {
        prometheus.expect(query, &expected[name.as_str()]);
    }
}

fn assert_alerts(prometheus: &Prometheus, ill: &Installation) {
    let second = Duration::from_secs(1);
    let expected = [
        ("AnteroomDown", vec![]),
        ("AnteroomCallsFailing", vec![]),
        ("AnteroomCallsSkipped", vec![]),
        ("AnteroomNotArmed", vec![("", exactly(0.0))]),
        ("AnteroomCertificateExpiring", vec![("", time_until(ill.certificate_expires, second))]),
        ("AnteroomCertificateRefused", vec![("", about(1.0))]),
        ("AnteroomConfigurationRefused", vec![("", exactly(0.0))]),
        ("AnteroomExceptionEnding", vec![("legacy-*,lab site/team", exception_lasts(3, second))]),
        ("AnteroomReviewFaults", vec![("", about(1.0))]),
        ("AnteroomFactsUnavailable", vec![("nodes", exactly(1.0))]),
    ];
    let raised = expected.iter().filter(|(_, series)| !series.is_empty()).map(|&(name, _)| (name, exactly(1.0)));
    let raised: Expected = raised.collect();
    assert_all(prometheus, &ill.alerts(), expected);
    prometheus.expect(r#"count by (alertname) (ALERTS{installation="ill"})"#, &raised);
    prometheus.expect(r#"ALERTS{installation="well"}"#, &vec![]);
}

fn assert_dashboard(prometheus: &Prometheus, ill: &Installation) {
    let (second, one) = (Duration::from_secs(1), |range| vec![("", range)]);
    let (none, a_duration) = (|| exactly(0.0), || vec![("validate", 0.00001..=10.0)]);
    let exceptions =
        vec![("legacy-*,lab site/team", exception_lasts(3, second)), ("old jobset/*", exception_lasts(20, second))];
    // A series with a namespace misses its first reviews in a rate: here all but the last two.
    let verdicts = vec![("allowed", none()), ("warned", none()), ("denied", none()), ("would_deny", rate_of(2.0))];
    let by_namespace = vec![
        ("false jobset/subdomain denied ml", exactly(1.0)),
        ("true jobset/subdomain denied ml", exactly(1.0)),
        ("false site/team denied prod", exactly(2.0)),
        ("false jobset/subdomain would_deny research", exactly(5.0)),
    ];
    let expected = [
        ("Ready replicas", one(exactly(1.0))),
        ("Armed", one(none())),
        ("Admitted unchecked", one(about(1.0))),
        ("Unreadable sources", one(exactly(1.0))),
        ("Refused requests", vec![("overloaded", rate_of(1.0))]),
        ("Certificate expires in", one(time_until(ill.certificate_expires, second))),
        ("Refused certificates", one(about(1.0))),
        ("Failed handshakes", one(rate_of(1.0))),
        ("Configuration in force", one(none())),
        ("Refused configurations", one(about(1.0))),
        ("Exceptions end in", exceptions),
        ("Verdicts", verdicts),
        ("Denied, by rule", vec![("jobset/subdomain", exactly(2.0)), ("site/team", exactly(2.0))]),
        ("Would be denied, by rule", vec![("jobset/subdomain", exactly(5.0))]),
        ("Denials by namespace", by_namespace),
        ("Median", a_duration()),
        ("99th percentile", a_duration()),
        ("Reviews", vec![("JobSet", rate_of(10.0))]),
    ];
    assert_all(prometheus, &ill.panels(), expected);

    // `label_values(SERIES, LABEL)` is Grafana's own.
    for (name, values) in [("namespace", &[crate::support::chart::NAMESPACE][..]), ("service", &["ill", "well"])] {
        let dashboard = ill.dashboard();
        let variable = dashboard["templating"]["list"].as_array().unwrap().iter().find(|it| it["name"] == name);
        let query = ill.interpolate(variable.unwrap()["query"].as_str().unwrap());
        let series = query.strip_prefix("label_values(").unwrap().strip_suffix(&format!(", {name})")).unwrap();
        let listing = format!(r#"group by (value) (label_replace({series}, "value", "$1", "{name}", "(.*)"))"#);
        prometheus.expect(&listing, &values.iter().map(|&value| (value, exactly(1.0))).collect());
    }
}

/// Each question in the manual's `promql` blocks, and its query.
fn documented_queries() -> Vec<(String, String)> {
    let blocks = include_str!("../../../docs/metrics.md").split("```promql\n").skip(1);
    let entries = blocks.flat_map(|block| block.split("```").next().unwrap().split("\n\n"));
    let entries = entries.map(|entry| entry.strip_prefix("# ").unwrap().split_once('\n').unwrap());
    entries.map(|(question, query)| (question.to_owned(), query.to_owned())).collect()
}

fn assert_documented_queries(prometheus: &Prometheus, ill: &Installation, before_last_denials: Timestamp) {
    let queries = documented_queries();
    let certificate = vec![("ill", time_until(ill.certificate_expires, Duration::from_secs(1)))];
    let exceptions =
        vec![("legacy-*,lab site/team", exception_lasts(3, DAY)), ("old jobset/*", exception_lasts(20, DAY))];
    let expected = [
        ("Does a certificate expire within a week?", certificate),
        ("Are objects passing unchecked?", vec![("ill", about(1.0))]),
        ("Is a replica shedding load?", vec![("overloaded ill", rate_of(1.0))]),
        ("Which rules deny most?", vec![("jobset/subdomain", about(2.0)), ("site/team", about(2.0))]),
        ("In how many days does each exception end?", exceptions),
        (WOULD_DENY, vec![("jobset/subdomain research", exactly(5.0))]),
        ("Who is being denied, dry runs aside?", vec![("ml", exactly(1.0)), ("prod", exactly(2.0))]),
    ];
    assert_all(prometheus, &queries, expected);

    // A day later, what came before that time has left the window.
    let (_, query) = queries.iter().find(|(question, _)| question == WOULD_DENY).unwrap();
    let time = format!("--time={}", before_last_denials + DAY);
    prometheus.expect_with(&[&time], query, &vec![("jobset/subdomain research", exactly(2.0))]);
}

fn assert_outage_alerts(prometheus: &Prometheus, ill: Installation, cluster: &ApiServer) {
    let alerts = BTreeMap::from_iter(ill.alerts());
    let refused_configuration = r#"count(ALERTS{alertname="AnteroomConfigurationRefused", alertstate="firing"})"#;
    prometheus.expect(refused_configuration, &vec![("", exactly(1.0))]);
    fs::write(&ill.config, "mode: enforce").unwrap();
    prometheus.expect(refused_configuration, &vec![]);
    prometheus.expect(&alerts["AnteroomExceptionEnding"], &vec![]);

    drop(ill);
    prometheus.expect(&alerts["AnteroomDown"], &vec![("", exactly(1.0))]);

    let mut object = healthy(Kind::JobSet);
    object["metadata"]["namespace"] = "default".into();
    for calls in [1.0, 2.0] {
        let create = cluster.kubectl_with_input(&["create", "--validate=false", "-f", "-"], object.to_string());
        assert!(create.failure().contains("failed calling webhook"));
        prometheus.expect("sum(apiserver_admission_webhook_fail_open_count)", &vec![("", exactly(calls))]);
    }
    for alert in ["AnteroomCallsFailing", "AnteroomCallsSkipped"] {
        // The API server's series start at 1, and a rate over so few samples is extrapolated far.
        prometheus.expect(&alerts[alert], &vec![("", 1.0 / 300.0..=3.0 / 300.0)]);
    }
}
