//! Every rule's bad example, in many layouts.

use std::collections::BTreeSet;

use anteroom::engine::Engine;
use anteroom::manifest::{Item, Located, Source, items};
use anteroom::rules::{Edit, Rule, Safety, registry};
use serde_json::Value;

use crate::cli::fix::layouts::{ENCODINGS, Layout};
use crate::cli::fix::{findings, fixed};

const LAYOUTS: u64 = 16;

struct Case {
    rule: &'static Rule,
    engine: Engine,
    object: Value,
    /// Those of its own rule.
    found: Vec<Located>,
}

fn cases() -> impl Iterator<Item = Case> {
    registry::all().iter().filter_map(|&rule| {
        let example = rule.example.filter(|example| example.old.is_none())?;
        let engine = Engine { target: example.target(), facts: example.known_facts().into(), ..Engine::default() };
        let object = example.object(example.bad);
        let mut found = findings(&engine, &object.to_string());
        found.retain(|found| found.finding.rule == rule);
        Some(Case { rule, engine, object, found })
    })
}

fn fixable() -> impl Iterator<Item = Case> {
    cases().filter(|case| case.found.iter().any(|found| found.finding.fix.is_some()))
}

fn ids(found: &[Located]) -> BTreeSet<String> {
    found.iter().map(|found| format!("{} {}", found.finding.rule.id, found.finding.field)).collect()
}

/// The workload in `text`, and how many items are no workload.
fn read(text: &str) -> (Value, usize) {
    let source = Source::new("", text.to_owned());
    let workload =
        items(&source).find_map(|item| if let Item::Workload(it) = item { Some(it.to_value()) } else { None });
    (workload.unwrap_or_else(|| panic!("no workload in\n{text}")), items(&source).count() - 1)
}

fn comments(text: &str) -> BTreeSet<&str> {
    text.lines().filter_map(|line| Some(&line[line.find("# ")?..])).collect()
}

/// Says which property does not hold.
fn verify(case: &Case, layout: &Layout, seed: u64) -> Result<bool, String> {
    let (engine, text) = (&case.engine, &layout.text);
    let before = findings(engine, text);
    let (fixes, others): (Vec<_>, Vec<_>) = before.iter().cloned().partition(|found| found.rewrite.is_some());
    // A fix is withheld where it would lose a comment or an anchor, which only one that takes text away can.
    let may_be_withheld = |edit: &Edit| matches!(edit, Edit::Remove | Edit::Move { .. } | Edit::Set(Value::Array(_)));
    let withheld: Vec<_> = others.iter().filter_map(|found| found.finding.fix.as_ref()).collect();
    if !withheld.iter().all(|fix| may_be_withheld(&fix.edit)) {
        return Err("a fix has no rewrite".into());
    } else if !withheld.is_empty() {
        return Ok(false);
    }

    let new = String::from_utf8(fixed(engine, text.as_bytes(), Safety::Unsafe)).unwrap();
    let require = |holds: bool, property: &str| holds.then_some(()).ok_or_else(|| format!("{property}:\n{new}"));
    let after = ids(&findings(engine, &new));
    require(after.is_subset(&ids(&others)), &format!("{after:?} are left or new"))?;
    require(fixed(engine, new.as_bytes(), Safety::Unsafe) == new.as_bytes(), "a second run changes it")?;
    require(comments(&new) == comments(text), "the comments differ")?;

    // Outside the fields of the fixes, with the separators around them, every byte is still there and in order.
    let pointers: Vec<_> = fixes.iter().map(|found| found.finding.field.pointer().to_string()).collect();
    let is_separator = |it: char| it.is_whitespace() || it == ',';
    let edited: Vec<_> = pointers
        .iter()
        .filter_map(|pointer| layout.spans.get(pointer))
        .map(|span| {
            text[..span.start].trim_end_matches(is_separator).len()
                ..text.len() - text[span.end..].trim_start_matches(is_separator).len()
        })
        .collect();
    let mut rest = new.bytes();
    let mut kept = text.bytes().enumerate().filter(|(at, _)| !edited.iter().any(|span| span.contains(at)));
    require(kept.all(|(_, byte)| rest.any(|it| it == byte)), "other bytes are lost")?;

    // And no other value has changed, but that a key which is renamed or moved arrives somewhere.
    let ((old_value, old_others), (new_value, new_others)) = (read(text), read(&new));
    let arrivals = fixes.iter().flat_map(|found| &found.finding.fix);
    let arrivals = arrivals.filter(|fix| matches!(fix.edit, Edit::Rename(_) | Edit::Move { .. })).count();
    let is_meant = |path: &str| {
        pointers.iter().any(|pointer| pointer.starts_with(path) || path.starts_with(&format!("{pointer}/")))
    };
    let strays = json_patch::diff(&old_value, &new_value).0.into_iter().filter(|edit| !is_meant(edit.path().as_str()));
    require(strays.count() <= arrivals && old_others == new_others, "other values have changed")?;

    let (encoding, encode) = ENCODINGS[seed as usize % ENCODINGS.len()];
    require(
        fixed(engine, &encode(text), Safety::Unsafe) == encode(&new),
        &format!("the result differs in {encoding}"),
    )?;
    Ok(true)
}

#[test]
fn a_fix_removes_its_finding_adds_none_is_idempotent_and_leaves_the_rest_alone() {
    let mut failures = Vec::new();
    for (index, case) in fixable().enumerate() {
        let outcomes = (0..LAYOUTS).map(|seed| index as u64 * LAYOUTS + seed).map(|seed| {
            let layout = Layout::of(&case.object, seed);
            assert_eq!(read(&layout.text).0, case.object, "{}", layout.text);
            let outcome = verify(&case, &layout, seed).map(u64::from);
            outcome.inspect_err(|failure| println!("{}, seed {seed}: {failure}\nwas:\n{}\n", case.rule.id, layout.text))
        });
        if !outcomes.sum::<Result<u64, _>>().is_ok_and(|applied| applied >= LAYOUTS / 4) {
            failures.push(case.rule.id);
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn a_hint_that_spells_out_the_answer_has_a_fix() {
    let spells_out = |hint: &str| {
        let is_value = hint.strip_prefix("write \"").is_some_and(|rest| rest.find('"') == Some(rest.len() - 1));
        is_value
            || ["did you mean", "put it in quotes", "remove the quotes"].iter().any(|start| hint.starts_with(start))
    };
    let found = cases().flat_map(|case| case.found).map(|found| found.finding);
    let without: Vec<_> =
        found.filter(|it| spells_out(&it.hint) && it.fix.is_none()).map(|it| it.to_string()).collect();
    assert_eq!(without, [""; 0]);
}

/// Prints the figures of docs/measurements.md.
#[test]
fn rules_have_fixes_of_both_kinds() {
    let safety = |case: &Case| case.found.iter().filter_map(|found| Some(found.finding.fix.as_ref()?.safety)).min();
    let (safe, guessed): (Vec<_>, Vec<_>) = fixable().partition(|case| safety(case) == Some(Safety::Safe));
    for (name, cases) in [("safe", &safe), ("unsafe", &guessed)] {
        let ids: Vec<_> = cases.iter().map(|case| case.rule.id).collect();
        println!("{} of {} rules, {name}: {}", ids.len(), registry::all().len(), ids.join(" "));
    }
    assert!(safe.iter().any(|case| case.rule.id == "schema/wrong-type"));
    assert!(guessed.iter().any(|case| case.rule.id == "schema/unknown-field"));
}
