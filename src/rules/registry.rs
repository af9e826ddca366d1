//! The one registry of rules. Each `rule!` adds itself.

use std::sync::LazyLock;

use super::{Report, Rule};

pub(crate) struct Registration(pub &'static Rule);

inventory::collect!(Registration);

/// Every rule, in the order of their ids.
pub fn all() -> &'static [&'static Rule] {
    static RULES: LazyLock<Vec<&'static Rule>> = LazyLock::new(|| {
        let mut rules: Vec<_> = inventory::iter::<Registration>().map(|registration| registration.0).collect();
        rules.sort_by_key(|rule| rule.id);
        rules
    });
    &RULES
}

pub fn find(id: &str) -> Option<&'static Rule> {
    all().iter().copied().find(|rule| rule.id == id)
}

pub fn ids() -> impl Iterator<Item = &'static str> + Clone {
    all().iter().map(|rule| rule.id)
}

/// A rule's check of one type of subject.
pub(crate) struct Check<Run> {
    pub rule: &'static Rule,
    pub run: Run,
}

/// Something that checks look at. They run in no particular order.
pub trait Subject {
    fn run_checks(&self, report: &mut Report<'_>);
}

/// Makes subjects of types that have one lifetime parameter.
macro_rules! subject {
    ($($subject:ident),+ $(,)?) => {$(
        const _: () = {
            type Check = $crate::rules::registry::Check<fn(&$subject<'_>, &mut $crate::rules::Report<'_>)>;

            inventory::collect!(Check);

            impl $crate::rules::registry::Subject for $subject<'_> {
                fn run_checks(&self, report: &mut $crate::rules::Report<'_>) {
                    for check in inventory::iter::<Check> {
                        report.under(check.rule, |report| (check.run)(self, report));
                    }
                }
            }
        };
    )+};
}

pub(crate) use subject;
