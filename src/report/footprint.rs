//! The output of `anteroom footprint`.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::{Object, inert};
use crate::model::Quantity;
use crate::model::values::quantity::MEBIBYTE;
use crate::workload::footprint::{Demand, Extent, Footprint};

const HEADINGS: [&str; 5] = ["GROUP", "PODS", "CPUS", "MEMORY", "ACCELERATORS"];

pub struct Entry {
    pub object: Object,
    pub footprint: Footprint,
}

pub fn write_tables(entries: &[Entry], out: &mut dyn Write) -> io::Result<()> {
    for (index, Entry { object, footprint }) in entries.iter().enumerate() {
        let file = object.file.as_deref().unwrap_or_default();
        writeln!(out, "{}{}", if index == 0 { "" } else { "\n" }, inert(&format!("{} ({file})", object.title())))?;
        let mut rows = vec![HEADINGS.map(str::to_owned)];
        rows.extend(footprint.groups.iter().map(|group| row(&group.name, &group.demand)));
        rows.push(row("TOTAL", &footprint.total));
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(64);
        let widths: [usize; HEADINGS.len()] = std::array::from_fn(width);
        for row in &rows {
            let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
            writeln!(out, "{}", cells.trim_end())?;
        }
    }
    Ok(())
}

fn row(name: &str, demand: &Demand) -> [String; HEADINGS.len()] {
    let count = |amount: Quantity| number(amount).to_string();
    let accelerators = demand.accelerators().map(|(name, extent)| format!("{} {}", range(extent, count), inert(name)));
    let accelerators = accelerators.collect::<Vec<_>>().join(", ");
    [
        // A CI runner takes a line that starts with `::` for a command, even after spaces.
        inert(name).replace("::", ":\\:"),
        range(demand.pods, count),
        range(demand.request("cpu"), count),
        range(demand.request("memory"), bytes),
        if accelerators.is_empty() { "-".to_owned() } else { accelerators },
    ]
}

fn range(Extent { fewest, most }: Extent, show: impl Fn(Quantity) -> String) -> String {
    match most {
        Some(most) if most == fewest => show(fewest),
        Some(most) => format!("{} to {}", show(fewest), show(most)),
        None => format!("{} or more", show(fewest)),
    }
}

/// Formats a byte count in the largest unit that it reaches, to one decimal place.
fn bytes(amount: Quantity) -> String {
    let mebibytes = amount.units() as f64 / MEBIBYTE as f64;
    let units = [(1024.0 * 1024.0, "Ti"), (1024.0, "Gi"), (1.0, "Mi")];
    match units.into_iter().find(|(size, _)| mebibytes >= *size) {
        Some((size, unit)) => format!("{}{unit}", (mebibytes / size * 10.0).round() / 10.0),
        None => amount.in_bytes().to_string(),
    }
}

fn number(amount: Quantity) -> Value {
    match i64::try_from(amount.units()) {
        Ok(whole) if amount.is_whole() => whole.into(),
        _ => (amount.millis() as f64 / 1000.0).into(),
    }
}

pub fn write_json(entries: &[Entry], out: &mut dyn Write) -> io::Result<()> {
    let workload = |Entry { object, footprint }: &Entry| {
        let groups = footprint.groups.iter().map(|group| {
            let [fewest, most] = ends(&group.demand);
            json!({"name": group.name, "role": group.role, "fewest": fewest, "most": most})
        });
        let [fewest, most] = ends(&footprint.total);
        json!({
            "file": object.file, "kind": object.kind, "namespace": object.namespace, "name": object.name,
            "allowed": object.allowed(), "groups": groups.collect::<Vec<_>>(), "fewest": fewest, "most": most,
        })
    };
    super::inert::write_json(&json!({"workloads": entries.iter().map(workload).collect::<Vec<_>>()}), out)
}

/// Returns the demand as JSON, once at the fewest Pods and once at the most. An unbounded amount is null.
fn ends(demand: &Demand) -> [Value; 2] {
    let ends: [fn(Extent) -> Value; 2] =
        [|extent| number(extent.fewest), |extent| extent.most.map_or(Value::Null, number)];
    ends.map(|end| {
        let accelerators: Map<_, _> = demand.accelerators().map(|(name, it)| (name.to_owned(), end(it))).collect();
        json!({
            "pods": end(demand.pods), "cpus": end(demand.request("cpu")), "memory": end(demand.request("memory")),
            "accelerators": accelerators,
        })
    })
}
