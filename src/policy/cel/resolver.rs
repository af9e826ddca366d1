//! Turns the library's parse into [`Term`]s: variables, macros and functions are looked up once, here.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};

use super::cursor::Each;
use super::functions::Function;
use super::syntax::{Element, Junction, Loop, LoopBody, Syntax, Term};
use crate::model::wording::{one_line, pick_one, quoted};

/// The deepest nesting allowed in an expression. Evaluation is recursive, and runs on a thread with an ordinary stack.
const MAX_DEPTH: u16 = 32;
const VARIABLES: [&str; 4] = ["workload", "group", "container", "object"];
const TYPE_NAMES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
const LOOPS: [&str; 8] = ["all", "exists", "exists_one", "existsOne", "filter", "map", "optMap", "optFlatMap"];

pub fn parse(source: &str) -> Result<Term, String> {
    // An empty environment has no macros, so `all` and `has` stay as they are written.
    let parser = cel::Env::default().parser().max_recursion_depth(MAX_DEPTH);
    let parsed = parser.parse(source).map_err(|failure| match failure.errors.first() {
        Some(error) => format!("this is not valid CEL, at character {}: {}", error.pos.1, one_line(&error.msg, 120)),
        None => "this is not valid CEL".to_owned(),
    })?;
    Resolver::default().term(&parsed)
}

#[derive(Default)]
struct Resolver {
    /// The variables of the enclosing loops, the outermost first.
    locals: Vec<String>,
    depth: u16,
}

impl Resolver {
    fn term(&mut self, parsed: &IdedExpr) -> Result<Term, String> {
        if self.depth == MAX_DEPTH {
            return Err(format!("the expression has more than {MAX_DEPTH} levels; split it over several policies"));
        }
        self.depth += 1;
        let syntax = self.syntax(&parsed.expr)?;
        self.depth -= 1;
        Ok(Term { id: parsed.id, syntax })
    }

    fn boxed(&mut self, parsed: &IdedExpr) -> Result<Box<Term>, String> {
        self.term(parsed).map(Box::new)
    }

    fn syntax(&mut self, parsed: &Expr) -> Result<Syntax, String> {
        match parsed {
            Expr::Literal(literal) => Ok(Syntax::Literal(literal.clone())),
            Expr::Ident(name) => self.variable(name),
            Expr::Select(select) => {
                Ok(Syntax::Select { of: self.boxed(&select.operand)?, field: select.field.clone(), is_optional: false })
            }
            Expr::Call(call) => self.call(call),
            Expr::List(list) => {
                let mut items = Vec::new();
                for (index, item) in list.elements.iter().enumerate() {
                    items.push(Element { term: self.term(item)?, is_optional: list.optional_indices.contains(&index) });
                }
                Ok(Syntax::List(items))
            }
            Expr::Map(map) => {
                let mut entries = Vec::new();
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        let value = Element { term: self.term(&entry.value)?, is_optional: entry.optional };
                        entries.push((self.term(&entry.key)?, value));
                    }
                }
                Ok(Syntax::Map(entries))
            }
            Expr::Struct(message) => Err(format!("{} is not a known type", quoted(&message.type_name))),
            Expr::Comprehension(_) | Expr::Unspecified => Err("this is not valid CEL".to_owned()),
        }
    }

    fn variable(&self, name: &str) -> Result<Syntax, String> {
        if let Some(level) = self.locals.iter().rposition(|local| local == name) {
            return Ok(Syntax::Local { name: name.to_owned(), level });
        }
        match name {
            "workload" => Ok(Syntax::Variable(Each::Workload)),
            "group" => Ok(Syntax::Variable(Each::Group)),
            "container" => Ok(Syntax::Variable(Each::Container)),
            "object" => Ok(Syntax::Object),
            _ => match TYPE_NAMES.into_iter().find(|type_name| *type_name == name) {
                Some(type_name) => Ok(Syntax::TypeName(type_name)),
                None => Err(format!("{} is not a known variable; {}", quoted(name), pick_one(name, VARIABLES))),
            },
        }
    }

    fn call(&mut self, call: &CallExpr) -> Result<Syntax, String> {
        let name = call.func_name.as_str();
        Ok(match (name, call.target.as_deref(), call.args.as_slice()) {
            (operators::LOGICAL_NOT, None, [operand]) => Syntax::Not(self.boxed(operand)?),
            (operators::LOGICAL_AND | operators::LOGICAL_OR, None, [left, right]) => {
                let junction = if name == operators::LOGICAL_AND { Junction::And } else { Junction::Or };
                Syntax::Logic(junction, Box::new([self.term(left)?, self.term(right)?]))
            }
            (operators::CONDITIONAL, None, [condition, then, otherwise]) => {
                Syntax::Conditional(Box::new([self.term(condition)?, self.term(then)?, self.term(otherwise)?]))
            }
            (operators::INDEX | operators::OPT_INDEX, None, [of, key]) => {
                Syntax::Index { of: self.boxed(of)?, key: self.boxed(key)?, is_optional: name == operators::OPT_INDEX }
            }
            (operators::OPT_SELECT, None, [of, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }]) => {
                Syntax::Select { of: self.boxed(of)?, field: field.inner().to_owned(), is_optional: true }
            }
            (operators::HAS, None, [argument]) => match &argument.expr {
                Expr::Select(select) => Syntax::Has { of: self.boxed(&select.operand)?, field: select.field.clone() },
                _ => return Err("has() takes a field, as in has(object.spec.suspend)".to_owned()),
            },
            (_, Some(range), arguments) if LOOPS.contains(&name) => {
                let range = self.term(range)?;
                Syntax::Loop(Box::new(Loop { range, body: self.loop_body(name, arguments)? }))
            }
            (_, Some(IdedExpr { expr: Expr::Ident(namespace), .. }), arguments)
                if namespace == "optional" && !self.locals.contains(namespace) =>
            {
                self.function(&format!("optional.{name}"), None, arguments)?
            }
            (_, target, arguments) => self.function(name, target, arguments)?,
        })
    }

    fn function(&mut self, name: &str, target: Option<&IdedExpr>, arguments: &[IdedExpr]) -> Result<Syntax, String> {
        let mut operands = Vec::new();
        for operand in target.into_iter().chain(arguments) {
            operands.push(self.term(operand)?);
        }
        match Function::find(name, target.is_some(), operands.len()) {
            Some(function) => Ok(Syntax::Call(function, operands)),
            None => Err(format!("{} is not a known function", quoted(name))),
        }
    }

    fn loop_body(&mut self, name: &str, arguments: &[IdedExpr]) -> Result<LoopBody, String> {
        let usage = || format!("{name}() takes a variable and an expression, as in {name}(item, ...)");
        let [IdedExpr { expr: Expr::Ident(variable), .. }, rest @ ..] = arguments else { return Err(usage()) };
        self.locals.push(variable.clone());
        let body = match (name, rest) {
            ("all", [condition]) => LoopBody::Quantifier(Junction::And, self.term(condition)?),
            ("exists", [condition]) => LoopBody::Quantifier(Junction::Or, self.term(condition)?),
            ("exists_one" | "existsOne", [condition]) => LoopBody::ExistsOne(self.term(condition)?),
            ("filter", [condition]) => LoopBody::Collect { condition: Some(self.term(condition)?), transform: None },
            ("map", [transform]) => LoopBody::Collect { condition: None, transform: Some(self.term(transform)?) },
            ("map", [condition, transform]) => {
                LoopBody::Collect { condition: Some(self.term(condition)?), transform: Some(self.term(transform)?) }
            }
            ("optMap" | "optFlatMap", [transform]) => {
                LoopBody::MapOptional { transform: self.term(transform)?, is_flat: name == "optFlatMap" }
            }
            _ => return Err(usage()),
        };
        self.locals.pop();
        Ok(body)
    }
}
