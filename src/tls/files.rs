//! Following certificates on disk.
//!
//! Contents are polled. kubelet updates a Secret volume by renaming a symbolic link, which file watches miss.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use tokio::sync::watch;

use super::{Material, Offer, Unavailable};

const INTERVAL: Duration = Duration::from_secs(1);
const INTERVAL_WHILE_MISSING: Duration = Duration::from_millis(100);

/// Offers `tls.crt`, `tls.key` and, if there is one, `ca.crt` from `directory` whenever they change.
pub fn follow_directory(directory: PathBuf) -> io::Result<watch::Receiver<Offer>> {
    follow(move || read_directory(&directory))
}

pub fn follow_file(path: PathBuf) -> io::Result<watch::Receiver<Result<Vec<u8>, Unavailable>>> {
    follow(move || fs::read(&path).map_err(|error| unavailable(&path, &error)))
}

/// Polls `read` on a separate thread, so that a hung file system blocks nothing else.
fn follow<T: PartialEq + Send + Sync + 'static>(
    read: impl Fn() -> Result<T, Unavailable> + Send + 'static,
) -> io::Result<watch::Receiver<Result<T, Unavailable>>> {
    let (sender, receiver) = watch::channel(read());
    thread::Builder::new().name("certificates".into()).spawn(move || {
        while !sender.is_closed() {
            let interval = if sender.borrow().is_ok() { INTERVAL } else { INTERVAL_WHILE_MISSING };
            thread::sleep(interval);
            let contents = read();
            if *sender.borrow() != contents {
                sender.send_modify(|current| *current = contents);
            }
        }
    })?;
    Ok(receiver)
}

/// Reads all files from one version of a Secret volume, and starts again if kubelet swaps it meanwhile.
fn read_directory(directory: &Path) -> Offer {
    let current_version = || fs::read_link(directory.join("..data")).ok();
    loop {
        let version = current_version();
        let offer = read_files(directory);
        if current_version() == version {
            return offer;
        }
    }
}

fn read_files(directory: &Path) -> Offer {
    let [certificate, key, ca] = ["tls.crt", "tls.key", "ca.crt"].map(|name| directory.join(name));
    Ok(Material {
        certificate: fs::read(&certificate).map_err(|error| unavailable(&certificate, &error))?,
        key: fs::read(&key).map_err(|error| unavailable(&key, &error))?,
        ca: match fs::read(&ca) {
            Ok(contents) => Some(contents),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(unavailable(&ca, &error)),
        },
    })
}

fn unavailable(path: &Path, error: &io::Error) -> Unavailable {
    Unavailable(match error.kind() {
        io::ErrorKind::NotFound => format!("{} does not exist", path.display()),
        _ => format!("cannot read {}: {error}", path.display()),
    })
}
