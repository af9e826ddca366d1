//! Asks git which files it tracks, since a `.gitignore` does not apply to those.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn is_repository_root(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The tracked files below `folder`. `None` if git is not installed, or refuses to read the repository.
pub(super) fn tracked_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut git = Command::new("git");
    // With a file system monitor, a repository's own configuration could name a program to start.
    git.args(["-c", "core.fsmonitor=", "ls-files", "-z"]).current_dir(folder).stdin(Stdio::null());
    // Git sets these variables for a hook's own repository, and `folder` may be in another one.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    let output = git.output().ok()?;
    if !output.status.success() {
        return None;
    }
    let names = output.stdout.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Some(names.map(|name| folder.join(OsStr::from_bytes(name))).collect())
}
