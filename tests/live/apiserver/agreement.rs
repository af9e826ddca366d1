//! `anteroom check` against `kubectl create --dry-run=server`, with the real CRDs and anteroom registered.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use anteroom::yaml;
use serde_json::Value;

use crate::live::apiserver::corrupt::{Slip, corrupt};
use crate::support::apiserver::{ApiServer, Reach};
use crate::support::check::{KINDS, check, example};
use crate::support::variants::variants;

/// File names and contents. Each file holds one object.
type Cases = BTreeMap<String, Vec<u8>>;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
#[ignore = "needs the real CRDs in ANTEROOM_TEST_CRDS, and manifests in ANTEROOM_TEST_SAMPLES"]
fn check_agrees_with_the_api_server() {
    env::var("ANTEROOM_TEST_CRDS").expect("ANTEROOM_TEST_CRDS names the CRDs' folder");
    let folder = env::var("ANTEROOM_TEST_SAMPLES").expect("ANTEROOM_TEST_SAMPLES names a folder of manifests");
    let files = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .map(Result::unwrap);
    let samples: Vec<_> =
        files.filter(|file| file.path().is_file()).map(|file| fs::read_to_string(file.path()).unwrap()).collect();
    let (cluster, anteroom) = crate::live::apiserver::start();
    crate::live::apiserver::register(&cluster, &anteroom, Reach::Url);

    let originals =
        samples.iter().enumerate().map(|(index, text)| (format!("sample-{index:03}.yaml"), text.clone().into()));
    let mut disagreements = compare(&cluster, "samples", &originals.collect());

    let mut random = fastrand::Rng::with_seed(setting("ANTEROOM_TEST_SEED", 1));
    let slips = Slip::ALL.into_iter().cycle().take(setting("ANTEROOM_TEST_CORRUPTIONS", 600) as usize);
    let corruptions = slips.enumerate().map(|(index, slip)| {
        (format!("{index:05}-{slip:?}.yaml"), corrupt(&samples[index % samples.len()], slip, &mut random).into())
    });
    disagreements.extend(compare(&cluster, "corruptions", &corruptions.collect()));

    let mut forms = Cases::new();
    for kind in KINDS {
        let text = example(&format!("good/{kind}"));
        forms.extend(
            variants(&text).into_iter().map(|variant| (format!("{kind}-{}.yaml", variant.name), variant.bytes)),
        );
        if kind != "jobset" {
            forms.insert(format!("{kind}-v1alpha1.yaml"), text.replace("ray.io/v1", "ray.io/v1alpha1").into());
        }
    }
    disagreements.extend(compare(&cluster, "variants", &forms));
    assert!(disagreements.is_empty(), "{} disagreements:\n{}", disagreements.len(), disagreements.join("\n"));
}

/// Compares the verdicts, the rules behind each denial by the webhook, and the objects as they would be stored.
fn compare(cluster: &ApiServer, title: &str, cases: &Cases) -> Vec<String> {
    let mut folder = tempfile::tempdir().unwrap();
    cases.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let path = folder.path().to_str().unwrap().to_owned();
    // Each by its name, since the templates in a folder are passed over.
    let files: Vec<_> = cases.keys().map(|name| format!("{path}/{name}")).collect();
    let arguments = ["--output=json", "--print-stored"].into_iter().chain(files.iter().map(String::as_str));
    let offline = check(&arguments.collect::<Vec<_>>(), "");
    let report: Value = serde_json::from_str(&offline.stderr).unwrap();
    let [objects, errors] = ["objects", "errors"].map(|key| report[key].as_array().unwrap());
    let namespaces: BTreeSet<_> = objects.iter().filter_map(|object| object["namespace"].as_str()).collect();
    for namespace in namespaces {
        // It may exist already, or be no valid name.
        cluster.kubectl(&["create", "namespace", "--", namespace]);
    }

    // One run of kubectl takes all the files, and goes on past those that fail.
    let online = cluster.kubectl(&["create", "--dry-run=server", "--output=json", "--filename", &path]);
    let mut stored_online = serde_json::Deserializer::from_str(&online.stdout).into_iter::<Value>().map(Result::unwrap);
    let mut stored_offline = yaml::documents(&offline.stdout).map(|document| document.unwrap().root.to_value());
    let (mut disagreements, mut refused, mut by_webhook) = (Vec::new(), 0, 0);
    for file in files {
        let refusal = online.stderr.lines().find(|line| line.contains(&file));
        let object = objects.iter().find(|object| object["file"] == file);
        let error = errors.iter().find(|error| error["file"] == file);
        let allowed = object.is_some_and(|object| object["allowed"] == true);
        let theirs = refusal.is_none().then(|| stored_online.next()).flatten().map(as_written);
        let ours = allowed.then(|| stored_offline.next()).flatten().map(as_written);
        let agrees = match refusal {
            None => error.is_none() && ours.is_some() && ours == theirs,
            Some(refusal) if refusal.contains("admission webhook") => {
                by_webhook += 1;
                let denials: Vec<_> = object
                    .into_iter()
                    .flat_map(|object| object["findings"].as_array().unwrap())
                    .filter(|finding| finding["severity"] == "deny")
                    .collect();
                !denials.is_empty()
                    && denials
                        .iter()
                        .all(|finding| refusal.contains(&format!("[{}]", finding["rule"].as_str().unwrap())))
            }
            Some(_) => error.is_some() || (object.is_some() && !allowed),
        };
        refused += usize::from(refusal.is_some());
        if !agrees {
            let difference = ours.zip(theirs).map(|(ours, theirs)| first_difference(&ours, &theirs));
            disagreements.push(format!(
                "{file}\n  kubectl: {refusal:?}\n  check: {:?}\n  stored: {difference:?}",
                error.or(object).map(Value::to_string)
            ));
        }
    }
    assert_eq!(stored_online.count(), 0, "kubectl admitted more objects than it had files");
    println!(
        "{title}: {} of {} agree; kubectl refuses {refused}, {by_webhook} of them in the webhook",
        cases.len() - disagreements.len(),
        cases.len()
    );
    folder.disable_cleanup(!disagreements.is_empty());
    disagreements
}

/// Leaves out the metadata that the API server adds, or drops for being empty.
fn as_written(mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    let is_generated = metadata.contains_key("generateName");
    metadata.retain(|key, value| match key.as_str() {
        "name" => !is_generated,
        "labels" | "annotations" => value.as_object().is_some_and(|entries| !entries.is_empty()),
        _ => false,
    });
    object
}

fn first_difference(ours: &Value, theirs: &Value) -> String {
    let inner = match (ours, theirs) {
        (Value::Object(left), Value::Object(right)) => left
            .keys()
            .chain(right.keys())
            .find(|key| ours[key] != theirs[key])
            .map(|key| (key.clone(), &ours[key], &theirs[key])),
        (Value::Array(left), Value::Array(right)) => left
            .iter()
            .zip(right)
            .enumerate()
            .find(|(_, (a, b))| a != b)
            .map(|(index, (a, b))| (index.to_string(), a, b)),
        _ => None,
    };
    inner.map_or_else(
        || format!(": {ours} here, {theirs} there"),
        |(step, a, b)| format!("/{step}{}", first_difference(a, b)),
    )
}
