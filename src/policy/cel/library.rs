//! Calls into the CEL library, for its conversions and its string extension.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, Expr};
use cel::objects::Key as LibraryKey;
use cel::{Context, Env, ExecutionError, IdedExpr};

use super::cost;
use super::value::{Key, Outcome, Value};
use crate::policy::unjudged::Unjudged;

/// The cost of setting up one call into the library.
const STEPS_PER_CALL: usize = 300;
/// The most bytes that `format` can produce for one number.
const BYTES_PER_NUMBER: usize = 512;
/// The memory that `split` uses for each part, counting both the library's copy and anteroom's.
const BYTES_PER_PART: usize = 128;

static LIBRARY: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut library = Env::stdlib();
    library.add_extension(cel::extensions::strings).expect("the extension is added once");
    Arc::new(library)
});

#[derive(Debug)]
pub struct LibraryFunction {
    pub name: String,
    /// A call of the function, with the variables `_0`, `_1` and so on as its operands.
    call: IdedExpr,
}

impl LibraryFunction {
    pub fn find(name: &str, is_method: bool, operands: usize) -> Option<Self> {
        let mut variables = (0..operands).map(|index| IdedExpr { id: 0, expr: Expr::Ident(format!("_{index}")) });
        let target = if is_method { variables.next().map(Box::new) } else { None };
        let call = CallExpr { func_name: name.to_owned(), target, args: variables.collect() };
        let function = Self { name: name.to_owned(), call: IdedExpr { id: 0, expr: Expr::Call(call) } };
        // The library has no list of its functions, so a trial call tells whether the function exists.
        match function.resolve(vec![cel::Value::Null; operands]) {
            Err(ExecutionError::UndeclaredReference(_)) => None,
            _ => Some(function),
        }
    }

    pub fn call<'a>(&self, operands: &[Value<'a>]) -> Outcome<'a> {
        cost::charge(STEPS_PER_CALL, 0)?;
        self.charge_for_growth(operands)?;
        let operands = operands.iter().map(exported).collect::<Result<_, _>>()?;
        match self.resolve(operands) {
            Ok(result) => imported(&result),
            Err(ExecutionError::NoSuchOverload(_) | ExecutionError::UnexpectedType { .. }) => Err(Unjudged::WrongType),
            Err(_) => Err(Unjudged::Failed),
        }
    }

    fn resolve(&self, operands: Vec<cel::Value>) -> Result<cel::Value, ExecutionError> {
        let mut context = Context::with_env(Arc::clone(&LIBRARY));
        for (index, operand) in operands.into_iter().enumerate() {
            context.add_variable_from_value(format!("_{index}"), operand);
        }
        context.resolve(&self.call)
    }

    /// Charges extra for the functions whose work or output can outgrow their operands. Exporting the operands pays
    /// only for linear work.
    fn charge_for_growth(&self, operands: &[Value<'_>]) -> Result<(), Unjudged> {
        let occurrences = |text: &str, part: &str| {
            cost::scan(text.len())?;
            Ok::<_, Unjudged>(text.matches(part).count())
        };
        match (self.name.as_str(), operands) {
            ("indexOf" | "lastIndexOf", [Value::String(text), Value::String(part), ..]) => {
                cost::charge(text.len().saturating_mul(1 + part.len() / 8), 4 * (text.len() + part.len()))
            }
            ("replace", [Value::String(text), Value::String(old), Value::String(new), ..]) => {
                cost::new_text(occurrences(text, old)?.saturating_mul(new.len()))
            }
            ("split", [Value::String(text), Value::String(separator), ..]) => {
                cost::new_text(occurrences(text, separator)? * BYTES_PER_PART)
            }
            ("join", [list, Value::String(separator)]) => {
                cost::new_text(list.items()?.len().saturating_mul(separator.len()))
            }
            ("format", [_, list]) => cost::new_text(list.items()?.len() * BYTES_PER_NUMBER),
            _ => Ok(()),
        }
    }
}

fn exported(value: &Value<'_>) -> Result<cel::Value, Unjudged> {
    cost::new_item()?;
    Ok(match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Int(number) => cel::Value::Int(*number),
        Value::UInt(number) => cel::Value::UInt(*number),
        Value::Double(number) => cel::Value::Float(*number),
        Value::String(text) => {
            // Most functions go through a string character by character.
            cost::charge(text.len(), text.len())?;
            (**text).into()
        }
        Value::Bytes(bytes) => {
            cost::charge(bytes.len(), bytes.len())?;
            cel::Value::Bytes(Arc::new(bytes.to_vec()))
        }
        Value::List(_) | Value::JsonList(_) => {
            let items = value.items()?.map(|item| exported(&item));
            cel::Value::List(Arc::new(items.collect::<Result<_, _>>()?))
        }
        Value::Map(_) | Value::JsonObject(_) | Value::Record(..) => {
            let mut entries = std::collections::HashMap::new();
            for key in value.items()? {
                let entry = exported(&value.get(&key)?.unwrap_or(Value::Null))?;
                entries.insert(exported_key(key.as_key().ok_or(Unjudged::WrongType)?)?, entry);
            }
            entries.into()
        }
        Value::Duration(_) | Value::Type(_) | Value::Optional(_) => return Err(Unjudged::WrongType),
    })
}

fn exported_key(key: Key<'_>) -> Result<LibraryKey, Unjudged> {
    Ok(match key {
        Key::Bool(flag) => LibraryKey::Bool(flag),
        Key::Int(number) => LibraryKey::Int(number),
        Key::String(text) => {
            cost::new_text(text.len())?;
            LibraryKey::String(Arc::new(text.to_string()))
        }
    })
}

fn imported<'a>(value: &cel::Value) -> Outcome<'a> {
    match value {
        cel::Value::Bool(flag) => Ok(Value::Bool(*flag)),
        cel::Value::Int(number) => Ok(Value::Int(*number)),
        cel::Value::UInt(number) => Ok(Value::UInt(*number)),
        cel::Value::Float(number) => Ok(Value::Double(*number)),
        cel::Value::String(text) => Value::copy_of(text),
        cel::Value::Bytes(bytes) => cost::new_text(bytes.len()).map(|()| Value::Bytes(bytes.as_slice().into())),
        cel::Value::List(items) => Value::list(items.iter().map(imported)),
        _ => Err(Unjudged::WrongType),
    }
}
