//! The formats that Kubernetes demands of names.

use crate::model::secrets;
use crate::model::wording::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// An RFC 1123 label: the name of a container, a volume or a namespace.
    Label,
    /// An RFC 1035 label, which starts with a letter: the name of a Service.
    LetterLabel,
    /// Labels joined by dots: the name of most objects.
    Subdomain,
    /// The value of a Kubernetes label. It may be empty.
    LabelValue,
    /// The key of a Kubernetes label: `team` or `example.com/team`.
    QualifiedName,
    /// A path with a domain prefix, such as `example.com/controller`.
    DomainPath,
    PortName,
    /// A key of a ConfigMap or a Secret.
    ConfigKey,
}

/// What is wrong with a name. It displays as a predicate: "is empty", "contains '_'".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("is empty")]
    Empty,
    #[error("is {length} characters long, and the limit is {limit}")]
    TooLong { length: usize, limit: usize },
    #[error("contains {0:?}")]
    Character(char),
    #[error("starts with {0:?}")]
    Start(char),
    #[error("ends with {0:?}")]
    End(char),
    #[error("has a dot that is not between two letters or digits")]
    Dot,
    #[error("has no valid domain before a \"/\"")]
    Domain,
    #[error("has nothing after the \"/\"")]
    OnlyDomain,
    #[error("has no letter")]
    NoLetter,
    #[error("contains \"--\"")]
    DoubleHyphen,
}

impl Format {
    #[inline]
    pub fn accepts(self, name: &str) -> bool {
        self.check(name).is_ok()
    }

    pub fn check(self, name: &str) -> Result<(), Flaw> {
        match self {
            Self::Label => word(name, 63, is_lower, |byte| byte == b'-'),
            Self::LetterLabel => match name.chars().next() {
                Some(digit @ '0'..='9') => Err(Flaw::Start(digit)),
                _ => Self::Label.check(name),
            },
            Self::Subdomain => {
                word(name, 253, is_lower, |byte| matches!(byte, b'-' | b'.'))?;
                let misplaced = |pair: &[u8]| matches!(pair, [b'.', b'.' | b'-'] | [b'-', b'.']);
                if name.as_bytes().windows(2).any(misplaced) { Err(Flaw::Dot) } else { Ok(()) }
            }
            Self::LabelValue if name.is_empty() => Ok(()),
            Self::LabelValue => word(name, 63, |byte| byte.is_ascii_alphanumeric(), |byte| b"-_.".contains(&byte)),
            Self::QualifiedName if name.is_empty() => Err(Flaw::Empty),
            Self::QualifiedName => Self::LabelValue.check(after_domain(name)?.unwrap_or(name)),
            Self::DomainPath if name.is_empty() => Err(Flaw::Empty),
            Self::DomainPath => characters(after_domain(name)?.ok_or(Flaw::Domain)?, usize::MAX, |byte| {
                byte.is_ascii_alphanumeric() || b"/._~%!$&'()*+,;=:-".contains(&byte)
            }),
            Self::PortName => match word(name, 15, is_lower, |byte| byte == b'-') {
                Ok(()) if !name.bytes().any(|byte| byte.is_ascii_lowercase()) => Err(Flaw::NoLetter),
                Ok(()) if name.contains("--") => Err(Flaw::DoubleHyphen),
                checked => checked,
            },
            Self::ConfigKey if name == "." || name.starts_with("..") => Err(Flaw::Start('.')),
            Self::ConfigKey => characters(name, 253, |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)),
        }
    }

    /// A hint for `name`, which this format refuses: a spelling that passes if there is one, or else the rule.
    pub fn advice(self, name: &str) -> String {
        match self.respell(name) {
            Some(spelling) => format!("write {}", quoted(&spelling)),
            None => format!("use {}", self.description()),
        }
    }

    pub fn respell(self, name: &str) -> Option<String> {
        // Never respell a credential, because the new spelling would not be recognised and masked.
        if !secrets::find(name).is_empty() {
            return None;
        }
        let respell_with = |keep: fn(char) -> bool, name: &str| {
            let words: Vec<_> = name.split(|character| !keep(character)).filter(|word| !word.is_empty()).collect();
            words.join("-").trim_matches(['-', '_', '.']).to_owned()
        };
        let spelling = match self {
            Self::Label | Self::LetterLabel | Self::PortName => {
                respell_with(|character| character.is_ascii_alphanumeric(), &name.to_lowercase())
            }
            Self::Subdomain => {
                respell_with(|character| character.is_ascii_alphanumeric() || character == '.', &name.to_lowercase())
            }
            Self::QualifiedName if name.contains('/') => return None,
            Self::LabelValue | Self::QualifiedName | Self::ConfigKey => {
                respell_with(|character| character.is_ascii_alphanumeric() || "_.".contains(character), name)
            }
            Self::DomainPath => return None,
        };
        (!spelling.is_empty() && spelling.len() <= 63 && self.accepts(&spelling)).then_some(spelling)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Label => "1 to 63 lower-case letters, digits and inner hyphens",
            Self::LetterLabel => "1 to 63 lower-case letters, digits and inner hyphens, starting with a letter",
            Self::Subdomain => "1 to 253 lower-case letters, digits, inner hyphens and dots",
            Self::LabelValue => "up to 63 letters, digits and inner \"-\", \"_\" or \".\"",
            Self::QualifiedName => "a name of up to 63 characters such as \"team\" or \"example.com/team\"",
            Self::DomainPath => "a domain and a path, such as \"example.com/controller\"",
            Self::PortName => "1 to 15 lower-case letters, digits and single inner hyphens, with at least one letter",
            Self::ConfigKey => "1 to 253 letters, digits, \"-\", \"_\" or \".\"",
        }
    }
}

fn is_lower(byte: u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

#[inline]
fn characters(name: &str, limit: usize, allowed: impl Fn(u8) -> bool) -> Result<(), Flaw> {
    match name.bytes().position(|byte| !allowed(byte)) {
        // All allowed bytes are ASCII, so the first other byte is on a character boundary.
        Some(at) => Err(Flaw::Character(name[at..].chars().next().unwrap_or_default())),
        None if name.is_empty() => Err(Flaw::Empty),
        None if name.len() > limit => Err(Flaw::TooLong { length: name.len(), limit }),
        None => Ok(()),
    }
}

/// Checks a name made of characters that are allowed `anywhere`, and others that are allowed only `inside` it.
#[inline]
fn word(name: &str, limit: usize, anywhere: impl Fn(u8) -> bool, inside: impl Fn(u8) -> bool) -> Result<(), Flaw> {
    characters(name, limit, |byte| anywhere(byte) || inside(byte))?;
    match *name.as_bytes() {
        [first, ..] if !anywhere(first) => Err(Flaw::Start(first.into())),
        [.., last] if !anywhere(last) => Err(Flaw::End(last.into())),
        _ => Ok(()),
    }
}

/// What follows `domain/`, if there is a slash.
fn after_domain(name: &str) -> Result<Option<&str>, Flaw> {
    match name.split_once('/') {
        None => Ok(None),
        Some((domain, _)) if !Format::Subdomain.accepts(domain) => Err(Flaw::Domain),
        Some((_, "")) => Err(Flaw::OnlyDomain),
        Some((_, rest)) => Ok(Some(rest)),
    }
}

#[cfg(test)]
mod tests {
    use super::Format::*;
    use super::*;

    #[test]
    fn each_format_names_its_flaw() {
        let long = "a".repeat(64);
        for (format, name, expected) in [
            (Label, "1a", Ok(())),
            (Label, "naïve", Err(Flaw::Character('ï'))),
            (Label, &long, Err(Flaw::TooLong { length: 64, limit: 63 })),
            (LetterLabel, "1a", Err(Flaw::Start('1'))),
            (Subdomain, &long, Ok(())),
            (Subdomain, "a-.b", Err(Flaw::Dot)),
            (LabelValue, "", Ok(())),
            (LabelValue, "A_", Err(Flaw::End('_'))),
            (QualifiedName, "example.com/Team", Ok(())),
            (QualifiedName, "a/b/c", Err(Flaw::Character('/'))),
            (QualifiedName, "/a", Err(Flaw::Domain)),
            (DomainPath, "example.com/a/b", Ok(())),
            (DomainPath, "controller", Err(Flaw::Domain)),
            (PortName, "8080", Err(Flaw::NoLetter)),
            (ConfigKey, ".env", Ok(())),
            (ConfigKey, "..data", Err(Flaw::Start('.'))),
        ] {
            assert_eq!(format.check(name), expected, "{format:?} {name}");
        }
    }

    #[test]
    fn advice_offers_a_spelling_that_passes() {
        assert_eq!(Label.advice("GPU_workers"), "write \"gpu-workers\"");
        assert_eq!(LetterLabel.advice("1st"), format!("use {}", LetterLabel.description()));
    }
}
