//! An object costs in proportion to its size, whichever of its lists and strings is grown.
//!
//! The places come from the kinds' schemas and from the rules' examples, so a new field or rule is covered unasked.
//! Each is grown a little, and those whose cost is highest or rises fastest are grown to the largest object that the API server takes.

mod grow;
mod places;

use anteroom::engine::{Engine, Request};
use anteroom::model::{Document, Kind};
use places::Shape;

const SMALL: usize = 12 << 10;
const MEDIUM: usize = 192 << 10;
const LARGEST: usize = 3 << 20;
/// For each byte of the object.
const MAX_ALLOCATED: f64 = 400.0;
const MAX_STEPS: f64 = 60.0;
/// Half of the chart's memory limit.
const MAX_HELD: u64 = 128 << 20;

#[derive(Clone, Copy, Debug)]
struct Cost {
    /// Bytes allocated, for each byte of the object.
    allocated: f64,
    /// Values stepped over, for each byte of the object.
    steps: f64,
    /// The most bytes held at once.
    held: u64,
}

/// What both webhooks take for an update, which judges the stored object too.
fn cost(engine: &Engine, kind: Kind, text: &str) -> Cost {
    let mut steps = 0;
    let memory = allocation_counter::measure(|| {
        let (object, old) = (Document::parse(text).unwrap(), Document::parse(text).unwrap());
        let request = Request::new(kind, &object, jiff::Timestamp::UNIX_EPOCH);
        engine.mutate(&request);
        let verdict = engine.validate(&Request { old: Some(&old), ..request });
        assert!(verdict.findings.iter().all(|finding| finding.rule.id != "anteroom/internal-error"));
        steps = object.steps() + old.steps();
    });
    let per_byte = |count: u64| count as f64 / text.len() as f64;
    Cost { allocated: per_byte(memory.bytes_total), steps: per_byte(steps), held: memory.bytes_max }
}

fn costs_in_proportion(kind: Kind) {
    let at = |shape: &Shape, size| cost(&shape.engine, kind, &shape.grown(size));
    let shapes = places::shapes(kind);
    assert!(shapes.len() > 300, "only {} shapes", shapes.len());
    let mut measured: Vec<_> = shapes.iter().map(|shape| (shape, at(shape, SMALL / 4), at(shape, SMALL))).collect();

    let measures: [fn(Cost, Cost) -> f64; 4] = [
        |_, small| small.allocated,
        |_, small| small.steps,
        |tiny, small| small.allocated / tiny.allocated,
        |tiny, small| small.steps / tiny.steps,
    ];
    let mut too_costly = Vec::new();
    for measure in measures {
        measured.sort_by(|one, other| measure(one.1, one.2).total_cmp(&measure(other.1, other.2)));
        while let Some((shape, _, small)) = measured.pop() {
            // What is quadratic would take minutes at the largest size, so it is caught on the way there.
            let medium = at(shape, MEDIUM);
            let has_risen = |of: fn(Cost) -> f64, limit: f64| of(medium) > (4.0 * of(small)).max(limit / 8.0);
            if has_risen(|cost| cost.allocated, MAX_ALLOCATED) || has_risen(|cost| cost.steps, MAX_STEPS) {
                too_costly.push(format!("{}: {small:.0?}, then {medium:.0?}", shape.name));
                continue;
            }
            let large = at(shape, LARGEST);
            println!("{kind} {}: {large:.0?}", shape.name);
            if large.allocated > MAX_ALLOCATED || large.steps > MAX_STEPS || large.held > MAX_HELD {
                too_costly.push(format!("{}: {large:.0?}", shape.name));
            }
            break;
        }
    }
    assert!(too_costly.is_empty(), "{}", too_costly.join("\n"));
}

#[test]
fn a_ray_cluster() {
    costs_in_proportion(Kind::RayCluster);
}

#[test]
fn a_ray_job() {
    costs_in_proportion(Kind::RayJob);
}

#[test]
fn a_ray_service() {
    costs_in_proportion(Kind::RayService);
}

#[test]
fn a_ray_cron_job() {
    costs_in_proportion(Kind::RayCronJob);
}

#[test]
fn a_train_job() {
    costs_in_proportion(Kind::TrainJob);
}

#[test]
fn a_job_set() {
    costs_in_proportion(Kind::JobSet);
}
