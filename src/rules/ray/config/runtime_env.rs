//! A runtime environment, wherever it stands.

use super::Shape::{Custom, Flag, List, Map, Text};
use super::uri::{self, Use};
use super::{Model, Reader, Shape, Typing, Unknown, key};
use crate::rules::prelude::{Fixable, closest, did_you_mean};
use crate::rules::ray::yaml_text::Setting;

/// How a runtime environment gets to Ray.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Through `ray job submit`, which uploads local paths and drops what is empty.
    Submitter,
    Http,
    Serve,
}

impl Route {
    pub(super) fn is_through_shell(self) -> bool {
        self == Self::Submitter
    }
}

const INSTALLERS: [&str; 3] = ["conda", "pip", "uv"];
const IMAGES: [&str; 2] = ["image_uri", "container"];

const RUNTIME_ENV: Model = Model::unchanging(
    Unknown::Ignored,
    &[
        key("conda", Custom(conda)).or_null(),
        key("config", Shape::Model(&CONFIG)).or_null(),
        key("container", Shape::Any),
        key("env_vars", Shape::Any),
        key("excludes", List(&Text)).or_null(),
        key("image_uri", Shape::Any),
        key("java_jars", Shape::Any),
        key("pip", Custom(|reader, value| installer(reader, value, &PIP))).or_null(),
        key("preload_modules", Custom(preload_modules)).or_null(),
        key("py_executable", Shape::Any),
        key("py_modules", Shape::Any),
        key("uv", Custom(|reader, value| installer(reader, value, &UV))).or_null(),
        key("worker_process_setup_hook", Shape::Any),
        key("working_dir", Shape::Any),
    ],
)
.with(&[one_installer, nothing_beside_image, misspellings]);

const CONFIG: Model = Model::unchanging(
    Unknown::Ignored,
    &[
        key("eager_install", Flag),
        key("log_files", List(&Text)).or_null(),
        key("setup_timeout_seconds", Custom(setup_timeout)),
    ],
);

const PIP: Model = Model::closed(
    "pip",
    &[
        key("packages", Custom(|reader, value| packages(reader, value, true))).required(),
        key("pip_check", Flag),
        key("pip_install_options", List(&Text)),
        key("pip_version", Text),
    ],
);

const UV: Model = Model::closed(
    "uv",
    &[
        key("packages", Custom(|reader, value| packages(reader, value, false))).required(),
        key("uv_check", Flag),
        key("uv_pip_install_options", List(&Text)),
        key("uv_version", Text),
    ],
);

/// Reports what Ray refuses or ignores in `environment`. Nothing is said unless it is a mapping.
pub fn check(reader: &mut Reader, environment: Setting, route: Route) {
    if !environment.is_mapping() {
        return;
    }
    reader.typed(Typing::Python, |reader| {
        reader.check(environment, Shape::Model(&RUNTIME_ENV));
        for entry in environment.entries() {
            check_by_route(reader, entry, route);
        }
    });
}

/// Returns the known options that `environment` sets, for finding conflicts. They are few, however large the mapping
/// is.
pub fn known_entries(environment: Setting<'_>) -> Vec<Setting<'_>> {
    let counts = |entry: &Setting| if IMAGES.contains(&entry.key) { !entry.is_falsy() } else { !entry.is_null() };
    environment.entries().filter(|entry| RUNTIME_ENV.key(entry.key).is_some() && counts(entry)).collect()
}

/// Reports entries of `own` that conflict with the `inherited` ones. An entry is inherited unless `own` has the same
/// key.
pub fn check_overlay(reader: &mut Reader, inherited: &[Setting], own: Setting) {
    let excludes = |one: &str, other: &str| {
        (IMAGES.contains(&one) && !suits_image(other)) || (INSTALLERS.contains(&one) && INSTALLERS.contains(&other))
    };
    let taken_over = inherited.iter().filter(|entry| own.get(entry.key).is_none());
    for entry in known_entries(own) {
        if let Some(other) =
            taken_over.clone().find(|other| excludes(entry.key, other.key) || excludes(other.key, entry.key))
        {
            let predicate = format_args!("cannot be combined with the application's {}, which it inherits", other.key);
            let hint = "move the application's settings to the deployments that need them";
            reader.refuse_if(false, entry, predicate, hint);
        }
    }
}

fn check_by_route(reader: &mut Reader, entry: Setting, route: Route) {
    match entry.key {
        // Serve looks through this list before Ray drops what is empty.
        "py_modules" if route == Route::Serve && entry.is_null() => reader.check(entry, List(&Text)),
        _ if entry.is_null() => {}
        "working_dir" => uri::check(reader, entry, Use::WorkingDir, route),
        "py_modules" if entry.is_list() => entry.items().for_each(|each| uri::check(reader, each, Use::Module, route)),
        "py_modules" => reader.check(entry, List(&Text)),
        "env_vars" if entry.is_mapping() => reader.check(entry, Map(&Text)),
        "env_vars" => {
            let is_dropped = route != Route::Http && (entry.is_list() || entry.as_str().is_some()) && entry.is_falsy();
            if !is_dropped {
                reader.mistyped(entry, "a mapping", "write each variable as NAME: \"value\"");
            }
        }
        "worker_process_setup_hook" | "py_executable" | "image_uri"
            if entry.as_str().is_none() && !entry.is_falsy() =>
        {
            let is_certain = entry.key == "worker_process_setup_hook" && route == Route::Submitter;
            reader.refuse_if(
                is_certain,
                entry,
                format_args!("is {} but must be a string", entry.kind()),
                "write one string",
            );
        }
        _ => {}
    }
}

fn one_installer(reader: &mut Reader, environment: Setting) {
    let mut installers = INSTALLERS.into_iter().filter_map(|key| environment.given(key));
    if let (Some(one), Some(other)) = (installers.next(), installers.next()) {
        let hint = if one.key == "conda" {
            "list pip packages among conda's dependencies"
        } else {
            "keep only one of the two"
        };
        reader.refuse(other, format_args!("cannot be combined with {}", one.key), hint);
    }
}

fn suits_image(key: &str) -> bool {
    matches!(key, "config" | "env_vars")
}

fn nothing_beside_image(reader: &mut Reader, environment: Setting) {
    let mut images = IMAGES.into_iter().filter_map(|key| environment.get(key));
    let Some(image) = images.find(|image| !image.is_falsy()) else { return };
    let mut others = environment.entries().filter(|entry| entry.key != image.key && !entry.is_null());
    if let Some(other) = others.find(|entry| !suits_image(entry.key)) {
        let hint = "build it into the image; only env_vars and config can be used with an image";
        reader.refuse(other, format_args!("cannot be combined with {}", image.key), hint);
    }
}

/// Warns of keys that look like a misspelt option. Other unknown keys pass, because plugins add keys of their own.
fn misspellings(reader: &mut Reader, environment: Setting) {
    for entry in environment.entries().filter(|entry| RUNTIME_ENV.key(entry.key).is_none()) {
        if reader.takes_unknown_key()
            && let Some(near) = closest(entry.key, RUNTIME_ENV.names())
        {
            reader.warn(
                entry,
                "is not a runtime_env option, so Ray ignores it",
                did_you_mean(near).unsafe_fix(entry.rename(environment, near)),
            );
        }
    }
}

fn conda(reader: &mut Reader, value: Setting) {
    if !value.is_mapping() && value.as_str().is_none() {
        reader.mistyped(value, "a mapping or a name", "put the packages under \"dependencies:\"");
    }
}

fn installer(reader: &mut Reader, value: Setting, options: &'static Model) {
    if value.is_mapping() {
        reader.check(value, Shape::Model(options));
    } else {
        value.items().for_each(|package| reader.check(package, Text));
        packages(reader, value, true);
    }
}

fn packages(reader: &mut Reader, value: Setting, takes_file: bool) {
    match value.as_str() {
        Some(path) if takes_file && path.contains(['.', '/', '$']) && !path.contains(['=', ' ', '\n']) => {}
        Some(_) if takes_file => {
            let predicate = "is one string, which Ray reads as the path of a requirements file";
            reader.refuse_if(false, value, predicate, "write the packages as a list");
        }
        _ if value.is_list() => value.items().for_each(|item| requirement(reader, item, value.key != "packages")),
        _ => reader.check(value, List(&Text)),
    }
}

/// Checks one Python requirement. If `is_type_checked`, the caller has already reported one that is not a string.
fn requirement(reader: &mut Reader, value: Setting, is_type_checked: bool) {
    const HINT: &str =
        "write \"-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/requirements.txt\", and in a RayJob use HTTPMode";
    match value.as_str().map(str::trim) {
        None if is_type_checked => {}
        None if value.is_list() || value.is_mapping() => reader.check(value, Text),
        None => {
            reader.refuse_if(false, value, format_args!("is {} but must be a string", value.kind()), "name a package")
        }
        Some(line) if line.ends_with(".txt") && !line.starts_with('-') && !line.contains(' ') => {
            reader.refuse_if(false, value, "is a file name but pip expects a package", HINT);
        }
        Some(line) => {
            let file = line.strip_prefix("-r ").map(str::trim_start);
            if file.is_some_and(|file| !file.starts_with(['/', '$']) && !file.contains("://")) {
                reader.refuse_if(false, value, "has a relative path, which pip does not look for in working_dir", HINT);
            }
        }
    }
}

fn preload_modules(reader: &mut Reader, value: Setting) {
    if !reader.ray.has("runtime_env preload_modules") {
        return;
    }
    reader.check(value, List(&Text));
    let is_identifier = |part: &str| {
        part.starts_with(|first: char| !first.is_ascii_digit())
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_' || !letter.is_ascii())
    };
    for module in value.items() {
        if module.as_str().is_some_and(|name| !name.trim().split('.').all(is_identifier)) {
            reader.refuse(module, "is not a valid module name", "write it as you would import it");
        }
    }
}

fn setup_timeout(reader: &mut Reader, value: Setting) {
    match reader.typing.integer(value) {
        Some(seconds) if seconds <= 0.0 && seconds != -1.0 => {
            reader.refuse(value, format_args!("is {seconds}"), "use more than 0, or -1 for no timeout");
        }
        _ => reader.check(value, Shape::Integer(super::ANY_NUMBER)),
    }
}
