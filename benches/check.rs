//! Time and memory of `anteroom check` on 1,000 and 10,000 objects.
//!
//! `ANTEROOM_BENCH_BINARY` names a binary to measure in place of the one that cargo has built. The figures come from
//! Linux's `/proc`. Time is CPU time, which a busy machine disturbs less than it does the clock.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use anteroom::yaml;
use anyhow::{Context, Result, ensure};
use serde_json::json;

const SIZES: [usize; 2] = [1_000, 10_000];
const RUNS: usize = 5;
/// How much more an object may cost in the larger input, allowing for noise and colder caches.
const MAX_GROWTH: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
enum Shape {
    ValidStream,
    /// Each object has two findings, and each is rendered with its source line.
    BrokenStream,
    /// One document on one line, the worst case for memory and for finding columns.
    BrokenList,
}

struct Cost {
    seconds: f64,
    peak_mib: f64,
}

fn main() -> Result<()> {
    // `cargo test --benches` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    println!(
        "{:<14}{:>8}{:>11}{:>10}{:>14}{:>10}",
        "input", "objects", "size MiB", "CPU ms", "us an object", "peak MiB"
    );
    for shape in [Shape::ValidStream, Shape::BrokenStream, Shape::BrokenList] {
        let mut each = Vec::new();
        for size in SIZES {
            let (file, text) = (folder.path().join("input.yaml"), input(shape, size)?);
            fs::write(&file, &text)?;
            let mut costs = (0..RUNS).map(|_| measure(shape, &file)).collect::<Result<Vec<_>>>()?;
            costs.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
            let Cost { seconds, peak_mib } = costs[RUNS / 2];
            let (name, mib, micros) =
                (format!("{shape:?}"), text.len() as f64 / 1048576.0, seconds * 1e6 / size as f64);
            println!("{name:<14}{size:>8}{mib:>11.1}{:>10.0}{micros:>14.0}{peak_mib:>10.0}", seconds * 1e3);
            each.push(micros);
        }
        ensure!(each[1] <= each[0] * MAX_GROWTH, "time grows faster than the input");
    }
    Ok(())
}

fn input(shape: Shape, size: usize) -> Result<String> {
    let state = if matches!(shape, Shape::ValidStream) { "good" } else { "broken" };
    let read =
        |kind| fs::read_to_string(format!("{}/manifests/examples/{state}/{kind}.yaml", env!("CARGO_MANIFEST_DIR")));
    let examples =
        ["jobset", "raycluster", "rayjob", "rayservice"].into_iter().map(read).collect::<io::Result<Vec<_>>>()?;
    let objects = examples.iter().cycle().take(size).enumerate();
    let objects = objects.map(|(index, text)| text.replacen("\n  name: ", &format!("\n  name: n{index}-"), 1));
    Ok(match shape {
        Shape::ValidStream | Shape::BrokenStream => objects.map(|text| text + "---\n").collect(),
        Shape::BrokenList => {
            let items = objects.map(|text| yaml::first_value(&text)).collect::<Result<Vec<_>, _>>()?;
            json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
        }
    })
}

fn measure(shape: Shape, file: &Path) -> Result<Cost> {
    let binary = std::env::var_os("ANTEROOM_BENCH_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_anteroom").into());
    let (format, status) = match shape {
        Shape::ValidStream => ("json", 0),
        Shape::BrokenStream => ("text", 1),
        Shape::BrokenList => ("json", 1),
    };
    let mut child =
        Command::new(binary).args(["check", "--output", format]).arg(file).stdout(Stdio::piped()).spawn()?;
    let mut output = child.stdout.take().context("no pipe")?;
    let process = Path::new("/proc").join(child.id().to_string());

    // The output is larger than a pipe, so the process waits for us and can be looked at as it goes.
    let (mut buffer, mut peak_kib) = (vec![0; 1 << 16], None);
    output.read_exact(&mut buffer[..1])?;
    loop {
        let status = fs::read_to_string(process.join("status"))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak_kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<f64>().ok()).or(peak_kib);
        if output.read(&mut buffer)? == 0 {
            break;
        }
    }
    let nanoseconds: f64 =
        fs::read_to_string(process.join("schedstat"))?.split(' ').next().unwrap_or_default().parse()?;
    ensure!(child.wait()?.code() == Some(status), "check gave an unexpected verdict");
    Ok(Cost { seconds: nanoseconds / 1e9, peak_mib: peak_kib.context("no memory figure")? / 1024.0 })
}
