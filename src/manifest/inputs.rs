//! From command-line paths to the files that they stand for.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Problem, ProblemKind, Source};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    pub fn read(&self) -> Result<Source, Problem> {
        match self {
            Self::Stdin => Source::read("<stdin>", Ok(io::stdin().lock())),
            Self::File(path) => Source::read(&name(path), File::open(path)),
        }
    }
}

/// `-` is standard input, a file is itself, and a folder is the YAML and JSON files below it that are not hidden.
pub fn inputs(path: &Path) -> Vec<Result<Input, Problem>> {
    if path == Path::new("-") {
        return vec![Ok(Input::Stdin)];
    }
    if !path.is_dir() {
        return vec![Ok(Input::File(path.to_owned()))];
    }
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_visible);
    entries
        .filter_map(|entry| match entry {
            Ok(entry) => is_manifest(entry.path()).then(|| Ok(Input::File(entry.into_path()))),
            Err(error) => {
                let folder = name(error.path().unwrap_or(path));
                let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                Some(Err(Problem::new(ProblemKind::Unreadable, &folder, format!("cannot read the folder: {cause}"))))
            }
        })
        .collect()
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    // A broken link is kept so that it is reported; a pipe or a device is not, since reading it might never end.
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && (path.is_file() || !path.exists())
}

fn name(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}
