//! Any text through `check --fix --unsafe-fixes`: what could be read still can, and a second run changes nothing.
#![no_main]

use anteroom::engine::Engine;
use anteroom::manifest::fix::fix;
use anteroom::manifest::{self, Item, Judge, Source};
use anteroom::rules::Safety;
use anteroom_fuzz::scenario::{as_manifest, sow};

fn problems(source: &Source) -> usize {
    manifest::items(source).filter(|item| matches!(item, Item::Problem(_))).count()
}

libfuzzer_sys::fuzz_target!(init: sow("fix", as_manifest), |text: &str| {
    let engine = Engine::default();
    let judge = Judge::new(&engine, None);
    let source = Source::new("input", text.to_owned());
    let Some(fixed) = fix(&source, &judge, Safety::Unsafe) else { return };
    assert!(problems(&fixed.source) <= problems(&source));
    assert!(fix(&fixed.source, &judge, Safety::Unsafe).is_none(), "a second run changes it");
});
