//! Objects whose verdicts are known.

use anteroom::model::Kind;
use anteroom::rules::example::healthy;
use serde_json::Value;

pub fn valid() -> Value {
    healthy(Kind::JobSet)
}
