//! Every link in the Markdown pages leads to a file, and to a heading that it has.

use std::fs;
use std::path::Path;

/// The lines of `page` that are outside its code blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

/// The target of each `[text](target)` outside of inline code.
fn links(page: &str) -> Vec<String> {
    let without_code: Vec<String> = prose(page).map(|line| line.split('`').step_by(2).collect()).collect();
    let after_texts = without_code.iter().flat_map(|line| line.split("](").skip(1));
    after_texts.filter_map(|rest| Some(rest.split_once(')')?.0.to_owned())).collect()
}

/// The anchor that GitHub gives to a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|character| character.is_alphanumeric() || "-_".contains(*character)).collect()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { from.to_owned() } else { from.parent().unwrap().join(file) };
    if fragment.is_empty() {
        return target.exists();
    }
    let page = fs::read_to_string(target).unwrap_or_default();
    prose(&page).any(|line| line.starts_with('#') && anchor(line) == fragment)
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut checked = 0;
    let mut broken = Vec::new();
    for entry in ignore::WalkBuilder::new(env!("CARGO_MANIFEST_DIR")).require_git(false).build() {
        let path = entry.unwrap().into_path();
        if path.extension() != Some("md".as_ref()) {
            continue;
        }
        for link in links(&fs::read_to_string(&path).unwrap()).iter().filter(|link| !link.contains("://")) {
            checked += 1;
            if !leads_somewhere(&path, link) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
    assert!(checked > 100, "only {checked} links were found");
}
