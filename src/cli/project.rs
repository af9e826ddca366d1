//! The configuration file of the repository that a command runs in.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::engine::Engine;
use crate::manifest::{Exclusions, is_repository_root};
use crate::report::inert;

const FILE_NAMES: [&str; 2] = [".anteroom.yaml", ".anteroom.yml"];

/// The file that `--config` names, or else the nearest one, which is then named on standard error.
pub fn config_file(flag: Option<&Path>) -> Option<PathBuf> {
    if let Some(file) = flag {
        return Some(file.to_owned());
    }
    let file = nearest_config_file()?;
    anstream::eprintln!("note: using the configuration {}", inert(&file.to_string_lossy()));
    Some(file)
}

/// Searches from the working folder upward, but not beyond the root of its git repository.
fn nearest_config_file() -> Option<PathBuf> {
    for folder in env::current_dir().ok()?.ancestors() {
        let file = FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file());
        if file.is_some() || is_repository_root(folder) {
            return file;
        }
    }
    None
}

pub struct Project {
    pub engine: Engine,
    /// The folder of the configuration file. The file's paths and patterns are relative to it.
    folder: PathBuf,
}

impl Project {
    pub fn new(engine: Engine, config_file: Option<&Path>) -> Self {
        Self { engine, folder: Path::new(".").join(config_file.and_then(Path::parent).unwrap_or(Path::new(""))) }
    }

    pub fn namespace(&self, flag: Option<&str>) -> Option<String> {
        flag.or(self.engine.config.namespace()).map(str::to_owned)
    }

    pub fn exclusions(&self, flag: &[String]) -> anyhow::Result<Exclusions> {
        if flag.is_empty() {
            Exclusions::new(&self.folder, self.engine.config.exclude()).context("the configuration's exclude")
        } else {
            Exclusions::new(Path::new("."), flag).context("--exclude")
        }
    }

    pub fn cluster_from(&self) -> Vec<PathBuf> {
        self.engine.config.cluster_from().iter().map(|path| self.folder.join(path)).collect()
    }
}
