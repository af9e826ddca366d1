//! Where a runtime environment's code comes from: `working_dir` and each of `py_modules`.

use std::fmt;

use super::Reader;
use super::runtime_env::Route;
use crate::rules::prelude::*;
use crate::rules::ray::yaml_text::Setting;

const REMOTE_SCHEMES: [&str; 7] = ["https", "http", "s3", "gs", "azure", "abfss", "file"];
const ARCHIVES: [&str; 5] = [".zip", ".whl", ".tar.gz", ".tgz", ".tar.xz"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    WorkingDir,
    Module,
}

pub fn check(reader: &mut Reader, value: Setting, used_as: Use, route: Route) {
    let Some(text) = value.as_str() else { return reader.mistyped(value, "a string", "write one URI or path") };
    if route.is_through_shell() && text.contains(['$', '`']) {
        return;
    }
    let Some((scheme, rest)) = split_scheme(text.trim_start()) else { return check_path(reader, value, text, route) };
    let ray = reader.ray;
    let is_known = |scheme: &str| ray.has(&format!("uri {scheme}"));
    match scheme.to_ascii_lowercase().as_str() {
        "gcs" if !rest.starts_with("//_ray_pkg_") => {
            let predicate =
                "is a gcs:// URI, which is Ray's internal store and not Google Cloud Storage, so the download fails";
            reader.warn(value, predicate, "write gs://");
        }
        "gcs" | "conda" | "pip" | "uv" => {}
        "local" if is_known("local") => {
            if !rest.starts_with("///") || ARCHIVES.iter().any(|archive| rest.ends_with(archive)) {
                reader.refuse(value, "is not the absolute path of a directory", "write local:///path/in/the/image");
            }
        }
        scheme if is_known(scheme) => check_archive(reader, value, rest, used_as, route),
        _ if route.is_through_shell() && !rest.starts_with("//") => {}
        _ => {
            let known = REMOTE_SCHEMES.into_iter().filter(|scheme| is_known(scheme));
            let hint = fmt::from_fn(|formatter| write!(formatter, "use {}", alternatives(known.clone())));
            reader.refuse(value, "has a URI scheme that this release of Ray cannot fetch", hint);
        }
    }
}

/// Splits the scheme from the rest of a URI, as Python's `urlparse` does.
fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once(':').filter(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}

fn check_path(reader: &mut Reader, value: Setting, path: &str, route: Route) {
    const HINT: &str = "use the URI of an archive, or build the code into the image";
    match route {
        Route::Http if path.is_empty() && value.key == "working_dir" => {}
        Route::Http => reader.refuse(value, "is a local path, which is not uploaded in HTTPMode", HINT),
        Route::Serve => reader.refuse(value, "is a local path, which Ray Serve does not accept", HINT),
        _ if path.starts_with("git@") => {
            reader.refuse_if(false, value, "is a Git remote, which Ray cannot fetch", HINT)
        }
        _ => {}
    }
}

fn check_archive(reader: &mut Reader, value: Setting, location: &str, used_as: Use, route: Route) {
    let ray = reader.ray;
    let location = location.split(['?', '#']).next().unwrap_or(location);
    // Older releases refuse a wheel as the working directory only in the submitter.
    let lets_wheel_pass = || !route.is_through_shell() && !ray.has("archive by field");
    let is_known = |archive: &&str| match *archive {
        ".zip" => true,
        ".whl" => used_as == Use::Module,
        archive => ray.has(&format!("archive {archive}")),
    };
    let archive = ARCHIVES.into_iter().find(|archive| location.ends_with(archive));
    if archive.is_some_and(|archive| is_known(&archive) || (archive == ".whl" && lets_wheel_pass())) {
        return;
    }
    let hint = fmt::from_fn(|formatter| {
        write!(formatter, "point it at a file that ends in {}", alternatives(ARCHIVES.into_iter().filter(is_known)))
    });
    // Ray drops what follows a semicolon for some schemes, and a last slash in some releases.
    let may_pass = location.contains(';') || ARCHIVES.iter().any(|end| location.trim_end_matches('/').ends_with(end));
    if may_pass && archive.is_none() {
        reader.refuse_if(false, value, "is not an archive that this release of Ray can unpack", hint);
    } else {
        reader.refuse(value, "is not an archive that this release of Ray can unpack", hint);
    }
}
