//! The flags, the files and the reports.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use anteroom::rules::Safety;
use serde_json::json;

use crate::support::check::{Run, check, command, edited, findings, report, run};

/// It has one safe fix, on line 4, and one unsafe.
fn faulty(version: &str, key: &str) -> String {
    let body = edited("raycluster", "maxReplicas", key);
    let spec = &body[body.find("\nspec:").unwrap()..];
    format!("apiVersion: ray.io/v1\nkind: RayCluster\nmetadata:\n  labels: {{version: {version}}}\n  name: a{spec}")
}

fn states() -> [String; 3] {
    [faulty("1.10", "maxReplica"), faulty("\"1.10\"", "maxReplica"), faulty("\"1.10\"", "maxReplicas")]
}

fn folder_with(text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), text).unwrap();
    folder
}

fn check_in(folder: &Path, args: &[&str]) -> (Run, String) {
    let run = run(command().current_dir(folder).arg("check").args(args), "");
    (run, fs::read_to_string(folder.join("a.yaml")).unwrap())
}

#[test]
fn only_fix_writes_and_only_unsafe_fixes_guesses() {
    let [broken, half, whole] = states();
    let folder = folder_with(&broken);
    let (run, text) = check_in(folder.path(), &["--unsafe-fixes"]);
    assert!(
        text == broken && run.stdout.ends_with("--fix would mend 1 finding, and 1 more with --unsafe-fixes.\n"),
        "{run:?}"
    );

    let (run, text) = check_in(folder.path(), &["--fix"]);
    assert_eq!((run.code, &*run.stderr, text), (1, "Fixed 1 finding in 1 file.\n", half));
    assert!(run.stdout.contains("schema/unknown-field") && !run.stdout.contains("schema/wrong-type"), "{run:?}");

    let (run, text) = check_in(folder.path(), &["--fix", "--unsafe-fixes"]);
    assert_eq!((run.code, text), (0, whole));
    let inode = || fs::metadata(folder.path().join("a.yaml")).unwrap().ino();
    let before = inode();
    assert_eq!((&*check_in(folder.path(), &["--fix"]).0.stderr, inode()), ("", before), "a clean file is not written");
}

#[test]
fn the_diff_is_one_that_git_applies() {
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |text| text.replace('\n', "\r\n"), |text| text.trim_end().into()];
    for form in forms {
        let [broken, _, whole] = states().map(|text| form(&text));
        let folder = folder_with(&broken);
        let (diff, text) = check_in(folder.path(), &["--diff", "--unsafe-fixes"]);
        assert_eq!((diff.code, &*diff.stderr, text), (1, "Would fix 2 findings in 1 file.\n", broken));
        let applied = run(Command::new("git").current_dir(folder.path()).args(["apply", "-p0", "-"]), &diff.stdout);
        assert_eq!(applied.code, 0, "{applied:?}");
        let (diff, text) = check_in(folder.path(), &["--diff"]);
        assert_eq!((diff.code, &*diff.stdout, text), (0, "", whole));
    }
}

#[test]
fn a_diff_holds_nothing_that_a_terminal_or_a_runner_acts_on() {
    let input = format!(
        "a: |\n ::error::x ##[group] \u{202e}\n---\nmetadata: {{name: 1}}\n{}",
        states()[2].replace("metadata:\n  l", "x:\n  l")
    );
    let diff = check(&["--diff", "-"], input).stdout;
    assert!(diff.contains("\n  \\::error::x #\\#[group] \\u{202e}\n"), "{diff}");
}

#[test]
fn standard_input_is_fixed_onto_standard_output() {
    let [broken, half, whole] = states();
    let run = check(&["--fix", "-"], format!("\u{feff}{broken}"));
    assert!(run.code == 1 && run.stderr.contains("schema/unknown-field"), "{run:?}");
    assert_eq!(run.stdout, format!("\u{feff}{half}"));
    assert_eq!(check(&["--fix", "-"], &whole).stdout, whole);
}

#[test]
fn a_file_keeps_its_mode_and_its_links_and_a_read_only_one_is_left_alone() {
    let [broken, half, _] = states();
    let folder = folder_with(&broken);
    let (file, link) = (folder.path().join("a.yaml"), folder.path().join("link.yaml"));
    symlink("a.yaml", &link).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    let (run, text) = check_in(folder.path(), &["--fix", "link.yaml"]);
    assert!(
        run.code == 2 && run.stdout.contains("cannot write the fixes: it is read-only") && text == broken,
        "{run:?}"
    );

    fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();
    assert_eq!(check_in(folder.path(), &["--fix", "link.yaml"]).1, half);
    assert!(link.is_symlink());
    assert_eq!((fs::metadata(&file).unwrap().mode() & 0o777, fs::read_dir(folder.path()).unwrap().count()), (0o750, 2));
}

/// In the kernel's format: a version, and then a tag, rights and an id for each entry.
#[cfg(target_os = "linux")]
fn access_list_that_lets_in_one_more_user() -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] = [(1, 6, !0), (2, 6, 12345), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let mut list = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        list.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    list
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_keeps_its_access_list_and_inherits_none() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    let [broken, half, _] = states();
    let list = access_list_that_lets_in_one_more_user();
    for (path, attribute, expected) in
        [("a.yaml", "system.posix_acl_access", Some(&list)), (".", "system.posix_acl_default", None)]
    {
        let folder = folder_with(&broken);
        setxattr(folder.path().join(path), attribute, &list, XattrFlags::empty()).unwrap();
        assert_eq!(check_in(folder.path(), &["--fix"]).1, half);
        let mut kept = [0; 100];
        let length = getxattr(folder.path().join("a.yaml"), "system.posix_acl_access", &mut kept).ok();
        assert_eq!(length.map(|length| kept[..length].to_vec()).as_ref(), expected);
    }
}

#[test]
fn a_fix_that_could_change_what_an_overlay_deploys_is_unsafe() {
    let worker_image = "- name: ray-worker\n              image: rayproject/ray:2.56.0";
    let submitter =
        "\nspec:\n  submitterPodTemplate: {spec: {containers: [{name: a, image: 'rayproject/ray:2.56.0'}]}}\n";
    for (rule, text) in [
        ("schema/deprecated-version", edited("raycluster", "ray.io/v1", "ray.io/v1alpha1")),
        ("ray/worker-image-defaulted", edited("raycluster", worker_image, "- name: ray-worker")),
        ("rayjob/submitter-restart-defaulted", edited("rayjob", "\nspec:\n", submitter)),
        ("ray/start-param-syntax", edited("raycluster", "num-cpus:", "--num-cpus:")),
    ] {
        let report = report(&[], &text);
        let finding = findings(&report).find(|finding| finding["rule"] == rule).unwrap_or_else(|| panic!("{report}"));
        assert_eq!(finding["fix"]["safety"], "unsafe", "{rule}");
        assert_eq!(check(&["--fix", "-"], &text).stdout, text);
    }
}

#[test]
fn a_file_that_was_edited_meanwhile_is_left_alone() {
    let folder = folder_with("edited");
    let file = folder.path().join("a.yaml");
    let error = anteroom::manifest::fix::replace(&file, b"as read", b"fixed").unwrap_err();
    assert_eq!(error.to_string(), "it has changed since it was read");
    assert_eq!((&*fs::read_to_string(file).unwrap(), fs::read_dir(folder.path()).unwrap().count()), ("edited", 1));
}

#[test]
fn json_and_sarif_carry_the_edits() {
    let [broken, ..] = states();
    let report = report(&[], &broken);
    let fixes: Vec<_> = findings(&report).map(|finding| &finding["fix"]).collect();
    let quote = |column| json!({"line": 4, "column": column, "endLine": 4, "endColumn": column, "text": "\""});
    assert_eq!(*fixes[0], json!({"safety": "safe", "edits": [quote(21), quote(25)]}));
    assert_eq!((&fixes[1]["safety"], &fixes[1]["edits"][0]["text"]), (&json!("unsafe"), &json!("maxReplicas")));

    let log = check_in(folder_with(&broken).path(), &["--output=sarif"]).0.json();
    let fix = &log["runs"][0]["results"][0]["fixes"][0];
    let region = json!({"startLine": 4, "startColumn": 21, "endLine": 4, "endColumn": 21});
    assert_eq!(fix["artifactChanges"][0]["artifactLocation"]["uri"], "a.yaml");
    assert_eq!(
        fix["artifactChanges"][0]["replacements"][0],
        json!({"deletedRegion": region, "insertedContent": {"text": "\""}})
    );
    assert_eq!(fix["properties"]["safety"], "safe");
}

#[test]
fn a_fix_in_a_report_repeats_no_secret() {
    let pod = |pod: &str| {
        let head = "apiVersion: ray.io/v1\nkind: RayCluster\nmetadata: {name: a}\n";
        format!("{head}spec: {{headGroupSpec: {{template: {{spec: {{{pod}}}}}}}}}")
    };
    let env = "env: [{name: TOKEN, value: 73519428604}]";
    for text in
        [format!("{env}, containers: [{{name: a, image: b}}]"), format!("containers: [{{name: a, image: b, {env}}}]")]
    {
        for format in ["--output=json", "--output=sarif"] {
            let run = check(&[format, "-"], pod(&text));
            assert!(run.code == 1 && !run.stdout.contains("73519428604"), "{run:?}");
        }
        let fixed = check(&["--fix", "--unsafe-fixes", "-"], pod(&text)).stdout;
        assert_eq!(fixed, pod("containers: [{name: a, image: b, env: [{name: TOKEN, value: \"73519428604\"}]}]"));
    }
}

#[test]
fn what_is_rendered_has_no_fixes() {
    let [broken, ..] = states();
    let mut source = anteroom::manifest::Source::new("chart/templates/a.yaml", broken);
    let engine = anteroom::engine::Engine::default();
    let has_fixes =
        |source: &_| anteroom::manifest::fix::fix(source, &crate::cli::fix::judge(&engine), Safety::Unsafe).is_some();
    assert!(has_fixes(&source));
    source.rendered_from = Some("chart".to_owned());
    assert!(!has_fixes(&source));
}

#[test]
fn a_workload_inside_a_list_or_a_wrapper_is_fixed_where_it_stands() {
    let [broken, _, whole] = states();
    let wrapper = "apiVersion: workload.codeflare.dev/v1beta2\nkind: AppWrapper\nmetadata: {name: a}\n\
                   spec:\n  components:\n  - template:\n";
    for head in [wrapper, "apiVersion: v1\nkind: List\nitems:\n-\n"] {
        let inside = |text: &str| text.lines().fold(head.to_owned(), |all, line| format!("{all}      {line}\n"));
        assert_eq!(check(&["--fix", "--unsafe-fixes", "-"], inside(&broken)).stdout, inside(&whole));
    }
}

#[test]
fn a_report_never_takes_the_place_of_standard_input() {
    let run = check(&["--fix", "-"], "k\0i\0n\0d\0");
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("UTF-16"), "{run:?}");
}

#[test]
fn an_empty_input_is_no_clean_diff() {
    let run = check(&["--diff", "-"], "");
    assert!(run.code == 2 && run.stderr.contains("the input is empty"), "{run:?}");
    assert_eq!(check(&["--diff", "--allow-empty", "-"], "").code, 0);
    assert_eq!(check(&["--diff", "-"], "kind: Service").code, 0);
}

#[test]
fn no_fix_is_offered_that_a_tag_would_undo() {
    for (from, to) in [("replicas: 2", "replicas: !!str &n 2"), ("num-cpus: \"0\"", "num-cpus: !!int 0")] {
        let report = report(&[], edited("raycluster", from, to));
        let found: Vec<_> = findings(&report).map(|finding| [&finding["rule"], &finding["fix"]]).collect();
        assert_eq!(found, [[&json!("schema/wrong-type"), &json!(null)]], "{to}");
    }
}
