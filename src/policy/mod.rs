//! The administrator's own rules. Unlike the built-in ones, they must hold against a user who wants round them.

mod cel;
mod exception;
mod images;
mod scope;
mod subject;
mod totals;
mod update;

use std::fmt::Display;

pub use exception::Exception;
use serde::Deserialize;
pub use update::only_shrinks;

use self::cel::{Each, Expression, Unjudged};
use self::images::Images;
use self::scope::Scope;
pub use self::scope::{Applies, Candidate};
pub use self::subject::Subject;
use self::totals::MaxTotal;
use self::update::{Change, Violation, Violations};
use crate::model::wording::{all_of, escaped, quoted};
use crate::model::{Field, Format, Opaque};
use crate::rules::{Report, Rule, SITE_PREFIX, Severity};
use crate::workload::Workload;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct Policy {
    pub id: PolicyId,
    pub scope: Scope,
    severity: Severity,
    form: Form,
    message: Option<String>,
    hint: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    RequireLabels(Vec<LabelKey>),
    Images(Images),
    MaxTotal(MaxTotal),
    Require(Expression, Each),
}

/// One entry of `policies`, as the file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Written {
    id: PolicyId,
    #[serde(default, rename = "match")]
    scope: Scope,
    severity: Option<Severity>,
    require_labels: Option<Vec<LabelKey>>,
    images: Option<Images>,
    max_total: Option<MaxTotal>,
    require: Option<Expression>,
    each: Option<Each>,
    message: Option<String>,
    hint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct PolicyId(String);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct LabelKey(String);

impl Policy {
    pub fn rule(&self) -> &'static Rule {
        let demand = match &self.form {
            Form::RequireLabels(keys) => format!("the label {}", all_of(keys.iter().map(|key| &key.0))),
            Form::Images(images) => images.to_string(),
            Form::MaxTotal(total) => total.to_string(),
            Form::Require(expression, each) => format!("`{expression}` of each {each}"),
        };
        let words = [&self.message, &self.hint].into_iter().flatten().map(|text| format!("\n\n{}", escaped(text)));
        let documentation = format!("This site requires {demand}.{}\n\n{}", words.collect::<String>(), self.scope);
        Rule::define(self.id.as_str(), self.severity, &documentation)
    }

    /// Reports what `new` violates. What the stored workload violated as much is a warning.
    pub fn check(&self, new: &Subject<'_>, old: Option<&Subject<'_>>, applies: Applies, report: &mut Report<'_>) {
        let violations = match self.violations(new) {
            Ok(violations) if violations.is_empty() => return,
            Ok(violations) => violations,
            Err(cause) => return self.refuse_unjudged(new.workload.spec::<Opaque<'_>>(), cause, report),
        };
        let stored = old.and_then(|old| self.violations(old).ok()).unwrap_or_default();
        report.under(self.rule(), |report| {
            for (violation, change) in violations.compared_with(&stored) {
                let message = match &self.message {
                    Some(message) if matches!(self.form, Form::Require(..)) => format!("{message}{}", violation.shown),
                    Some(message) => format!("{message}: {}", violation.message),
                    None => format!("{}{}", violation.message, violation.shown),
                };
                let hint = self.hint.as_ref().unwrap_or(&violation.hint);
                match applies {
                    _ if change == Change::Kept => report.inherited(violation.field, message, hint),
                    Applies::Yes if change == Change::Grown => {
                        let grown = "the stored object may stay as it is, but this update adds to the violation";
                        report.problem(violation.field, format_args!("{message} ({grown})"), hint);
                    }
                    Applies::InSomeNamespaces => {
                        let unknown = "if the policy selects its namespace, which --namespace would tell";
                        report.warning(violation.field, format_args!("{message} ({unknown})"), hint);
                    }
                    Applies::Yes => report.problem(violation.field, message, hint),
                    Applies::Perhaps => {
                        let unknown = "the namespace's labels are not known, so this policy is taken to apply";
                        report.problem(violation.field, format_args!("{message} ({unknown})"), hint);
                    }
                }
            }
        });
    }

    /// What cannot be judged would otherwise be a way round.
    pub fn refuse_unjudged<'d>(&self, field: impl Field<'d>, cause: impl Display, report: &mut Report<'_>) {
        let message = format_args!("this site's policy cannot be checked, since {cause}");
        report.under(self.rule(), |report| report.problem(field, message, "mend that, or ask an administrator"));
    }

    fn violations<'a>(&self, subject: &Subject<'a>) -> Result<Violations<'a>, Unjudged> {
        if !subject.is_measured && matches!(self.form, Form::MaxTotal(_) | Form::Require(..)) {
            return Err(Unjudged::TooCostly);
        }
        Ok(match &self.form {
            Form::RequireLabels(keys) => missing_labels(keys, subject.workload).collect(),
            Form::Images(images) => images.violations(subject.workload),
            Form::MaxTotal(total) => total.violations(subject),
            Form::Require(expression, each) => expression.violations(*each, subject)?,
        })
    }
}

fn missing_labels<'a>(keys: &[LabelKey], workload: &Workload<'a>) -> impl Iterator<Item = Violation<'a>> {
    let labels = workload.metadata.labels();
    let missing = keys.iter().filter(move |key| labels.get(&key.0).is_none_or(|value| value.is_empty()));
    missing.map(move |LabelKey(key)| {
        let field = labels.get(key).map_or(labels.node(), Field::node);
        let message = format!("this site requires the label {}", quoted(key));
        Violation::new(key, Opaque::view(field), message, "add it to metadata.labels, with a value")
    })
}

impl TryFrom<Written> for Policy {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let Written { id, scope, severity, require_labels, images, max_total, require, each, message, hint } = written;
        if each.is_some() && require.is_none() {
            return Err(format!("{id} has each, which goes only with require"));
        }
        if scope.kinds().next().is_none() {
            return Err(format!("{id} matches no kind; name some, or leave kinds out for all"));
        }
        if let Some(mistake) = images.as_ref().and_then(Images::mistake) {
            return Err(format!("{id}: {mistake}"));
        }
        let each = each.unwrap_or_default();
        if let Some(expression) = &require {
            expression.suits(each, scope.kinds()).map_err(|reason| format!("{id}: {reason}"))?;
        }
        let forms = [
            require_labels.filter(|keys| !keys.is_empty()).map(Form::RequireLabels),
            images.filter(|images| !images.is_empty()).map(Form::Images),
            max_total.filter(|total| !total.is_empty()).map(Form::MaxTotal),
            require.map(|expression| Form::Require(expression, each)),
        ];
        let [form] = <[Form; 1]>::try_from(forms.into_iter().flatten().collect::<Vec<_>>())
            .map_err(|_| format!("{id} needs exactly one of requireLabels, images, maxTotal and require, not empty"))?;
        Ok(Self { id, scope, severity: severity.unwrap_or(Severity::Deny), form, message, hint })
    }
}

impl PolicyId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PolicyId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        match id.strip_prefix(SITE_PREFIX) {
            Some(name) if Format::Label.accepts(name) => Ok(Self(id)),
            _ => Err(format!(
                "{} is no policy id; write {SITE_PREFIX} and lower-case words, as in site/gpu-cap",
                quoted(&id)
            )),
        }
    }
}

impl Display for PolicyId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl TryFrom<String> for LabelKey {
    type Error = String;

    fn try_from(key: String) -> Result<Self, String> {
        match Format::QualifiedName.check(&key) {
            Ok(()) => Ok(Self(key)),
            Err(flaw) => Err(format!("the label key {} {flaw}", quoted(&key))),
        }
    }
}
