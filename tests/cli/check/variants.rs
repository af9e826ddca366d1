//! The API server tests give the same variants to kubectl.

use crate::support::check::{KINDS, example, report, summary};

#[test]
fn a_variant_has_the_clean_files_findings_or_an_error_that_names_the_cause() {
    let sorted = |report| {
        let mut all = [summary(&report, "deny"), summary(&report, "warn")];
        all.iter_mut().for_each(|findings| findings.sort());
        (report["objects"].as_array().unwrap().len(), report["errors"].clone(), all)
    };
    for text in KINDS.iter().flat_map(|kind| ["good", "broken"].map(|state| example(&format!("{state}/{kind}")))) {
        let clean = sorted(report(&[], &text));
        for variant in crate::support::variants::variants(&text) {
            let report = report(&[], &variant.bytes);
            match variant.refusal {
                None => assert_eq!(sorted(report), clean, "{}", variant.name),
                Some(cause) => {
                    let message = report["errors"][0]["message"].as_str().unwrap_or_default();
                    assert!(message.contains(cause), "{}: {report}", variant.name);
                }
            }
        }
    }
}
