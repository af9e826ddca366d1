//! The form of a container image's reference: `[registry/]repository[:tag][@digest]`.

const MAX_REPOSITORY: usize = 255;
const MAX_TAG: usize = 128;

/// The parts of an image reference, which need not be well formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageReference<'a> {
    /// The registry and the repository, as written.
    pub name: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> ImageReference<'a> {
    pub fn split(image: &'a str) -> Self {
        let (tagged, digest) = match image.split_once('@') {
            Some((tagged, digest)) => (tagged, Some(digest)),
            None => (image, None),
        };
        match tagged.rsplit_once(':') {
            // A colon before a slash starts the registry's port.
            Some((name, tag)) if !tag.contains('/') => Self { name, tag: Some(tag), digest },
            _ => Self { name: tagged, tag: None, digest },
        }
    }

    /// The tag that is pulled. An image with neither a tag nor a digest counts as `latest`.
    pub fn effective_tag(self) -> Option<&'a str> {
        match (self.tag, self.digest) {
            (None, None) => Some("latest"),
            (tag, _) => tag,
        }
    }

    /// The repository, such as `rayproject/ray`, if the image is on Docker Hub.
    pub fn docker_hub_repository(self) -> Option<&'a str> {
        let Some((first, rest)) = self.name.split_once('/') else { return Some(self.name) };
        if matches!(first, "docker.io" | "index.docker.io") {
            return Some(rest);
        }
        // No repository has a capital letter, so a first part with one is read as a host.
        let is_host = first.contains(['.', ':']) || first == "localhost" || first.contains(char::is_uppercase);
        if is_host { None } else { Some(self.name) }
    }

    /// Whether the image is in the Ray project's own organisation on Docker Hub.
    pub fn is_from_ray_project(self) -> bool {
        self.docker_hub_repository().is_some_and(|repository| repository.starts_with("rayproject/"))
    }
}

/// `image` with Docker Hub's implied parts written out: `ubuntu:24.04` is `docker.io/library/ubuntu:24.04`.
pub fn fully_qualified(image: &str) -> String {
    let reference = ImageReference::split(image);
    let Some(repository) = reference.docker_hub_repository() else { return image.to_owned() };
    let library = if repository.contains('/') { "" } else { "library/" };
    let tag_and_digest = &image[reference.name.len()..];
    format!("docker.io/{library}{repository}{tag_and_digest}")
}

/// What is wrong with an image reference. Each message completes a sentence that starts with "the image".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("is written as a URL")]
    Scheme,
    #[error("has a malformed registry")]
    Registry,
    #[error("has capitals in its repository")]
    Capitals,
    #[error("has a malformed repository")]
    Repository,
    #[error("has more than one tag")]
    SeveralTags,
    #[error("has a malformed tag")]
    Tag,
    #[error("has a malformed digest")]
    Digest,
}

impl Flaw {
    pub fn advice(self) -> &'static str {
        match self {
            Self::Scheme => "leave out the scheme and its \"://\"",
            Self::Registry => "use a host name, with a port if need be",
            Self::Capitals => "write the repository in lower case",
            Self::Repository => "use lower-case letters and digits, with \".\", \"_\", \"-\" or \"/\" between them",
            Self::SeveralTags => "keep one \":\" after the repository",
            Self::Tag => "use 1 to 128 letters, digits, \"_\", \".\" and \"-\", with neither of the last two first",
            Self::Digest => "write @sha256: and 64 lower-case hexadecimal digits",
        }
    }
}

pub fn check(reference: &str) -> Result<(), Flaw> {
    let require = |holds: bool, flaw| if holds { Ok(()) } else { Err(flaw) };
    let (name, digest) = reference.split_once('@').map_or((reference, None), |(name, digest)| (name, Some(digest)));
    let path = match name.split_once('/') {
        Some((first, path)) if first.ends_with(':') && path.starts_with('/') => return Err(Flaw::Scheme),
        Some((first, path)) if is_registry(first) => path,
        Some((first, _)) if first.contains(':') => return Err(Flaw::Registry),
        _ => name,
    };
    let (repository, tag) = path.split_once(':').map_or((path, None), |(repository, tag)| (repository, Some(tag)));
    require(!repository.bytes().any(|byte| byte.is_ascii_uppercase()), Flaw::Capitals)?;
    require(repository.len() <= MAX_REPOSITORY && repository.split('/').all(is_component), Flaw::Repository)?;
    require(tag.is_none_or(|tag| !tag.contains(':')), Flaw::SeveralTags)?;
    require(tag.is_none_or(is_tag), Flaw::Tag)?;
    require(digest.is_none_or(is_digest), Flaw::Digest)
}

fn is_registry(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    let is_label = |label: &str| {
        !label.is_empty()
            && label.trim_matches('-') == label
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    (host.starts_with('[') && host.ends_with(']')) || host.split('.').all(is_label)
}

fn is_component(text: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric();
    let is_separator = |run: &str| matches!(run, "." | "_" | "__") || run.bytes().all(|byte| byte == b'-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    (1..=MAX_TAG).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-'))
}

fn is_digest(text: &str) -> bool {
    text.split_once(':').is_some_and(|(algorithm, digits)| {
        matches!((algorithm, digits.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_may_be_there_or_not() {
        let pinned = format!("Registry.example:5000/a/b:V1@sha256:{}", "0f".repeat(32));
        for reference in ["a", "a:_1.B-c", "a__b/c--d.e_f", "localhost:5000/a", "[::1]:5000/a:1", "a:5000", &pinned] {
            assert_eq!(check(reference), Ok(()), "{reference}");
        }
    }

    #[test]
    fn a_registrys_port_is_not_a_tag() {
        let reference = ImageReference::split("localhost:5000/a@sha256:0f");
        assert_eq!(reference, ImageReference { name: "localhost:5000/a", tag: None, digest: Some("sha256:0f") });
        assert_eq!(reference.effective_tag(), None);
        assert_eq!(ImageReference::split("localhost:5000/a").effective_tag(), Some("latest"));
    }

    #[test]
    fn only_docker_hub_has_implied_parts() {
        assert_eq!(fully_qualified("ubuntu:24.04"), "docker.io/library/ubuntu:24.04");
        assert_eq!(fully_qualified("index.docker.io/a/b@sha256:0f"), "docker.io/a/b@sha256:0f");
        for elsewhere in ["example.com/a", "localhost/a", "host:5000/a:1", "Registry/a"] {
            assert_eq!(fully_qualified(elsewhere), elsewhere);
        }
    }

    #[test]
    fn a_flaw_names_its_part() {
        let flawed = [
            ("https://example.com/a", Flaw::Scheme),
            ("example.com:port/a", Flaw::Registry),
            ("example.com/Team/a", Flaw::Capitals),
            ("example.com//a", Flaw::Repository),
            ("/a", Flaw::Repository),
            ("a..b", Flaw::Repository),
            ("a b", Flaw::Repository),
            (":1", Flaw::Repository),
            ("a:1:gpu", Flaw::SeveralTags),
            ("a:", Flaw::Tag),
            ("a:2.6+cu124", Flaw::Tag),
            ("a@sha256:abc", Flaw::Digest),
        ];
        for (reference, flaw) in flawed {
            assert_eq!(check(reference), Err(flaw), "{reference}");
        }
    }
}
