//! The rules' documentation, for the terminal and for `docs/rules/`. All of it comes from the registry.

use std::collections::BTreeMap;

use anstyle::Style;
use serde_json::json;

use crate::engine::examples;
use crate::rules::example::dedent;
use crate::rules::{Rule, registry};

const BOLD: Style = Style::new().bold();
const WIDTH: usize = 100;

/// A part of a rule's page.
enum Block {
    Prose(String),
    Yaml(String),
    Output(String),
}

/// One line a rule.
pub fn table(rules: &[&Rule]) -> String {
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
    let row = |rule: &&Rule| format!("{BOLD}{:width$}{BOLD:#}  {}  {}\n", rule.id, rule.severity, rule.summary());
    rules.iter().map(row).collect()
}

pub fn json(rules: &[&Rule]) -> String {
    let entry = |rule: &&Rule| json!({"id": rule.id, "severity": rule.severity, "summary": rule.summary()});
    format!("{:#}\n", json!({"rules": rules.iter().map(entry).collect::<Vec<_>>()}))
}

/// A rule's page, for a terminal.
pub fn explanation(rule: &Rule) -> String {
    let indent = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let blocks = blocks(rule).into_iter().map(|block| match block {
        Block::Prose(text) => wrap(&text),
        Block::Yaml(text) => indent(&text),
        Block::Output(text) => indent(&wrap(&text)),
    });
    let title = format!("{BOLD}{}{BOLD:#} ({})\n", rule.id, rule.severity);
    std::iter::once(title).chain(blocks).collect::<Vec<_>>().join("\n")
}

/// The files of `docs/rules/`, by name: an index, and a page for each family.
pub fn pages() -> BTreeMap<String, String> {
    const GENERATED: &str =
        "<!-- Generated from the rule registry by `ANTEROOM_BLESS=1 cargo test --test cli reference`. -->";
    let mut index = format!(
        "{GENERATED}\n\n# Rules\n\nThere are {} rules. A rule that denies only warns where it cannot be certain, and the \
         [configuration](../configuration.md) can change any severity. `anteroom explain RULE` prints a rule's entry.\n\n\
         Examples show only the fields that matter, and `null` stands for a field that is left out.\n\n\
         | Family | Rules |\n|---|---|\n",
        registry::all().len()
    );
    let mut pages = BTreeMap::new();
    for rules in registry::all().chunk_by(|one, other| one.family() == other.family()) {
        let family = rules[0].family();
        index += &format!("| [`{family}/`]({family}.md) | {} |\n", rules.len());
        let mut page =
            format!("{GENERATED}\n\n# `{family}/` rules\n\n| Rule | Default | What is wrong |\n|---|---|---|\n");
        for rule in rules {
            let (anchor, summary) = (rule.id.replace('/', ""), rule.summary().replace('|', "\\|"));
            page += &format!("| [`{}`](#{anchor}) | {} | {summary} |\n", rule.id, rule.severity);
        }
        page.extend(rules.iter().map(|rule| markdown(rule)));
        pages.insert(format!("{family}.md"), page);
    }
    pages.insert("README.md".to_owned(), index);
    pages
}

fn markdown(rule: &Rule) -> String {
    let blocks = blocks(rule).into_iter().map(|block| match block {
        Block::Prose(text) => format!("\n{text}\n"),
        Block::Yaml(text) => format!("\n```yaml\n{text}\n```\n"),
        Block::Output(text) => format!("\n```text\n{text}\n```\n"),
    });
    format!("\n## {}\n{}", rule.id, blocks.collect::<String>())
}

fn blocks(rule: &Rule) -> Vec<Block> {
    let mut blocks: Vec<_> = rule.paragraphs().map(Block::Prose).collect();
    blocks.extend(rule.since.map(|since| {
        let before = if since.warn_before { "a warning" } else { "off" };
        Block::Prose(format!("Before {} this rule is {before}.", since.behaviour.first()))
    }));
    let Some(example) = rule.example else { return blocks };
    let mut show = |lead: String, yaml: &str| blocks.extend([Block::Prose(lead), Block::Yaml(dedent(yaml))]);
    let kind = example.place.kind;
    if let Some(facts) = example.facts {
        show("In a cluster with:".to_owned(), facts);
    }
    if let Some(given) = example.given {
        show(format!("Given a {kind} with:"), given);
    }
    let place = match example.place.path {
        "" => format!("in a {kind}"),
        path => format!("at `{path}` in a {kind}"),
    };
    let gates = example.gates.map(|gates| format!(", with `--feature-gates {gates}`")).unwrap_or_default();
    match example.old {
        Some(old) => {
            show(format!("Stored {place}{gates}:"), old);
            show("Wrong as an update:".to_owned(), example.bad);
        }
        None => show(format!("Wrong, {place}{gates}:"), example.bad),
    }
    let finding = examples::judge(rule, &example, example.bad).into_iter().find(|finding| finding.rule == rule);
    blocks.extend(finding.map(|finding| Block::Output(finding.detail())));
    blocks.extend([Block::Prose("Right:".to_owned()), Block::Yaml(dedent(example.good))]);
    blocks
}

fn wrap(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n") + "\n"
}
