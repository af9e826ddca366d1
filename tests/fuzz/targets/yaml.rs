//! Any text as YAML: every span lies in the text, and what loads also survives being printed and loaded again.
#![no_main]

use anteroom::yaml::{self, YamlNode};
use anteroom::report::write_yaml;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    for document in yaml::documents(&text).chain([yaml::first_document(&text)]) {
        match document {
            Err(error) => assert!(text.is_char_boundary(error.offset)),
            Ok(document) => {
                assert_spans(&document.root, &text);
                let value = serde_json::json!({"root": document.root.to_value()});
                let mut printed = Vec::new();
                write_yaml(&value, &mut printed).expect("memory takes any write");
                match yaml::first_value(str::from_utf8(&printed).expect("UTF-8")) {
                    Ok(read) => assert_eq!(read, value),
                    Err(error) => assert!(error.cause.is_limit(), "{error}"),
                }
            }
        }
    }
});

fn assert_spans(node: &YamlNode, text: &str) {
    let keys = node.entries().iter().map(|entry| entry.key_span);
    assert!(keys.chain([node.span]).chain(node.alias).all(|span| text.get(span.range()).is_some()));
    node.entries().iter().map(|entry| &entry.value).chain(node.items()).for_each(|child| assert_spans(child, text));
}
