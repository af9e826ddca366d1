//! Evaluating an expression over one workload, at a bounded cost.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::common::types::DYN_TYPE;
use cel::common::value::CowVal;
use cel::objects::Key;
use cel::{Context, Env, ExecutionError, IdedExpr, Value};

use super::analysis::CHARGE;
use super::fields::{CONTAINER, Each, Field, GROUP, Place, WORKLOAD};
use super::reads::Reads;
use crate::model::wording::{one_line, quoted};
use crate::model::{Field as _, Opaque, budget};
use crate::policy::subject::Subject;
use crate::policy::update::{Violation, Violations};

/// Evaluations and turns of loops, for one policy and one workload.
const MAX_STEPS: usize = 20_000;
/// One step may go through all that the expression reads, so steps times values is bounded too.
const MAX_WORK: usize = 100_000_000;
/// The fields whose values a message shows. Others, such as `env`, may hold secrets.
const SHOWN: [&str; 7] = ["image", "minPods", "pods", "maxPods", "cpus", "memory", "gpus"];

/// Why an expression has no answer. None repeats a value from the object.
#[derive(Debug, thiserror::Error)]
pub enum Unjudged {
    #[error("the workload is too large for it")]
    TooCostly,
    #[error("its expression reads {0}, which is not there")]
    Missing(String),
    #[error("its expression gives neither true nor false")]
    NoBoolean,
    #[error(
        "its expression combines values of types that do not go together; cpus is a double, and memory and gpus are integers"
    )]
    Types,
    #[error("its expression fails on this workload")]
    Failed,
}

pub fn library() -> &'static Arc<Env> {
    static LIBRARY: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut library = Env::stdlib();
        library.add_extension(cel::extensions::strings).expect("the extension is added once");
        library.add_overload(CHARGE, CHARGE, vec![DYN_TYPE], charge).expect("the name is unused");
        Arc::new(library)
    });
    &LIBRARY
}

fn charge<'b, 'v>(mut arguments: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let range = arguments.remove(0);
    let turns = range.as_sizer().map_or(0, |range| *range.size().inner() as usize);
    if budget::spend(turns) { Ok(range) } else { Err(ExecutionError::function_error(CHARGE, "too costly")) }
}

/// The library has no list of its functions, so this calls one and sees what kind of error comes back.
pub fn is_declared((name, has_target, arguments): &(String, bool, usize)) -> bool {
    let null = IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Null) };
    let target = has_target.then(|| Box::new(null.clone()));
    let call = CallExpr { func_name: name.clone(), target, args: vec![null; *arguments] };
    let outcome = Context::with_env(Arc::clone(library())).resolve(&IdedExpr { id: 0, expr: Expr::Call(call) });
    !matches!(outcome, Err(ExecutionError::UndeclaredReference(_)))
}

/// One place at which the expression must hold, with its own variables.
struct Case<'s, 'a> {
    place: Place<'s, 'a>,
    group: Value,
    container: Value,
}

/// The violations, and why those of them that have no answer have none.
pub fn evaluate<'a>(
    source: &str,
    parsed: &IdedExpr,
    reads: &Reads,
    each: Each,
    subject: &Subject<'a>,
) -> Result<(Violations<'a>, Vec<Unjudged>), Unjudged> {
    let read = |each: Each, fields: &[Field], place: Place<'_, '_>| {
        reads.fields.get(each.variable()).map_or(Value::Null, |reads| reads.of_record(fields, place))
    };
    let top = Place { subject, measured: None, container: None };
    let workload = read(Each::Workload, WORKLOAD, top);
    let object = reads.fields.get("object").map(|reads| reads.of_node(subject.workload.object::<Opaque<'_>>().node()));
    let (object, mut cases) = (object.unwrap_or(Value::Null), Vec::new());
    let mut size = size_of(&workload) + size_of(&object);
    if each == Each::Workload {
        cases.push(Case { place: top, group: Value::Null, container: Value::Null });
    }
    for place in top.groups().filter(|_| each != Each::Workload) {
        let group = read(Each::Group, GROUP, place);
        size += size_of(&group);
        if each == Each::Group {
            cases.push(Case { place, group, container: Value::Null });
            continue;
        }
        for place in place.containers() {
            let container = read(Each::Container, CONTAINER, place);
            size += size_of(&container);
            cases.push(Case { place, group: group.clone(), container });
        }
    }

    let mut context = Context::with_env(Arc::clone(library()));
    context.add_variable_from_value("workload", workload.clone());
    context.add_variable_from_value("object", object.clone());
    let (mut violations, mut causes) = (Vec::new(), Vec::new());
    budget::within(MAX_STEPS.min(MAX_WORK / size), || {
        cases.iter().try_for_each(|case| {
            match holds(source, parsed, &context, case) {
                Ok(true) => {}
                Ok(false) => violations.push(violation(source, case, &workload)),
                Err(Unjudged::TooCostly) => return Err(Unjudged::TooCostly),
                Err(cause) => {
                    let shown = format!(" (it cannot be checked, since {cause})");
                    violations.push(violation(source, case, &workload).showing(shown));
                    causes.push(cause);
                }
            }
            Ok(())
        })
    })?;
    // More Pods of a group enlarge whatever is wrong with it.
    let reads_groups = reads.fields.get("workload").is_some_and(|workload| workload.fields.contains_key("groups"));
    let pods = if reads_groups { top.pods(|group| group.count.most) } else { Value::Null };
    Ok((Violations::from_iter(violations).sharing(vec![workload, object, pods]), causes))
}

fn holds(source: &str, parsed: &IdedExpr, outer: &Context<'_, '_>, case: &Case<'_, '_>) -> Result<bool, Unjudged> {
    // A group is copied for each of its containers.
    if !budget::spend(1 + size_of(&case.group) / 16) {
        return Err(Unjudged::TooCostly);
    }
    let mut context = outer.new_inner_scope();
    context.add_variable_from_value("group", case.group.clone());
    context.add_variable_from_value("container", case.container.clone());
    match context.resolve(parsed) {
        Ok(Value::Bool(holds)) => Ok(holds),
        Ok(_) => Err(Unjudged::NoBoolean),
        Err(ExecutionError::FunctionError { function, .. }) if function == CHARGE => Err(Unjudged::TooCostly),
        // A key that the expression does not spell comes from the object, and may be a secret.
        Err(ExecutionError::NoSuchKey(key)) if !source.contains(key.as_str()) => Err(Unjudged::Missing("a key".into())),
        Err(ExecutionError::NoSuchKey(key)) => Err(Unjudged::Missing(quoted(&key).to_string())),
        Err(
            ExecutionError::NoSuchOverload(_)
            | ExecutionError::ValuesNotComparable(..)
            | ExecutionError::UnsupportedBinaryOperator(..)
            | ExecutionError::UnexpectedType { .. },
        ) => Err(Unjudged::Types),
        Err(_) => Err(Unjudged::Failed),
    }
}

fn violation<'a>(source: &str, case: &Case<'_, 'a>, workload: &Value) -> Violation<'a> {
    let Place { subject, container, .. } = case.place;
    let group = case.place.group();
    let (what, field) = match (group, container) {
        (Some(group), Some(container)) => {
            let field = container.written.map_or(group.entry, |written| Opaque::view(written.node()));
            (format!("container {} of {}", quoted(container.name), quoted(group.name)), field)
        }
        (Some(group), None) => (format!("the group {}", quoted(group.name)), group.entry),
        (None, _) => ("the workload".to_owned(), subject.workload.spec()),
    };
    let message = format!("{what} does not meet this site's requirement {}", one_line(source.trim(), 200));
    let pods = group.map_or(0, |group| group.count.most);
    let variables = [("workload", workload), ("group", &case.group), ("container", &case.container)];
    let values: Vec<_> = variables.into_iter().flat_map(|(name, record)| shown(name, record)).collect();
    Violation::new(&what, field, message, "change it, or ask an administrator for an exception")
        .with_extent(vec![pods.into(), case.group.clone(), case.container.clone()])
        .showing(if values.is_empty() { String::new() } else { format!(" ({})", values.join(", ")) })
}

/// `group.gpus is 8`, for the sums and images that the expression reads.
fn shown(path: &str, record: &Value) -> Vec<String> {
    let Value::Map(fields) = record else { return Vec::new() };
    let own = SHOWN.into_iter().filter_map(|name| match fields.map.get(&Key::from(name))? {
        Value::Int(number) => Some(format!("{path}.{name} is {number}")),
        Value::Float(number) => Some(format!("{path}.{name} is {number}")),
        Value::String(text) => Some(format!("{path}.{name} is {}", quoted(text))),
        _ => None,
    });
    own.chain(fields.map.get(&Key::from("pod")).into_iter().flat_map(|pod| shown(&format!("{path}.pod"), pod)))
        .collect()
}

/// The number of values, with a long text as several.
fn size_of(value: &Value) -> usize {
    1 + match value {
        Value::List(items) => items.iter().map(size_of).sum(),
        Value::Map(fields) => fields.map.values().map(size_of).sum(),
        Value::String(text) => text.len() / 16,
        _ => 0,
    }
}
