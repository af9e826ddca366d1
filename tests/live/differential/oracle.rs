//! Builds what the operators and the Job controller would, and asks the API server whether it can be created.

use hyper::Request;
use serde_json::{Value, json};

use crate::live::differential::generate::Case;

/// Why the API server refuses the case's Job or Pod, if it does.
pub async fn refusal(client: &kube::Client, case: &Case) -> Option<String> {
    let mut spec = case.job.clone();
    drop_empty_lists(&mut spec);
    let template = if case.has_job {
        match dry_run(client, "/apis/batch/v1", "jobs", &job(spec)).await {
            Ok(mut created) => created["spec"]["template"].take(),
            Err(refusal) => return Some(refusal),
        }
    } else {
        as_worker(spec["template"].take())
    };
    dry_run(client, "/api/v1", "pods", &pod(&template)).await.err()
}

/// They do not survive the trip through an operator's Go types.
fn drop_empty_lists(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty_lists),
        Value::Object(fields) => {
            fields.retain(|_, field| field.as_array().is_none_or(|items| !items.is_empty()));
            fields.values_mut().for_each(drop_empty_lists);
        }
        _ => {}
    }
}

/// With JobSet's defaults, and its subdomain.
fn job(mut spec: Value) -> Value {
    if spec["completionMode"].is_null() {
        spec["completionMode"] = json!("Indexed");
    }
    let pod = &mut spec["template"]["spec"];
    fill(&mut pod["restartPolicy"], "OnFailure");
    pod["subdomain"] = json!("train");
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train-workers-0"}, "spec": spec})
}

/// With the head's image, as the mutating webhook gives it, and the metrics port. Nothing else that KubeRay adds to a
/// worker can clash with what the pool holds.
fn as_worker(mut template: Value) -> Value {
    if let Some(ray) = template.pointer_mut("/spec/containers/0") {
        fill(&mut ray["image"], "rayproject/ray:2.56.0");
        let mut ports = ray["ports"].as_array().cloned().unwrap_or_default();
        if ports.iter().all(|port| port["name"] != "metrics") {
            ports.push(json!({"name": "metrics", "containerPort": 8080}));
        }
        ray["ports"] = ports.into();
    }
    template
}

fn pod(template: &Value) -> Value {
    let (from, mut spec) = (&template["metadata"], template["spec"].clone());
    // This stands in for the ServiceAccount admission plugin.
    if spec["serviceAccount"].as_str().unwrap_or_default().is_empty() {
        fill(&mut spec["serviceAccountName"], "default");
    }
    let metadata = json!({
        "name": "train-workers-0-abcde",
        "labels": from["labels"],
        "annotations": from["annotations"],
        "finalizers": from["finalizers"],
    });
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn fill(field: &mut Value, default: &str) {
    if field.as_str().unwrap_or_default().is_empty() {
        *field = json!(default);
    }
}

async fn dry_run(client: &kube::Client, api: &str, plural: &str, object: &Value) -> Result<Value, String> {
    let request = Request::post(format!("{api}/namespaces/default/{plural}?dryRun=All&fieldValidation=Ignore"))
        .header("content-type", "application/json")
        .body(object.to_string().into_bytes())
        .unwrap();
    match client.request(request).await {
        Ok(created) => Ok(created),
        // 400 is for a quantity that does not parse.
        Err(kube::Error::Api(status)) if matches!(status.code, 400 | 422) => Err(status.message),
        // Its validation of a successPolicy reads completions unchecked, and the request dies without an answer.
        Err(kube::Error::Service(_))
            if object["spec"]["completions"].is_null() && object["spec"]["successPolicy"].is_object() =>
        {
            Err("the API server dropped the connection".to_owned())
        }
        Err(error) => panic!("the API server gave no verdict on {object}: {error}"),
    }
}
