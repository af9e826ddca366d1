//! A bad configuration: refused when it is applied, and survived when it gets in all the same.

use std::fs;

use anteroom::admission::{configuration, probe};
use anteroom::engine::config::{ConfigStatus, Fingerprint};
use rustix::fs::{CWD, Mode, OFlags};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::live::server::samples::{RULE, assert_denied, invalid};
use crate::support::https;
use crate::support::server::{NAMES, Server, a_day, poll};

const GOOD: &str = "mode: enforce\n";
const MISSPELT: &str = "mode: enforce\nrules:\n  jobset/subdomian: warn\n";
const CURRENT: &str = "anteroom_config_current";

fn status(server: &Server) -> ConfigStatus {
    serde_json::from_str(&https::get(server.health, ConfigStatus::PATH).unwrap().body).unwrap()
}

fn config_map(text: &str, version: &str, image: &str) -> Value {
    let metadata =
        json!({"labels": {"app.kubernetes.io/version": version}, "annotations": {"anteroom.dev/image": image}});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"config.yaml": text}})
}

#[test]
fn its_own_config_map_is_refused_only_for_a_new_mistake_that_is_meant_for_this_version() {
    let server = Server::start(&["--image=anteroom:a"]);
    let apply = |object: &Value, old: Option<&Value>| {
        let review = probe::review("1", object, old).to_string();
        server.connect().post(configuration::PATH, review.as_bytes()).unwrap().review("1")
    };
    let ours = |text| config_map(text, env!("CARGO_PKG_VERSION"), "anteroom:a");
    let names_the_mistake = |message: &Value| {
        let message = message.as_str().unwrap();
        message.starts_with("config.yaml, line 3: ") && message.contains(RULE)
    };

    assert_eq!(apply(&ours(GOOD), Some(&ours(MISSPELT))), json!({"uid": "1", "allowed": true}));
    let response = apply(&ours(""), Some(&ours(GOOD)));
    assert!(response["status"]["message"].as_str().unwrap().contains("the file is empty"), "{response}");
    let unlabelled = json!({"data": {"config.yaml": MISSPELT}});
    for response in [apply(&ours(MISSPELT), None), apply(&ours(MISSPELT), Some(&ours(GOOD))), apply(&unlabelled, None)]
    {
        assert!(response["allowed"] == false && names_the_mistake(&response["status"]["message"]), "{response}");
    }
    let response = apply(&json!({"data": {"config.yml": GOOD}}), None);
    assert!(response["status"]["message"].as_str().unwrap().contains("no key config.yaml"), "{response}");

    for (object, old) in [
        (config_map(MISSPELT, "99.0.0", "anteroom:a"), ours(GOOD)),
        (config_map(MISSPELT, env!("CARGO_PKG_VERSION"), "anteroom:b"), ours(GOOD)),
        (ours(MISSPELT), ours(MISSPELT)),
    ] {
        let response = apply(&object, Some(&old));
        assert!(response["allowed"] == true && names_the_mistake(&response["warnings"][0]), "{response}");
    }
}

#[test]
fn a_tolerated_bad_file_keeps_the_server_unready_until_it_is_mended() {
    for text in [Some(MISSPELT), Some(""), None] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config.yaml");
        text.inspect(|text| fs::write(&path, text).unwrap());
        let flags = ["--config", path.to_str().unwrap(), "--tolerate-bad-config"];
        let server = Server::spawn(&flags, |authority| authority.issue(&NAMES, a_day()).ok());

        let listing = server.wait_for_readyz("[+]self-probe ok");
        assert!(listing.status == 503 && listing.body.contains("[-]configuration failed"), "{}", listing.body);
        let ConfigStatus { in_force, refused } = status(&server);
        assert_eq!((in_force, refused.unwrap().fingerprint), (None, text.map(Fingerprint::of)));
        assert_eq!(server.metric(CURRENT), Some(0.0));

        fs::write(&path, GOOD).unwrap();
        server.wait_until_ready();
        assert_denied(&server.validate(&invalid()));
        assert_eq!(status(&server), ConfigStatus { in_force: Some(Fingerprint::of(GOOD)), refused: None });
        assert_eq!(server.metric(CURRENT), Some(1.0));
    }
}

#[test]
fn the_gauge_is_0_for_as_long_as_the_file_is_refused() {
    let file = NamedTempFile::new().unwrap();
    let server = Server::start(&["--config", file.path().to_str().unwrap()]);
    assert_eq!(server.metric(CURRENT), Some(1.0));

    fs::write(&file, MISSPELT).unwrap();
    let refused = poll("the file is refused", || status(&server).refused);
    assert!(refused.reason.contains("line 3: "), "{refused:?}");
    let empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!((json!(status(&server))["inForce"].as_str(), server.metric(CURRENT)), (Some(empty), Some(0.0)));

    fs::write(&file, "").unwrap();
    poll("the gauge is back", || server.metric(CURRENT).filter(|&current| current == 1.0));
}

#[test]
fn a_file_that_is_emptied_under_a_running_server_is_refused() {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, "mode: warn").unwrap();
    let server = Server::start(&["--config", file.path().to_str().unwrap()]);
    fs::write(&file, "# mode: warn\n").unwrap();
    let refused = poll("the file is refused", || status(&server).refused);
    assert!(refused.reason.contains("the file is empty"), "{refused:?}");
    assert_eq!(server.validate(&invalid())["allowed"], true);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_of_the_file_that_blocks_holds_up_nothing_else() {
    let (file, folder) = (NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
    let mut server = Server::start(&["--config", file.path().to_str().unwrap(), "--shutdown-delay=0"]);
    let pipe = folder.path().join("pipe");
    rustix::fs::mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    fs::rename(pipe, &file).unwrap();
    // This succeeds once the server has the pipe open, and its read then blocks for as long as this end is.
    let open = || rustix::fs::open(file.path(), OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()).ok();
    let _writer = poll("the server reads the pipe", open);

    for path in ["/healthz", "/readyz", ConfigStatus::PATH] {
        assert_eq!(https::get(server.health, path).unwrap().status, 200);
    }
    assert_denied(&server.validate(&invalid()));
    server.terminate();
    assert!(server.wait_for_exit().success());
}
