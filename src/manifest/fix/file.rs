//! Replacing a file, whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

/// Puts `new` in the place of `old`. A link stays a link, and the file keeps its mode and its owner.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let path = fs::canonicalize(path)?;
    let mut replacement = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    replacement.write_all(new)?;
    // Only root may give a file away. Anyone else becomes its owner, as with any editor that saves in this way.
    let _ = fchown(replacement.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    replacement.as_file().set_permissions(metadata.permissions())?;
    replacement.as_file().sync_all()?;
    // It is `new` already if the same file was reached by two paths.
    if ![old, new].contains(&fs::read(&path)?.as_slice()) {
        return Err(io::Error::other("it has changed since it was read"));
    }
    replacement.persist(&path).map(drop).map_err(|failure| failure.error)
}
