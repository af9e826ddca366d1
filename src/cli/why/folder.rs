//! The folder of `--save` and `--from`. This is a stored format: a folder that one release wrote opens in the next.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::cluster::why::{Collector, LOG_BYTES, Observation};

/// The file that holds one `List` of objects of any kind. It is the only required file.
const OBJECTS: &str = "objects.json";
/// The file that holds the time at which to diagnose the snapshot, in RFC 3339 format.
const TIME: &str = "time";
/// Holds `POD.CONTAINER.log` and `POD.CONTAINER.previous.log`.
const LOGS: &str = "logs";
/// A JSON object that says why a kind or a log could not be read.
const UNREAD: &str = "unread.json";

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

pub fn read(folder: &Path, keeps_copies: bool) -> anyhow::Result<Collector> {
    let failed = |name: &str| format!("cannot read {}", folder.join(name).display());
    let optional = |name: &str| match fs::read_to_string(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).with_context(|| failed(name)),
    };
    let mut collector = Collector::new(keeps_copies);
    read_objects(&folder.join(OBJECTS), &mut collector).with_context(|| failed(OBJECTS))?;
    let snapshot = &mut collector.snapshot;
    snapshot.now = match optional(TIME)? {
        Some(time) => time.trim().parse().with_context(|| failed(TIME))?,
        None => snapshot.latest_time(),
    };
    if let Some(unread) = optional(UNREAD)? {
        snapshot.unread = serde_json::from_str(&unread).with_context(|| failed(UNREAD))?;
    }
    if folder.join(LOGS).is_dir() {
        for entry in fs::read_dir(folder.join(LOGS)).with_context(|| failed(LOGS))? {
            let entry = entry.with_context(|| failed(LOGS))?;
            // Read only regular files. The folder comes from someone else, and a symbolic link could point at any local
            // file.
            if entry.file_type().is_ok_and(|kind| kind.is_file()) {
                let log = read_end(&entry.path()).with_context(|| format!("cannot read {}", entry.path().display()))?;
                snapshot.logs.insert(entry.file_name().to_string_lossy().into_owned(), log);
            }
        }
    }
    Ok(collector)
}

fn read_objects(file: &Path, collector: &mut Collector) -> anyhow::Result<()> {
    let text = fs::read_to_string(file)?;
    let list: List<'_> = serde_json::from_str(&text).context("it is not a List of objects")?;
    for item in list.items {
        collector.add(serde_json::from_str(item.get())?)?;
    }
    Ok(())
}

fn read_end(file: &Path) -> io::Result<String> {
    let mut file = File::open(file)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LOG_BYTES as u64)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Fails if saving to `folder` would overwrite something, or mix two snapshots.
pub fn check_is_free(folder: &Path) -> anyhow::Result<()> {
    match fs::read_dir(folder).map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(()),
        Ok(false) => bail!("{} is not empty; --save needs a new or empty folder", folder.display()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error).with_context(|| format!("cannot save to {}", folder.display())),
    }
}

pub fn write(folder: &Path, observation: &Observation) -> anyhow::Result<()> {
    write_files(folder, observation).with_context(|| format!("cannot save to {}", folder.display()))
}

fn write_files(folder: &Path, Observation { snapshot, copies, .. }: &Observation) -> io::Result<()> {
    fs::create_dir_all(folder.join(LOGS))?;
    let mut objects = BufWriter::new(File::create(folder.join(OBJECTS))?);
    write!(objects, r#"{{"apiVersion": "v1", "kind": "List", "items": ["#)?;
    for (index, copy) in copies.iter().enumerate() {
        let mut object: Value = serde_json::from_str(copy)?;
        snapshot.secrets.redact(&mut object);
        write!(objects, "{}\n{object}", if index == 0 { "" } else { "," })?;
    }
    writeln!(objects, "\n]}}")?;
    objects.flush()?;
    fs::write(folder.join(TIME), format!("{}\n", snapshot.now))?;
    if !snapshot.unread.is_empty() {
        fs::write(folder.join(UNREAD), serde_json::to_string_pretty(&snapshot.unread)? + "\n")?;
    }
    for (name, log) in &snapshot.logs {
        fs::write(folder.join(LOGS).join(snapshot.secrets.mask(name)), snapshot.secrets.mask_for_saving(log))?;
    }
    Ok(())
}
