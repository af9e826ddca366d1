//! An exception, which turns some denials into warnings until its last day.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Deserializer};

use crate::model::values::pattern::{Pattern, any_matches};
use crate::model::wording::quoted;
use crate::rules::{Finding, Waiver};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub rules: Vec<Pattern>,
    /// The namespaces that the exception covers, or all if the key is absent. A null or empty list covers none.
    #[serde(default, deserialize_with = "listed")]
    pub namespaces: Option<Vec<Pattern>>,
    /// The names of the workloads that the exception covers, or all if the key is absent. A null or empty list covers
    /// none.
    #[serde(default, deserialize_with = "listed")]
    pub names: Option<Vec<Pattern>>,
    until: LastDay,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct LastDay {
    date: Date,
    end: Timestamp,
}

impl Exception {
    /// When the exception expires, which is at the end of its last day in UTC.
    pub fn ends(&self) -> Timestamp {
        self.until.end
    }

    pub fn covers(&self, finding: &Finding, namespace: Option<&str>, name: Option<&str>, now: Timestamp) -> bool {
        now < self.ends()
            && self.rules.iter().any(|pattern| pattern.matches(finding.rule.id))
            && self.namespaces.as_ref().is_none_or(|patterns| any_matches(patterns, namespace))
            && self.names.as_ref().is_none_or(|patterns| any_matches(patterns, name))
    }

    pub fn waiver(&self) -> Waiver {
        Waiver::Exception { until: self.until.date, reason: self.reason.clone() }
    }
}

fn listed<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Pattern>>, D::Error> {
    Option::deserialize(deserializer).map(|patterns| Some(patterns.unwrap_or_default()))
}

impl TryFrom<String> for LastDay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let read = || -> Result<Self, jiff::Error> {
            let date = Date::strptime("%Y-%m-%d", &text)?;
            Ok(Self { date, end: date.tomorrow()?.to_zoned(TimeZone::UTC)?.timestamp() })
        };
        match read() {
            // A two-digit year is refused, since `27-01-31` would parse as a day in the year 27.
            Ok(day) if day.date.year() >= 2000 => Ok(day),
            _ => Err(format!("{} is not a date; write the last day, such as 2027-01-31", quoted(&text))),
        }
    }
}
