//! Edits of an object by field paths, written as findings write them: `workerGroupSpecs[1].rayStartParams[num-cpus]`.

use serde_json::{Map, Value};

/// `path` from the object's root. It starts from `at`, unless it begins with a slash.
pub fn absolute(at: &str, path: &str) -> String {
    path.strip_prefix('/').map_or_else(|| format!("{at}.{path}"), str::to_owned)
}

/// The inverse of [`absolute`].
pub fn relative(at: &str, path: &str) -> String {
    let inside = path.strip_prefix(at).and_then(|rest| rest.strip_prefix('.'));
    inside.map_or_else(|| format!("/{path}"), str::to_owned)
}

fn steps(path: &str) -> Vec<&str> {
    let (mut steps, mut rest) = (Vec::new(), path);
    while !rest.is_empty() {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']').unwrap_or_else(|| panic!("{path} lacks a ]")),
            None => rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())),
        };
        steps.push(step);
        rest = after.strip_prefix('.').unwrap_or(after);
    }
    steps
}

pub fn get<'a>(object: &'a Value, path: &str) -> &'a Value {
    steps(path)
        .into_iter()
        .fold(object, |value, step| if value.is_array() { &value[index(step)] } else { &value[step] })
}

/// Sets each path to its value, in order. Null removes, and the index after a list's last appends.
pub fn apply(object: &mut Value, at: &str, edit: &Map<String, Value>) {
    for (path, value) in edit {
        let path = absolute(at, path);
        let steps = steps(&path);
        let (last, parents) = steps.split_last().expect("a path is not empty");
        let parent = parents.iter().fold(&mut *object, |value, step| match value {
            Value::Array(items) => &mut items[index(step)],
            _ => &mut value[step],
        });
        match (parent, value) {
            (Value::Array(items), Value::Null) => drop(items.remove(index(last))),
            (Value::Array(items), _) if index(last) == items.len() => items.push(value.clone()),
            (Value::Array(items), _) => items[index(last)] = value.clone(),
            (Value::Object(fields), Value::Null) => assert!(fields.shift_remove(*last).is_some(), "there is no {path}"),
            (parent, _) => parent[last] = value.clone(),
        }
    }
}

fn index(step: &str) -> usize {
    step.parse().unwrap_or_else(|_| panic!("{step:?} is no index of a list"))
}
