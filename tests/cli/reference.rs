//! `docs/rules/`, `anteroom rules` and `anteroom explain`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anteroom::report::reference;
use anteroom::rules::registry;

/// The exit code, the output and the error output.
fn anteroom(args: &[&str]) -> (Option<i32>, String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_anteroom")).args(args).output().expect("the binary runs");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code(), text(&output.stdout), text(&output.stderr))
}

#[test]
fn the_rule_reference_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/rules");
    let pages = reference::pages();
    if std::env::var_os("ANTEROOM_BLESS").is_some() {
        _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        pages.iter().for_each(|(name, page)| fs::write(folder.join(name), page).unwrap());
    }
    let files = fs::read_dir(&folder).unwrap().map(Result::unwrap);
    let stored: BTreeMap<_, _> =
        files.map(|file| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap())).collect();
    assert!(stored == pages, "docs/rules/ is stale; run `ANTEROOM_BLESS=1 cargo test --test cli reference`");
}

#[test]
fn rules_lists_every_rule_or_one_family() {
    let (code, all, _) = anteroom(&["rules"]);
    assert_eq!(code, Some(0));
    assert!(all.lines().map(|line| line.split(' ').next().unwrap()).eq(registry::ids()));

    let listed: serde_json::Value = serde_json::from_str(&anteroom(&["rules", "job", "--output", "json"]).1).unwrap();
    let ids = listed["rules"].as_array().unwrap().iter().map(|rule| rule["id"].as_str().unwrap());
    assert!(ids.eq(registry::ids().filter(|id| id.starts_with("job/"))));
}

#[test]
fn explain_shows_the_example_and_its_finding() {
    let (code, page, _) = anteroom(&["explain", "jobset/subdomain"]);
    assert_eq!(code, Some(0));
    for part in ["jobset/subdomain (deny)", "subdomain: train.ml", "contains '.'", "subdomain: train-ml"] {
        assert!(page.contains(part), "{part} is not in:\n{page}");
    }
}

#[test]
fn a_misspelt_rule_or_family_gets_a_suggestion() {
    for (args, suggestion) in [
        (["explain", "jobset/subdomian"], "jobset/subdomain"),
        (["explain", "min-above-max"], "ray/min-above-max"),
        (["rules", "jobsets"], "jobset/*"),
    ] {
        let (code, _, error) = anteroom(&args);
        assert_eq!(code, Some(2));
        assert!(error.contains(&format!("did you mean \"{suggestion}\"?")), "{error}");
    }
}
