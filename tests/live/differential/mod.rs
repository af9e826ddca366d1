//! Asks a real kube-apiserver and the engine about the same generated templates. See docs/testing.md.

mod advice;
mod generate;
mod oracle;

use std::collections::BTreeMap;
use std::env;

use crate::support::apiserver::{ApiServer, Options};
use crate::support::objects::admit;
use anteroom::engine::Engine;
use anteroom::model::Version;
use anteroom::rules::example::healthy;
use anteroom::rules::{Finding, Rule, Severity};
use futures::StreamExt;
use generate::{Case, Pool};
use serde_json::Value;

/// Rules about templates that the API server accepts, at least without the admission plugins that are off here.
const ADVICE: [&str; 2] = ["pod/millibytes", "pod/class-field"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    Silent,
    Warned,
    Denied,
}

#[derive(Default)]
struct Tally {
    /// By whether the engine was told the version, whether the server refused, and the engine's answer.
    answers: BTreeMap<(bool, bool, Answer), u64>,
    /// With the version told: the findings on refused templates, and on accepted ones.
    by_rule: BTreeMap<&'static str, [u64; 2]>,
    disagreements: Vec<String>,
    /// By whether a fix or a hint was followed, and what came of it.
    followed: BTreeMap<(bool, &'static str), u64>,
}

#[tokio::test]
async fn the_engine_denies_nothing_that_the_api_server_accepts_and_flags_all_that_it_refuses() {
    let seeds = seeds();
    let count = seeds.len() as u64;
    // These two refuse a Pod whose class does not exist, which is no fault of its template.
    let flags = vec!["--disable-admission-plugins=Priority,RuntimeClass".to_owned()];
    let server = ApiServer::start_with(&Options { flags, ..Options::default() });
    let client = &server.client().await;
    let release = client.apiserver_version().await.unwrap();
    let version: Version = format!("{}.{}", release.major, release.minor).parse().unwrap();

    let pool = Pool::load();
    let mut verdicts = futures::stream::iter(seeds)
        .map(|seed| pool.case(seed))
        .map(|case| async move { (oracle::refusal(client, &case).await, case) })
        .buffered(4);
    let mut tally = Tally::default();
    while let Some((refusal, case)) = verdicts.next().await {
        for told in [Some(version), None] {
            tally.add(&case, refusal.as_deref(), told.is_some(), &findings(&case, told));
        }
        if refusal.is_some() {
            tally.follow_advice(client, &case, version).await;
        }
    }

    tally.print(&release.git_version);
    assert!(
        tally.disagreements.is_empty(),
        "{} disagreements:\n{}",
        tally.disagreements.len(),
        tally.disagreements.join("\n")
    );
    assert!(count < 100 || tally.followed.values().sum::<u64>() >= count / 5, "too little advice was followed");
    let share = |key| tally.answers.get(&key).map_or(0, |cases| 100 * cases / count);
    let (accepted, refused) = (share((true, false, Answer::Silent)), share((true, true, Answer::Denied)));
    assert!(count < 100 || accepted.min(refused) >= 25, "{accepted}% accepted and {refused}% refused prove little");
}

fn seeds() -> Vec<u64> {
    let number = |text: &str| text.parse::<u64>().unwrap_or_else(|_| panic!("{text:?} is no number"));
    match env::var("DIFFERENTIAL_SEEDS") {
        Ok(list) => list.split(',').map(number).collect(),
        Err(_) => (0..env::var("DIFFERENTIAL_CASES").map_or(600, |cases| number(&cases))).collect(),
    }
}

/// A healthy object with the case's Job or Pod template in it.
fn workload(case: &Case) -> Value {
    let mut object = healthy(case.kind());
    if case.has_job {
        object["spec"]["replicatedJobs"][1]["template"]["spec"] = case.job.clone();
    } else {
        object["spec"]["workerGroupSpecs"][0]["template"] = case.job["template"].clone();
    }
    object
}

/// `case` with the Job or the Pod template of an edited [`workload`].
fn taken_from(mut object: Value, case: &Case) -> Case {
    let mut job = case.job.clone();
    if case.has_job {
        job = object["spec"]["replicatedJobs"][1]["template"]["spec"].take();
    } else {
        job["template"] = object["spec"]["workerGroupSpecs"][0]["template"].take();
    }
    Case { job, edits: case.edits.clone(), ..*case }
}

/// What the Pod and Job rules say. The other families judge what operators do, of which the API server knows nothing.
fn findings(case: &Case, kubernetes: Option<Version>) -> Vec<Finding> {
    let object = workload(case);
    let mut engine = Engine::default();
    engine.target.told.kubernetes = kubernetes;
    let mut verdict = admit(&engine, &object, None);
    assert!(!verdict.faulted, "seed {}: the engine failed on {}", case.seed, case.job);
    // Without a container KubeRay builds no Pod at all, so that fault has a rule in its family.
    let has_pod = case.has_job || case.job["template"]["spec"]["containers"][0].is_object();
    let counts = |rule: &Rule| !has_pod || (matches!(rule.family(), "pod" | "job") && !ADVICE.contains(&rule.id));
    verdict.findings.retain(|finding| counts(finding.rule));
    verdict.findings
}

impl Tally {
    fn add(&mut self, case: &Case, refusal: Option<&str>, told: bool, findings: &[Finding]) {
        let answer = match findings.iter().map(|finding| finding.severity).max() {
            None => Answer::Silent,
            Some(Severity::Warn) => Answer::Warned,
            Some(Severity::Deny) => Answer::Denied,
        };
        *self.answers.entry((told, refusal.is_some(), answer)).or_default() += 1;
        for finding in findings.iter().filter(|_| told) {
            self.by_rule.entry(finding.rule.id).or_default()[usize::from(refusal.is_none())] += 1;
        }
        let problem = match (refusal, answer) {
            (Some(refusal), Answer::Silent) => format!("missed: {refusal}"),
            (None, Answer::Denied) => {
                let denials = findings.iter().filter(|finding| finding.severity == Severity::Deny);
                denials.map(|it| format!("false denial: {}: {} [{}] ", it.field, it.message, it.rule.id)).collect()
            }
            _ => return,
        };
        let version = if told { "told" } else { "unknown" };
        let kind = case.kind().name();
        self.disagreements
            .push(format!("seed {}, {kind}, version {version}: {problem}\n    after {:?}", case.seed, case.edits));
    }

    /// Follows the advice of each finding by itself. That must end the finding, and where the engine is silent
    /// afterwards, the API server must accept the template. One of several choices may need a further change.
    async fn follow_advice(&mut self, client: &kube::Client, case: &Case, version: Version) {
        let before = findings(case, Some(version));
        for finding in &before {
            for followed in advice::follow(finding, &workload(case)) {
                let mended = taken_from(followed.object, case);
                let refusal = oracle::refusal(client, &mended).await;
                let after = findings(&mended, Some(version));
                let is_new = |later: &Finding| {
                    !before.iter().any(|earlier| earlier != finding && earlier.rule.id == later.rule.id)
                };
                let outcome = match &refusal {
                    None => "accepted",
                    Some(_) if after.iter().any(is_new) => "refused, with a new finding",
                    Some(_) => "refused for another fault that it had",
                };
                *self.followed.entry((followed.is_fix, outcome)).or_default() += 1;
                if let Some(refusal) = refusal
                    && (after.is_empty() || after.contains(finding))
                {
                    self.disagreements.push(format!("seed {}: after following {finding}\n    {refusal}", case.seed));
                }
            }
        }
    }

    fn print(&self, server: &str) {
        println!("kube-apiserver {server}");
        for ((told, refused, answer), cases) in &self.answers {
            let (version, verdict) =
                (if *told { "told" } else { "unknown" }, if *refused { "refused" } else { "accepted" });
            println!("version {version:7}  {verdict:8}  {answer:?}: {cases}");
        }
        for ((is_fix, outcome), count) in &self.followed {
            let advice = if *is_fix { "fixes" } else { "hints" };

            println!("{advice} followed, then {outcome}: {count}");
        }
        println!("{} rules were raised; findings on refused and on accepted templates:", self.by_rule.len());
        for (rule, [refused, accepted]) in &self.by_rule {
            println!("  {rule:32} {refused:5} {accepted:5}");
        }
    }
}
