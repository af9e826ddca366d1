//! Documents from JSON text: the same as from values, and what becomes of odd texts.

use anteroom::model::Document;
use anteroom::model::document::{MAX_DEPTH, Value as Read};
use proptest::prelude::*;
use proptest::sample::select;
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
}

#[test]
fn a_number_is_an_integer_whenever_the_api_server_reads_one() {
    for (text, expected) in [
        ("2.0", Read::Integer(2)),
        ("1e3", Read::Integer(1000)),
        ("-0", Read::Integer(0)),
        ("0.5", Read::Float(0.5)),
        ("9223372036854775807", Read::Integer(i64::MAX)),
        ("9223372036854775808", Read::Float(2f64.powi(63))),
        ("1e30", Read::Float(1e30)),
    ] {
        assert_eq!(Document::parse(text).unwrap().root().value(), &expected, "{text}");
    }
    assert!(Document::parse("1e999").unwrap_err().to_string().contains("out of range"));
}

#[test]
fn a_repeated_key_keeps_both_values_and_the_first_is_found() {
    let document = Document::parse(r#"{"a": 1, "\u0061": 2}"#).unwrap();
    assert_eq!((document.root().children().len(), document.root().child("a").value()), (2, &Read::Integer(1)));
}

#[test]
fn a_lone_surrogate_is_refused_except_in_managed_fields_which_are_not_read() {
    assert!(Document::parse(r#"{"metadata": {"name": "\ud800"}}"#).is_err());
    let document = Document::parse(r#"{"metadata": {"managedFields": ["\ud800"]}}"#).unwrap();
    assert_eq!(document.nodes().count(), 2);
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(Document::parse(&nested(MAX_DEPTH)).unwrap().nodes().count(), MAX_DEPTH);
    assert!(Document::parse(&nested(MAX_DEPTH + 1)).unwrap_err().to_string().contains("more than 120 levels"));
}
