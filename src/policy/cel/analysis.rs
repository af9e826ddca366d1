//! One pass over a parsed expression, which learns what it reads and makes each of its loops pay for its steps.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, operators};

use super::fields::ROLES;
use super::reads::Reads;
use crate::model::Kind;
use crate::model::wording::{pick_one, quoted};

/// Takes a loop's range, charges for it, and gives it back. No expression can spell this name.
pub const CHARGE: &str = "@charge";
/// Evaluation recurses, on a thread with an ordinary stack.
pub const MAX_DEPTH: u16 = 32;
pub const VARIABLES: [&str; 4] = ["workload", "group", "container", "object"];
const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// The way from the variables to a value. `None` is a step to any item.
type Path = Vec<Option<String>>;

#[derive(Default)]
pub struct Analysis {
    /// Its fields are the variables.
    pub reads: Reads,
    /// Each named function: its name, whether it has a target, and the number of its arguments.
    pub calls: Vec<(String, bool, usize)>,
    /// The variables of the enclosing loops, each with the items that it stands for if those are known.
    locals: Vec<(String, Option<Path>)>,
    depth: u16,
    removes_short_circuits: bool,
}

impl Analysis {
    /// One that also turns each `&&` and `||` into `==`, which takes the same operands and evaluates both.
    pub fn without_short_circuits() -> Self {
        Self { removes_short_circuits: true, ..Self::default() }
    }

    /// Notes that the value of `expression` is used as it is.
    pub fn consume(&mut self, expression: &mut IdedExpr) -> Result<(), String> {
        if let Some(path) = self.follow(expression)? {
            self.touch(&path).whole = true;
        }
        Ok(())
    }

    fn touch(&mut self, path: &[Option<String>]) -> &mut Reads {
        path.iter().fold(&mut self.reads, |reads, step| match step {
            Some(name) => reads.fields.entry(name.clone()).or_default(),
            None => reads.items.get_or_insert_default(),
        })
    }

    fn step(&mut self, from: &mut IdedExpr, step: Option<String>) -> Result<Option<Path>, String> {
        let path = self.follow(from)?.map(|path| [path, vec![step]].concat());
        Ok(path.inspect(|path| _ = self.touch(path)))
    }

    /// The path that `expression` names, if it is no more than one.
    fn follow(&mut self, expression: &mut IdedExpr) -> Result<Option<Path>, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the expression has more than {MAX_DEPTH} levels; split it over several policies"));
        }
        self.depth += 1;
        let path = self.follow_operands(expression);
        self.depth -= 1;
        path
    }

    fn follow_operands(&mut self, expression: &mut IdedExpr) -> Result<Option<Path>, String> {
        match &mut expression.expr {
            Expr::Ident(name) => return self.variable(name),
            Expr::Select(select) => {
                let path = self.step(&mut select.operand, Some(select.field.clone()))?;
                return Ok(path.filter(|_| !select.test));
            }
            Expr::Call(call) => return self.call(call),
            Expr::Comprehension(comprehension) => return self.comprehension(comprehension),
            Expr::List(list) => list.elements.iter_mut().try_for_each(|item| self.consume(item))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.consume(&mut entry.key)?;
                        self.consume(&mut entry.value)?;
                    }
                }
            }
            Expr::Struct(message) => return Err(format!("{} is no type here", quoted(&message.type_name))),
            Expr::Literal(_) | Expr::Unspecified => {}
        }
        Ok(None)
    }

    fn variable(&self, name: &str) -> Result<Option<Path>, String> {
        match self.locals.iter().rev().find(|(local, _)| local == name) {
            Some((_, path)) => Ok(path.clone()),
            None if VARIABLES.contains(&name) => Ok(Some(vec![Some(name.to_owned())])),
            None if TYPE_NAMES.contains(&name) => Ok(None),
            None => Err(format!("{} is no variable here; {}", quoted(name), pick_one(name, VARIABLES))),
        }
    }

    fn call(&mut self, call: &mut CallExpr) -> Result<Option<Path>, String> {
        if call.func_name.starts_with(char::is_alphabetic) {
            self.calls.push((call.func_name.clone(), call.target.is_some(), call.args.len()));
        }
        if self.removes_short_circuits
            && [operators::LOGICAL_AND, operators::LOGICAL_OR].contains(&call.func_name.as_str())
        {
            call.func_name = operators::EQUALS.to_owned();
        }
        if let Some(pattern) = call.args.last().and_then(text).filter(|_| call.func_name == "matches") {
            regex_syntax::parse(&pattern).map_err(|_| format!("{} is no regular expression", quoted(&pattern)))?;
        }
        let mut operands: Vec<_> = call.target.as_deref_mut().into_iter().chain(&mut call.args).collect();
        match (call.func_name.as_str(), operands.as_mut_slice()) {
            (operators::INDEX | operators::OPT_INDEX | operators::OPT_SELECT, [container, key]) => {
                self.consume(key)?;
                return self.step(container, text(key));
            }
            (operators::IN, [key, container]) if text(key).is_some() => {
                // In a map this looks for a key, and in a list for an item.
                if let Some(path) = self.follow(container)? {
                    self.touch(&path).probed.extend(text(key));
                }
            }
            (operators::EQUALS | operators::NOT_EQUALS, [field, literal]) if text(literal).is_some() => {
                if let Some(path) = self.follow(field)? {
                    self.touch(&path).whole = true;
                    can_be(&path, &text(literal).unwrap_or_default())?;
                }
            }
            ("orValue", [optional, fallback]) if is_empty_list(fallback) => return self.follow(optional),
            ("size", [container]) => _ = self.step(container, None)?,
            (_, operands) => operands.iter_mut().try_for_each(|operand| self.consume(operand))?,
        }
        Ok(None)
    }

    fn comprehension(&mut self, comprehension: &mut ComprehensionExpr) -> Result<Option<Path>, String> {
        let item = self.step(&mut comprehension.iter_range, None)?;
        let range = std::mem::take(&mut comprehension.iter_range);
        comprehension.iter_range.expr =
            Expr::Call(CallExpr { func_name: CHARGE.into(), target: None, args: vec![range] });
        self.consume(&mut comprehension.accu_init)?;

        self.locals.extend([(comprehension.accu_var.clone(), None), (comprehension.iter_var.clone(), item.clone())]);
        // What `filter` gives is items of its range, whose fields can be followed further.
        let filtered = match filter_condition(comprehension) {
            Some(condition) => self.consume(condition).map(|()| item)?,
            None => self.consume(&mut comprehension.loop_step).map(|()| None)?,
        };
        self.locals.truncate(self.locals.len() - 2);
        Ok(filtered.map(|item| item[..item.len() - 1].to_vec()))
    }
}

/// An error if the field at `path` has only a few values, and `literal` is none of them.
fn can_be(path: &Path, literal: &str) -> Result<(), String> {
    let values = match path.iter().flatten().map(String::as_str).collect::<Vec<_>>()[..] {
        ["group", "role"] | ["workload", "groups", "role"] => ROLES.to_vec(),
        ["workload", "kind"] => Kind::ALL.map(Kind::name).to_vec(),
        _ => return Ok(()),
    };
    if values.contains(&literal) {
        Ok(())
    } else {
        Err(format!("it is never {}; {}", quoted(literal), pick_one(literal, values)))
    }
}

fn is_empty_list(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::List(list) if list.elements.is_empty())
}

fn text(expression: &IdedExpr) -> Option<String> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner().to_owned()),
        _ => None,
    }
}

/// The macro `filter` expands to the step `condition ? result + [item] : result`.
fn filter_condition(comprehension: &mut ComprehensionExpr) -> Option<&mut IdedExpr> {
    let Expr::Call(CallExpr { func_name, args, .. }) = &mut comprehension.loop_step.expr else { return None };
    let [condition, IdedExpr { expr: Expr::Call(append), .. }, _] = args.as_mut_slice() else { return None };
    let [_, IdedExpr { expr: Expr::List(added), .. }] = append.args.as_slice() else { return None };
    let keeps_item = matches!(added.elements.as_slice(), [IdedExpr { expr: Expr::Ident(name), .. }] if *name == comprehension.iter_var);
    (func_name == operators::CONDITIONAL && keeps_item).then_some(condition)
}
