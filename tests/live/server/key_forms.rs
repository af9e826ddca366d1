//! Every form of key and chain that cert-manager writes. OpenSSL makes them, and curl is the client.

use std::fs;
use std::process::Command;

use anteroom::tls::Material;
use serde_json::Value;
use tempfile::TempDir;

use crate::live::server::samples::{self, PATH};
use crate::support::server::Server;

const RSA: &str = "RSA -pkeyopt rsa_keygen_bits:2048";
const P256: &str = "EC -pkeyopt ec_paramgen_curve:P-256";
const P384: &str = "EC -pkeyopt ec_paramgen_curve:P-384";
const P521: &str = "EC -pkeyopt ec_paramgen_curve:P-521";
const ED25519: &str = "ED25519";

struct Workshop(TempDir);

impl Workshop {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn run(&self, line: &str) -> Vec<u8> {
        let mut words = line.split_whitespace();
        let output = Command::new(words.next().unwrap()).args(words).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    /// Writes NAME.key and NAME.crt.
    fn certificate(&self, name: &str, algorithm: &str, issuer: Option<&str>, is_ca: bool) {
        self.run(&format!("openssl genpkey -algorithm {algorithm} -out {name}.key"));
        let issuer = issuer.map(|issuer| format!("-CA {issuer}.crt -CAkey {issuer}.key")).unwrap_or_default();
        self.run(&format!(
            "openssl req -x509 -key {name}.key -out {name}.crt -days 2 -subj /CN={name} {issuer} \
             -addext basicConstraints=critical,CA:{is_ca} -addext subjectAltName=IP:127.0.0.1"
        ));
    }

    fn read(&self, files: &[&str]) -> Vec<u8> {
        files.iter().flat_map(|file| fs::read(self.0.path().join(file)).unwrap()).collect()
    }

    fn material(&self, chain: &[&str], key: &str, ca: Option<&str>) -> Material {
        Material { certificate: self.read(chain), key: self.read(&[key]), ca: ca.map(|ca| self.read(&[ca])) }
    }

    fn assert_served(&self, material: Material, trusted: &str) {
        let server = Server::spawn(&["--server-name=127.0.0.1"], |_| Some(material));
        server.wait_until_ready();
        fs::write(self.0.path().join("review.json"), samples::review()).unwrap();
        for options in ["--tls-max 1.2 --http1.1", "--tlsv1.3 --http2"] {
            let reply = self.run(&format!(
                "curl -sS --noproxy * {options} --cacert {trusted} -H Content-Type:application/json -d @review.json \
                 https://{}{PATH}",
                server.webhook
            ));
            samples::assert_denied(&serde_json::from_slice::<Value>(&reply).unwrap()["response"]);
        }
    }
}

#[test]
#[ignore = "needs openssl and curl"]
fn every_algorithm_loads_in_every_encoding() {
    let forms = [
        (RSA, Some("RSA")),
        ("RSA -pkeyopt rsa_keygen_bits:4096", Some("RSA")),
        (P256, Some("EC")),
        (P384, Some("EC")),
        (P521, Some("EC")),
        (ED25519, None),
    ];
    for (algorithm, traditional_label) in forms {
        let workshop = Workshop::new();
        workshop.certificate("ca", algorithm, None, true);
        workshop.certificate("leaf", algorithm, Some("ca"), false);
        workshop.assert_served(workshop.material(&["leaf.crt"], "leaf.key", Some("ca.crt")), "ca.crt");
        if let Some(label) = traditional_label {
            workshop.run("openssl pkey -in leaf.key -traditional -out traditional.key");
            let material = workshop.material(&["leaf.crt"], "traditional.key", Some("ca.crt"));
            assert!(material.key.starts_with(format!("-----BEGIN {label} PRIVATE KEY").as_bytes()));
            workshop.assert_served(material, "ca.crt");
        }
    }
}

#[test]
#[ignore = "needs openssl and curl"]
fn chains_and_self_signed_leaves_are_served_whether_or_not_the_leaf_is_marked_as_a_ca() {
    for leaf_is_ca in [false, true] {
        let workshop = Workshop::new();
        workshop.certificate("root", RSA, None, true);
        workshop.certificate("middle", P384, Some("root"), true);
        workshop.certificate("leaf", P256, Some("middle"), leaf_is_ca);
        for ca in [Some("root.crt"), Some("middle.crt"), None] {
            workshop.assert_served(workshop.material(&["leaf.crt", "middle.crt"], "leaf.key", ca), "root.crt");
        }

        workshop.certificate("alone", P256, None, leaf_is_ca);
        workshop.assert_served(workshop.material(&["alone.crt"], "alone.key", Some("alone.crt")), "alone.crt");

        let broken_chain = workshop.material(&["leaf.crt"], "leaf.key", Some("root.crt"));
        assert_eq!(Server::spawn(&[], |_| Some(broken_chain)).wait_for_readyz("not signed by ca.crt").status, 503);
    }
}
