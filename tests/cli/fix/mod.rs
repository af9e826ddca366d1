//! `anteroom check --fix`.

mod command;
mod edits;
mod examples;
mod layouts;

use anteroom::engine::Engine;
use anteroom::manifest::{Item, Judge, Located, Source, fix, items};
use anteroom::rules::Safety;

fn judge(engine: &Engine) -> Judge<'_> {
    Judge::new(engine, None)
}

fn findings(engine: &Engine, text: &str) -> Vec<Located> {
    let source = Source::new("", text.to_owned());
    let of =
        |item| if let Item::Workload(manifest) = item { judge(engine).judge(&manifest).findings } else { Vec::new() };
    items(&source).flat_map(of).collect()
}

fn fixed(engine: &Engine, bytes: &[u8], limit: Safety) -> Vec<u8> {
    let source = Source::new("", String::new()).with_bytes(bytes).unwrap();
    fix::fix(&source, &judge(engine), limit).map_or_else(|| bytes.to_vec(), |fixed| fixed.source.bytes().to_vec())
}
