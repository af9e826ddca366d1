//! The expected values are what kubectl 1.34 makes of the same text.

use serde_json::{Value, json};

use super::*;

fn value(text: &str) -> Value {
    first_value(&format!("v: {text}")).unwrap()["v"].take()
}

fn refusal(text: &str) -> (usize, Cause) {
    let error = documents(text).find_map(Result::err).unwrap_or_else(|| panic!("{text:?} was accepted"));
    (error.line, error.cause)
}

#[test]
fn scalars_have_their_yaml_1_1_types() {
    assert_eq!(
        value("[y, No, on, yEs, ~, Null, nULL, 'y']"),
        json!([true, false, true, "yEs", null, null, "nULL", "y"])
    );
    assert_eq!(value("[0755, 0o17, 0X1f, -0b11, 1__000, 08, +1, 0]"), json!([493, 15, 31, -3, 1000, 8, 1, 0]));
    assert_eq!(value("[1e3, 1.0, 1., .5, -.5e1, 1_0.5, 1e21]"), json!([1000, 1, 1, 0.5, -5, 10.5, 1e21]));
    for text in ["1:30", "2001-01-01", "_1", "1e999", "0x", ".", "1.2.3", "-infinity", "++1", "500m"] {
        assert_eq!(value(text), json!(text));
    }
    assert_eq!(value("[!!str 1, !!int '1', !own 1, ! 1, !!binary aGk=]"), json!(["1", 1, "1", "1", "hi"]));
    assert_eq!(value("{1: a, on: b, 1.5: c}"), json!({"1": "a", "true": "b", "1.5": "c"}));
}

#[test]
fn a_merge_replaces_earlier_keys_and_yields_to_later_ones() {
    let text =
        "b: &b {x: 1, z: 1}\nc: &c {x: 3}\nv: {x: 2, <<: *b}\nw: {<<: *b, x: 2}\nu: {<<: [*c, *b]}\nq: {'<<': 1}";
    let document = first_document(text).unwrap();
    let all = document.root.to_value();
    assert_eq!([&all["v"]["x"], &all["w"]["x"], &all["u"]["x"], &all["u"]["z"], &all["q"]["<<"]], [1, 2, 3, 1, 1]);
    let [lost] = &document.overridden[..] else { panic!("{:?}", document.overridden) };
    assert_eq!((&text[lost.lost.range()], &text[lost.winner.range()]), ("x", "<<"));
}

#[test]
fn the_last_of_two_equal_keys_wins_in_mappings_of_any_size() {
    for size in [1, 16, 17, 40] {
        let text: String = (0..size).chain(0..size).enumerate().map(|(at, key)| format!("k{key}: {at}\n")).collect();
        let document = first_document(&text).unwrap();
        assert_eq!((document.root.entries().len(), document.overridden.len()), (size, size));
        assert_eq!(document.root.to_value()["k0"], size);
    }
}

#[test]
fn spans_are_bytes_of_the_whole_text_and_follow_aliases() {
    let text = "é: 1\r\n---\r\na: &x\r\n  ü: \"two\"\r\nb:\r\n  <<: *x\r\n";
    let root = documents(text).nth(1).unwrap().unwrap().root;
    let merged = root.get("b").unwrap().entry("ü").unwrap();
    assert_eq!(&text[merged.key_span.range()], "ü");
    assert_eq!(&text[merged.value.span.range()], "\"two\"");
    assert_eq!(&text[merged.value.alias.unwrap().range()], "*x");
}

#[test]
fn streams_are_cut_like_kubectl_cuts_them() {
    let all = |text| documents(text).map(|document| document.unwrap().root.to_value()).collect::<Vec<_>>();
    assert_eq!(all("---\n# nothing\n--- # c\na: 1\n---\n---\nb: 2\n...\n"), [json!({"a": 1}), json!({"b": 2})]);
    assert_eq!(
        all("{\n\t\"a\":\"\\/\\ud83d\\ude00\"}{\"b\":2}\n---\n{c: 3}"),
        [json!({"a": "/😀"}), json!({"b": 2}), json!({"c": 3})]
    );
    assert_eq!(documents("a: [\n---\nb: 1").map(|document| document.is_ok()).collect::<Vec<_>>(), [false, true]);
    assert_eq!(all("{\"a\u{7f}\": \"\u{91}\\n\u{ffff}\"}"), [json!({"a\u{7f}": "\u{91}\n\u{ffff}"})]);
    assert_eq!(all("a: |\n  b"), [json!({"a": "b\n"})]);
    assert_eq!(first_value("# nothing"), Ok(Value::Null));
    assert_eq!(first_value("--- {a: 1}\n---\n]"), Ok(json!({"a": 1})));
}

#[test]
fn accepts_what_only_the_older_syntax_allows() {
    assert_eq!(value("\"it\\'s \\\\' \\'\""), json!("it's \\' '"));
    assert_eq!(value("[python, -, _, -]"), json!(["python", "-", "_", "-"]));
    assert_eq!(value("\"a\"#comment"), json!("a"));
    assert_eq!(value("[\n1,\n\t2\n]"), json!([1, 2]));
    assert_eq!(value("\t1\t# comment\n  # more"), json!(1));
    assert_eq!(value("1\n  \t\nw: 2"), json!(1));
    assert_eq!(value("|\n  a\n  \tb"), json!("a\n\tb"));
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    for (text, line, cause) in [
        ("a:\n\tb: 1", 2, Cause::Tab),
        ("a:\n \tb", 2, Cause::Tab),
        ("a:\n-\tb", 2, Cause::Tab),
        ("a: 1\n\t\nb: 2", 2, Cause::Tab),
        ("a: 1\n\t# comment\n", 2, Cause::Tab),
        ("a: 1\n---\nb: {{ .Values.b }}", 3, Cause::Template),
        ("a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}", 2, Cause::Template),
        ("a: {{ .Release.Name }}-head", 1, Cause::Template),
        ("a:\n  {{- toYaml .Values.a | nindent 2 }}\nb: 1", 2, Cause::Template),
        ("a: \u{1b}[2J", 1, Cause::ControlCharacter('\u{1b}')),
        ("a: \"\\/\"", 1, Cause::Escape),
        ("a: \"\\d\"", 1, Cause::Escape),
        ("a: 1\n--- b: 1", 2, Cause::Separator),
        ("a: [http://b?c]", 1, Cause::UnquotedInBrackets),
        ("a:\u{a0}b\nc: d", 1, Cause::NoBreakSpace),
        ("a: b\nc:\u{a0}d\ne: f", 2, Cause::NoBreakSpace),
        ("```yaml\na: b", 1, Cause::Syntax("a Markdown code fence is not YAML".into())),
        ("~: 1", 1, Cause::Key),
        ("<<: 1", 1, Cause::Merge),
        ("a: !!int b", 1, Cause::Tag("int")),
        ("a: -.inf", 1, Cause::NotFinite),
        ("a: &a [*a]", 1, Cause::Cycle),
    ] {
        assert_eq!(refusal(text), (line, cause), "{text:?}");
    }
    assert!(matches!(refusal("a: '{{ b }}'\n c: 1"), (2, Cause::Syntax(_))));
}

#[test]
fn limits_stop_deep_nesting_and_alias_bombs() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(first_value(&nested(MAX_DEPTH)).is_ok());
    assert_eq!(refusal(&nested(100_000)).1, Cause::TooDeep);
    assert_eq!(refusal(&"- ".repeat(100_000)).1, Cause::TooDeep);
    let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
    assert_eq!(refusal(&format!("a0: &a0 1\n{chain}")).1, Cause::TooDeep);
    let bomb: String = (1..30).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    assert_eq!(refusal(&format!("a0: &a0 1\n{bomb}")).1, Cause::TooManyAliases);
    assert_eq!(refusal(&format!("a: &a {}\nb: [*a, *a, *a, *a]", "x".repeat(1 << 20))).1, Cause::TooManyAliases);
}

#[test]
fn a_repeated_key_changes_the_value_only_if_the_two_differ() {
    let changes = |text| first_document(text).unwrap().overridden[0].changes_value();
    assert!(!changes("a: {x: 1, z: [yes]}\na: {z: [true], x: 1.0}"));
    assert!(changes("a: 1\na: '1'"));
}

#[test]
fn an_embedded_text_is_limited_in_length_and_in_values_for_its_length() {
    let cause = |text: &str| embedded(text).err().map(|error| error.cause);
    assert_eq!(cause(&"x".repeat(MAX_EMBEDDED_BYTES)), None);
    assert_eq!(cause(&"x".repeat(MAX_EMBEDDED_BYTES + 1)), Some(Cause::TooLong));
    assert_eq!(cause(&"- a\n".repeat(20_000)), None);
    assert_eq!(cause(&format!("[{}]", "{a},".repeat(1_000))), None);
    assert_eq!(cause(&format!("[{}]", "{a},".repeat(3_000))), Some(Cause::TooDense));
    assert_eq!(cause(&format!("a: &a [{}]\nb: [{}]", "1,".repeat(200), "*a,".repeat(50))), Some(Cause::TooDense));
    assert_eq!(cause(&format!("a: &a {}\nb: [*a, *a, *a]", "x".repeat(100 << 10))), Some(Cause::TooLong));
    // Each `[-]` needs a repair, after which everything before it is read again.
    assert_eq!(cause(&format!("{}{}", "- a\n".repeat(2_000), "- [-]\n".repeat(9))), Some(Cause::TooDense));
}
