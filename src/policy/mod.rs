//! The administrator's own rules. Unlike the built-in ones, they must hold against a user who wants to get round them.

mod assessment;
mod cel;
mod claims;
mod counts;
mod exception;
mod form;
mod images;
mod labels;
mod resource;
mod running_pods;
mod runtime_envs;
mod scope;
mod subject;
mod totals;
mod unjudged;
mod update;
mod violation;

use std::fmt::{self, Display};

use serde::Deserialize;

pub use self::assessment::{Applying, assess};
pub use self::cel::field_reference;
use self::cel::{Each, Expression};
pub use self::exception::Exception;
use self::form::Form;
use self::images::Images;
use self::labels::RequiredLabels;
pub use self::resource::check_resource_name;
use self::scope::Scope;
pub use self::scope::{Applies, Candidate};
pub use self::subject::Subject;
use self::totals::MaxTotal;
pub use self::update::only_shrinks;
use crate::model::wording::{one_line, quoted};
use crate::model::{Field, Format};
use crate::rules::{Report, Rule, SITE_PREFIX, Severity};

/// How much of a policy's own message and hint `anteroom explain` shows.
const MAX_OWN_WORDS: usize = 600;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "WrittenPolicy")]
pub struct Policy {
    pub id: PolicyId,
    pub scope: Scope,
    rule: &'static Rule,
    severity: Severity,
    form: Form,
    message: Option<String>,
    hint: Option<String>,
}

/// One entry of `policies`, as the file has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct WrittenPolicy {
    id: PolicyId,
    #[serde(default, rename = "match")]
    scope: Scope,
    severity: Option<Severity>,
    require_labels: Option<RequiredLabels>,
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

impl Policy {
    pub fn rule(&self) -> &'static Rule {
        self.rule
    }

    /// Whether the policy can be checked on a training runtime alone, which lacks a workload's labels and totals.
    pub fn is_about_pods(&self) -> bool {
        self.form.is_about_pods()
    }

    /// Reports an object that the policy cannot be checked on. Admitting it would be a way round the policy.
    pub fn refuse_unjudged<'d>(
        &self,
        field: impl Field<'d>,
        cause: impl Display,
        hint: Option<&str>,
        report: &mut Report<'_>,
    ) {
        let message = format_args!("this site's policy cannot be checked, since {cause}");
        let hint = hint.unwrap_or("mend that, or ask an administrator");
        report.under(self.rule, |report| report.problem(field, message, hint));
    }
}

impl WrittenPolicy {
    fn take_form(&mut self) -> Result<Form, String> {
        if self.each.is_some() && self.require.is_none() {
            return Err("it has each, which goes only with require".to_owned());
        }
        let mut forms = Vec::new();
        if let Some(labels) = self.require_labels.take_if(|labels| !labels.is_empty()) {
            forms.push(Form::RequireLabels(labels));
        }
        if let Some(images) = self.images.take_if(|images| !images.is_empty()) {
            images.check_patterns()?;
            forms.push(Form::Images(images));
        }
        if let Some(total) = self.max_total.take_if(|total| !total.is_empty()) {
            forms.push(Form::MaxTotal(total));
        }
        if let Some(expression) = self.require.take() {
            let each = self.each.unwrap_or_default();
            expression.check_for(each, self.scope.kinds())?;
            forms.push(Form::Require(expression, each));
        }
        match forms.pop() {
            Some(form) if forms.is_empty() => Ok(form),
            _ => Err("it needs exactly one of requireLabels, images, maxTotal and require, not empty".to_owned()),
        }
    }
}

impl TryFrom<WrittenPolicy> for Policy {
    type Error = String;

    fn try_from(mut written: WrittenPolicy) -> Result<Self, String> {
        let form = written.scope.check().and_then(|()| written.take_form());
        let WrittenPolicy { id, scope, severity, message, hint, .. } = written;
        let form = form.map_err(|reason| format!("{id}: {reason}"))?;

        let mut paragraphs = vec![format!("This site requires {form}.")];
        paragraphs
            .extend([&message, &hint].into_iter().flatten().map(|text| one_line(text, MAX_OWN_WORDS).to_string()));
        paragraphs.push(scope.to_string());
        let severity = severity.unwrap_or(Severity::Deny);
        let rule = Rule::define(id.as_str(), severity, &paragraphs.join("\n\n"));
        Ok(Self { id, scope, rule, severity, form, message, hint })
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
                "{} is not a policy id; write {SITE_PREFIX} and lower-case words, as in site/gpu-cap",
                quoted(&id)
            )),
        }
    }
}

impl Display for PolicyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
