//! Edits that keep an object's types, which random bytes rarely do, so that every input reaches the rules.
//!
//! A patch must apply, a second patch must be empty, no review may fault, and an update that changes nothing passes.
#![no_main]

use anteroom::admission::{self, Phase, Route, probe};
use anteroom::engine::{Stage, Submission};
use anteroom::model::view::schema::Schema;
use anteroom_fuzz::scenario::{SCENARIOS, Scenario, sow};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

const MAX_EDITS: usize = 12;

libfuzzer_sys::fuzz_target!(init: sow("rules", |index, _| (index as u16).to_le_bytes().into()), |input: &[u8]| {
    let _ = run(&mut Unstructured::new(input));
});

fn run(input: &mut Unstructured<'_>) -> Result<()> {
    let scenario = &SCENARIOS[usize::from(input.arbitrary::<u16>()?) % SCENARIOS.len()];
    let Scenario { kind, engine, .. } = scenario;
    let mut object = scenario.object.clone();
    let old = if input.arbitrary()? { Some(&scenario.object) } else { scenario.old.as_ref() };
    for _ in 0..MAX_EDITS {
        if input.is_empty() {
            break;
        }
        let part = if input.ratio(1, 8)? { "metadata" } else { "spec" };
        edit(&mut object[part], kind.schema().child(part), input)?;
    }

    let submission = Submission { old, ..Submission::create(*kind, Default::default()) };
    let first = engine.run(&[Stage::Mutation], &submission, &mut object);
    assert!(!first.faulted, "{first:?} for {object}");
    let second = submission.with_request(&object, |request| engine.mutate(request));
    assert!(second.patch.is_empty(), "{:?} for {object}", second.patch);

    let validate = |old| {
        let body = probe::review("uid", &object, old).to_string();
        admission::answer(engine, Route { phase: Phase::Validate, kind: *kind }, body.as_bytes())
            .expect("a review")
            .summary
    };
    let summary = validate(old);
    assert!(!summary.faulted, "{summary:?} for {object}");
    let unchanged = validate(Some(&object));
    assert!(unchanged.outcome != admission::Outcome::Denied, "{unchanged:?} for {object}");
    Ok(())
}

/// Walks down from `value`, mostly along what is there, and changes one thing.
fn edit(value: &mut Value, schema: &Schema, input: &mut Unstructured<'_>) -> Result<()> {
    match schema {
        Schema::Object(properties) => {
            let present: Vec<_> = properties.iter().filter(|property| value.get(property.key).is_some()).collect();
            let property = if present.is_empty() || input.ratio(1, 4)? {
                input.choose(properties)?
            } else {
                *input.choose(&present)?
            };
            match input.arbitrary::<u8>()? {
                250.. => value[property.key] = Value::Null,
                _ => edit(&mut value[property.key], property.schema, input)?,
            }
        }
        Schema::List(item) => {
            let mut items = value.take().as_array_mut().map(std::mem::take).unwrap_or_default();
            let index = usize::from(input.arbitrary::<u8>()?) % (items.len() + 1);
            if index == items.len() {
                items.push(items.last().cloned().unwrap_or_default());
            }
            edit(&mut items[index], item, input)?;
            *value = items.into();
        }
        Schema::Map(item) => {
            let present: Vec<_> = value.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect();
            let key =
                if present.is_empty() || input.ratio(1, 3)? { text(input)? } else { input.choose(&present)?.clone() };
            edit(&mut value[key], item, input)?;
        }
        Schema::Text => {
            let kept = value.as_str().unwrap_or_default();
            let (before, after) = kept.split_at(kept.floor_char_boundary(input.arbitrary::<u8>()?.into()));
            *value = if input.arbitrary()? { text(input)? } else { format!("{before}{}{after}", text(input)?) }.into();
        }
        Schema::Flag => *value = input.arbitrary::<bool>()?.into(),
        Schema::Int => *value = edge(input, i32::MIN.into(), i32::MAX.into())?.into(),
        Schema::Long => *value = edge(input, i64::MIN, i64::MAX)?.into(),
        Schema::Decimal => *value = json!(f64::from(input.arbitrary::<i32>()?) / 8.0),
        Schema::Amount => {
            let suffix = input.choose(&["", "m", "n", "Mi", "Gi", "Ei", "E", "e30", "e-30", "e2147483647"])?;
            *value = if input.ratio(1, 8)? {
                json!(0.5)
            } else {
                format!("{}{suffix}", edge(input, i64::MIN, i64::MAX)?).into()
            };
        }
        Schema::IntOrText => {
            *value = if input.arbitrary()? { text(input)?.into() } else { input.arbitrary::<i32>()?.into() }
        }
        Schema::Opaque => {}
    }
    Ok(())
}

fn text(input: &mut Unstructured<'_>) -> Result<String> {
    let length = usize::from(input.arbitrary::<u8>()? % 80).min(input.len());
    Ok(String::from_utf8_lossy(input.bytes(length)?).into_owned())
}

fn edge(input: &mut Unstructured<'_>, lowest: i64, highest: i64) -> Result<i64> {
    if input.ratio(1, 4)? {
        input.int_in_range(lowest..=highest)
    } else {
        input.choose(&[0, 1, 2, -1, 65536, lowest, highest]).copied()
    }
}
