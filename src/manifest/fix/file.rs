//! Replacing a file, whole or not at all.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};
use rustix::io::Errno;

/// Linux's size limit for the value of an extended attribute, and for the list of attribute names.
const MAX_ATTRIBUTE_BYTES: usize = 64 << 10;

/// Puts `new` in the place of `old`. A link stays a link, and nobody gains access to the file.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let path = fs::canonicalize(path)?;
    // Open the file for writing to check the permission, since the rename would succeed without it.
    let original = File::options().read(true).write(true).open(&path)?;
    let mut replacement = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    replacement.write_all(new)?;
    copy_access(&original, replacement.as_file())
        .map_err(|error| io::Error::other(format!("its group or its access list cannot be kept: {error}")))?;
    replacement.as_file().sync_all()?;
    // The file already holds `new` if it was reached by two paths.
    if ![old, new].contains(&fs::read(&path)?.as_slice()) {
        return Err(io::Error::other("it has changed since it was read"));
    }
    replacement.persist(&path)?;
    Ok(())
}

/// Copies the owner, the group, the mode and the extended attributes, which on Linux hold the access control list.
fn copy_access(from: &File, to: &File) -> io::Result<()> {
    let metadata = from.metadata()?;
    // Only root may give a file away. Anyone else becomes its owner, as with any editor that saves in this way.
    let _ = fchown(to, Some(metadata.uid()), None);
    if to.metadata()?.gid() != metadata.gid() {
        fchown(to, None, Some(metadata.gid()))?;
    }
    let wanted = attributes(from)?;
    // A new file has inherited the default access list of its folder.
    let inherited = attributes(to)?;
    for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
        fremovexattr(to, name.as_slice())?;
    }
    for (name, value) in &wanted {
        if inherited.get(name) != Some(value) {
            fsetxattr(to, name.as_slice(), value, XattrFlags::empty())?;
        }
    }
    to.set_permissions(metadata.permissions())
}

fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut names = vec![0; MAX_ATTRIBUTE_BYTES];
    let length = match flistxattr(file, &mut names[..]) {
        Err(Errno::NOTSUP) => 0,
        listed => listed?,
    };
    let mut attributes = BTreeMap::new();
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let mut value = vec![0; MAX_ATTRIBUTE_BYTES];
        let length = fgetxattr(file, name, &mut value[..])?;
        value.truncate(length);
        attributes.insert(name.to_vec(), value);
    }
    Ok(attributes)
}
