//! The review decoder against serde_json.

use anteroom::model::Document;
use anteroom::model::json::Reader;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

fn values() -> impl Strategy<Value = Value> {
    let text =
        || prop::collection::vec(select(&['a', ' ', '!', '#', '"', '\\', '\n', '\0', '\u{7f}', 'é', '😀']), 0..20);
    let text = move || text().prop_map(String::from_iter);
    let numbers = prop_oneof![
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from)
    ];
    let scalars = prop_oneof![any::<Option<bool>>().prop_map(Value::from), numbers, text().prop_map(Value::from)];
    scalars.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn outline(document: &Document<'_>) -> Vec<String> {
    document.nodes().map(|node| format!("{node:?} {} {:?}", node.position(), node.extent())).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn valid_json_decodes_to_the_same_values(value in values(), is_pretty: bool) {
        let text = if is_pretty { format!("{value:#}\r\n") } else { value.to_string() };
        let expected: Value = serde_json::from_str(&text).unwrap();
        prop_assert_eq!(outline(&Document::parse(&text).unwrap()), outline(&Document::from_value(&expected)));
    }

    #[test]
    fn damaged_json_is_refused_by_both_or_by_neither(
        value in values(),
        place: Index,
        removes: bool,
        damage in select(&["", "\"", "\\", "\\u", "\\u00e9", ",", ":", "{", "}", "[", "]", "0", "-", ".", "e", "+", "\t", "\0", "x"]),
    ) {
        let mut text: Vec<String> = value.to_string().chars().map(String::from).collect();
        let at = place.index(text.len());
        text.splice(at..at + usize::from(removes), [damage.to_owned()]);
        let text = text.concat();
        let is_valid = serde_json::from_str::<Value>(&text).is_ok();
        prop_assert_eq!(Document::parse(&text).is_ok(), is_valid, "{}", text);
        let mut reader = Reader::new(&text);
        prop_assert_eq!(reader.skip().and_then(|()| reader.finish()).is_ok(), is_valid, "{}", text);
    }
}
