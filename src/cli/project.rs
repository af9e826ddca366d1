//! The configuration file of the repository that a command runs in.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::engine::Engine;
use crate::manifest::Exclusions;

const FILE_NAMES: [&str; 2] = [".anteroom.yaml", ".anteroom.yml"];

/// The file that `--config` names, or else the nearest from the working folder upward.
pub fn config_file(flag: Option<&Path>) -> Option<PathBuf> {
    flag.map(Path::to_owned).or_else(|| {
        let here = env::current_dir().ok()?;
        here.ancestors().flat_map(|folder| FILE_NAMES.map(|name| folder.join(name))).find(|file| file.is_file())
    })
}

pub struct Project {
    pub engine: Engine,
    /// Of the configuration file, whose paths and patterns start there.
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
