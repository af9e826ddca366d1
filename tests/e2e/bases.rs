//! The Kustomize bases.

use std::time::Duration;

use anteroom::tls::issue::Authority;
use anteroom::tls::{Material, Validity};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::cluster::*;
use crate::traffic::Traffic;

fn build(base: &str) -> String {
    let manifests = run("kubectl", &format!("kustomize manifests/{base}"), "");
    manifests
        .replace(concat!("image: anteroom:", env!("CARGO_PKG_VERSION")), &format!("image: {}", setting("E2E_IMAGE")))
}

/// Both kinds of apply leave alone what the server and the injector wrote.
fn apply_again(manifests: &str) {
    let written = || CONFIGURATIONS.map(entries);
    let before = written();
    assert_no_diff(manifests);
    for how in ["", "--server-side"] {
        kubectl_with(&format!("apply {how} -f -"), manifests);
        kubectl_with(&format!("diff {how} -f -"), manifests);
        assert_eq!(written(), before);
    }
}

fn uninstall(manifests: &str) {
    kubectl_with("delete --wait=false -f -", manifests);
    assert_no_webhook_is_left();
}

#[test]
#[ignore = "needs a cluster"]
fn the_self_managed_base_installs_and_does_not_drift() {
    let _cluster = Cluster::take();
    let manifests = build("self-managed");
    let mut traffic = Traffic::start();
    traffic.phase("self-managed base: install", || {
        kubectl_with("apply -f -", &manifests);
        wait_until_judging();
        let before = get("secret/anteroom-tls")["data"].clone();
        apply_again(&manifests);
        assert_eq!(get("secret/anteroom-tls")["data"], before);
    });
    traffic.finish();
    uninstall(&manifests);
}

#[test]
#[ignore = "needs a cluster with cert-manager's CRDs, and without its controllers"]
fn the_cert_manager_base_installs_and_renews() {
    let _cluster = Cluster::take();
    let manifests = build("cert-manager");
    let mut traffic = Traffic::start();
    let mut issuer = None;
    traffic.phase("cert-manager base: install", || {
        kubectl_with("apply --validate=strict -f -", &manifests);
        let issuer = issuer.insert(TestIssuer::issue_ca());
        issuer.issue_leaf();
        // The injector is not coordinated with the Pods. Here it comes last.
        eventually("there are Pods", || pods().len() == 2);
        kubectl("wait --for=condition=Ready pods --all --timeout=180s");
        inject();
        wait_until_judging();
        apply_again(&manifests);
    });
    traffic.phase("cert-manager base: leaf renewal", || {
        let before = bundles();
        issuer.unwrap().issue_leaf();
        inject();
        // Any change to a Pod makes the kubelet refresh its volumes, which otherwise takes it a minute or more.
        kubectl("annotate pods --all e2e/renewed=yes");
        eventually("every replica serves the new leaf", || all_serve("anteroom-serving"));
        // The API server verifies only when it connects, and this makes it connect.
        patch("deployment/anteroom", json!({"op": "replace", "path": "/spec/minReadySeconds", "value": 2}));
        restart();
        assert_eq!(bundles(), before);
    });
    traffic.finish();
    uninstall(&manifests);
}

/// Does what cert-manager would with the Certificates and Issuers that it finds in the cluster.
struct TestIssuer {
    authority: Authority,
    secret: String,
}

impl TestIssuer {
    fn issue_ca() -> Self {
        let (spec, issuer) = certificate(true);
        assert!(issuer["selfSigned"].is_object());
        let authority = Authority::generate(text(&spec["commonName"]), validity(&spec)).unwrap();
        let pem = authority.certificate().to_pem().into_bytes();
        let secret = text(&spec["secretName"]).to_owned();
        write_secret(&secret, &Material { certificate: pem.clone(), key: authority.key_pem().into(), ca: Some(pem) });
        Self { authority, secret }
    }

    fn issue_leaf(&self) {
        let (spec, issuer) = certificate(false);
        assert_eq!(issuer["ca"]["secretName"], self.secret);
        let names: Vec<_> = spec["dnsNames"].as_array().unwrap().iter().map(text).collect();
        write_secret(text(&spec["secretName"]), &self.authority.issue(&names, validity(&spec)).unwrap());
    }
}

/// The specs of the CA's or the leaf's Certificate, and of its Issuer.
fn certificate(is_ca: bool) -> (Value, Value) {
    let all = get("certificates.cert-manager.io");
    let found = all["items"].as_array().unwrap().iter().find(|each| (each["spec"]["isCA"] == true) == is_ca);
    let spec = found.unwrap()["spec"].clone();
    // The only form of key that this issuer writes.
    assert_eq!(["algorithm", "encoding"].map(|field| text(&spec["privateKey"][field])), ["ECDSA", "PKCS8"]);
    let issuer = get(&format!("issuers.cert-manager.io/{}", text(&spec["issuerRef"]["name"])));
    (spec, issuer["spec"].clone())
}

/// What cainjector does: `ca.crt` of the annotated Certificate's Secret goes into every webhook.
fn inject() {
    for configuration in CONFIGURATIONS {
        let found = get(configuration);
        let source = text(&found["metadata"]["annotations"]["cert-manager.io/inject-ca-from"]);
        let source = get(&format!("certificates.cert-manager.io/{}", source.strip_prefix("anteroom-system/").unwrap()));
        let bundle = STANDARD.encode(secret_entry(text(&source["spec"]["secretName"]), "ca.crt"));
        let entry = |entry: &Value| json!({"name": entry["name"], "clientConfig": {"caBundle": bundle}});
        let webhooks: Vec<_> = found["webhooks"].as_array().unwrap().iter().map(entry).collect();
        let change = json!({"apiVersion": found["apiVersion"], "kind": found["kind"], "metadata": {"name": "anteroom"}, "webhooks": webhooks});
        kubectl_with("apply --server-side --field-manager=cainjector -f -", &change.to_string());
    }
}

fn validity(spec: &Value) -> Validity {
    let lifetime: jiff::SignedDuration = text(&spec["duration"]).parse().unwrap();
    Validity::from_now(Duration::try_from(lifetime).unwrap())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
