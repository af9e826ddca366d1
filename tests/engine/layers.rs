//! Each folder of `src/` uses only the layers below it, so there is no import circle.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// Each folder, and those that it may use. It may also use whatever they may use, and they must stand above it here.
const LAYERS: &[(&str, &[&str])] = &[
    ("model", &[]),
    ("yaml", &["model"]),
    ("shell", &["model"]),
    ("facts", &["model"]),
    ("workload", &["yaml", "shell", "facts"]),
    ("rules", &["workload"]),
    ("defaults", &["workload"]),
    ("policy", &["rules"]),
    ("engine", &["defaults", "policy"]),
    ("why", &["engine"]),
    ("admission", &["engine"]),
    ("tls", &[]),
    ("server", &["admission", "tls"]),
    ("cluster", &["why", "tls"]),
    ("manifest", &["why"]),
    ("report", &["manifest"]),
    ("cli", &["server", "cluster", "report"]),
];

/// `folder` and everything that it may use.
fn reachable(folder: &'static str) -> BTreeSet<&'static str> {
    let position = LAYERS.iter().position(|(name, _)| *name == folder).expect("a listed layer");
    let mut layers = BTreeSet::from([folder]);
    for used in LAYERS[position].1 {
        assert!(LAYERS[..position].iter().any(|(name, _)| name == used), "{used} must be listed before {folder}");
        layers.extend(reachable(used));
    }
    layers
}

/// The top-level modules that `source` names after `crate::`, outside of its unit tests and comments.
fn modules_used(source: &str) -> BTreeSet<String> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
    let code: String = product.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let first_word = |path: &str| path.trim().chars().take_while(char::is_ascii_lowercase).collect::<String>();
    let mut modules = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        match path.strip_prefix('{').and_then(|list| list.split_once('}')) {
            Some((list, _)) => modules.extend(list.split(',').map(first_word)),
            None => modules.extend([first_word(path)]),
        }
    }
    modules.remove("");
    modules
}

#[test]
fn each_folder_uses_only_the_layers_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut violations = Vec::new();
    for entry in ignore::Walk::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap();
        if relative.iter().count() < 2 || path.extension() != Some("rs".as_ref()) || path.ends_with("tests.rs") {
            continue;
        }
        let layer = LAYERS.iter().find(|(name, _)| relative.starts_with(name));
        let allowed = reachable(layer.unwrap_or_else(|| panic!("{} is in no layer", relative.display())).0);
        for module in modules_used(&fs::read_to_string(&path).unwrap()) {
            if !allowed.contains(module.as_str()) {
                violations.push(format!("{} uses {module}", relative.display()));
            }
        }
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn every_form_of_import_is_seen() {
    let source = "use crate::{defaults, rules};\n// crate::cli\nfn f() { crate::tls::g() }";
    assert_eq!(modules_used(source), BTreeSet::from(["defaults", "rules", "tls"].map(str::to_owned)));
}
