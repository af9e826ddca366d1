//! How many objects each rule and each namespace accounts for.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::report::Results;
use crate::rules::Severity;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    total: Counts,
    rules: BTreeMap<&'static str, Counts>,
    namespaces: BTreeMap<String, Counts>,
}

/// Counts of objects, not of findings. One that is denied does not count as warned.
#[derive(Debug, Default, Serialize)]
struct Counts {
    objects: usize,
    denied: usize,
    warned: usize,
}

impl Counts {
    fn add(&mut self, worst: Option<Severity>) {
        self.objects += 1;
        self.denied += usize::from(worst == Some(Severity::Deny));
        self.warned += usize::from(worst == Some(Severity::Warn));
    }
}

impl Summary {
    pub fn of(report: &Results) -> Self {
        let mut summary = Self::default();
        for object in &report.objects {
            let mut worst_by_rule = BTreeMap::new();
            for finding in object.findings.iter().map(|found| &found.finding) {
                let worst = worst_by_rule.entry(finding.rule.id).or_insert(None);
                *worst = Some(finding.severity).max(*worst);
            }
            let worst = worst_by_rule.values().copied().max().flatten();
            summary.total.add(worst);
            summary.namespaces.entry(object.namespace.clone().unwrap_or_default()).or_default().add(worst);
            worst_by_rule.into_iter().for_each(|(rule, worst)| summary.rules.entry(rule).or_default().add(worst));
        }
        summary
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_table("RULE", self.rules.iter().map(|(rule, counts)| (*rule, counts)).collect(), out)?;
        write_table("NAMESPACE", self.namespaces.iter().map(|(name, counts)| (name.as_str(), counts)).collect(), out)
    }
}

/// Writes a table of counts, with the most denials and warnings first.
fn write_table(heading: &str, mut rows: Vec<(&str, &Counts)>, out: &mut dyn Write) -> io::Result<()> {
    let Some(width) = rows.iter().map(|(name, _)| name.len().max(heading.len())).max() else { return Ok(()) };
    rows.sort_by_key(|(_, counts)| Reverse((counts.denied, counts.warned)));
    writeln!(out, "{heading:width$}  OBJECTS  DENIED  WARNED")?;
    for (name, Counts { objects, denied, warned }) in rows {
        writeln!(out, "{name:width$}  {objects:7}  {denied:6}  {warned:6}")?;
    }
    writeln!(out)
}
