//! Any text as a manifest, through all of `anteroom check`: no format lets a control character or a command through.
#![no_main]

use anteroom::engine::Engine;
use anteroom::manifest::{self, Item, Judge, Source};
use anteroom::model::wording::is_unsafe;
use anteroom::report::{Format, Object, Results};
use anteroom_fuzz::scenario::{as_manifest, sow};

libfuzzer_sys::fuzz_target!(init: sow("check", as_manifest), |input: &[u8]| {
    let source = Source::new("input", String::from_utf8_lossy(input).into_owned());
    let engine = Engine::default();
    let judge = Judge::new(&engine, None);
    let mut report = Results::default();
    for item in manifest::items(&source) {
        match item {
            Item::Workload(manifest) => report.objects.push(Object::of(&manifest, None, judge.judge(&manifest).findings)),
            Item::Problem(problem) => report.problems.push(problem),
            _ => {}
        }
    }
    for format in [Format::Text, Format::Json, Format::Github] {
        let mut output = Vec::new();
        report.write(format, &mut output).expect("memory takes any write");
        // Our own styles are the only escapes that may occur, and each of them ends in `m`.
        let output = String::from_utf8(output).expect("UTF-8");
        let mut pieces = output.split('\u{1b}');
        let unstyled = |piece: &str| piece.trim_start_matches(|c| "[;0123456789".contains(c)).strip_prefix('m').expect("a style").to_owned();
        let plain = pieces.next().unwrap_or_default().to_owned() + &pieces.map(unstyled).collect::<String>();
        for line in plain.split('\n') {
            assert!(!line.contains(is_unsafe) && !line.contains("##["), "{line:?}");
            assert!(format == Format::Github || !line.trim_start().starts_with("::"), "{line:?}");
        }
    }
});
