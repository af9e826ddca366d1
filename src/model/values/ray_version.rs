//! Versions of Ray, from `rayVersion` and from the tags of the official images.

use std::fmt;

use super::image_reference::ImageReference;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RayVersion {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

impl RayVersion {
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self { major, minor, patch }
    }

    /// Parses a version as KubeRay parses `rayVersion`. It needs at least two numbers and ignores any suffix, so
    /// `2.52.0rc1` is 2.52.0.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_start_matches([' ', '\t', '\n', '\x0c', '\r']);
        let text = text.strip_prefix('v').unwrap_or(text);
        let numeric = text.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
        let (mut numbers, mut count) = ([0; 3], 0);
        for digits in text[..numeric].split('.').take_while(|digits| !digits.is_empty()) {
            let number = digits.parse().ok()?;
            if let Some(slot) = numbers.get_mut(count) {
                *slot = number;
            }
            count += 1;
        }
        let has_leading_zero = text.starts_with('0') && !text.starts_with("0.");
        let [major, minor, patch] = numbers;
        (count >= 2 && !has_leading_zero && !text.contains('\n')).then_some(Self { major, minor, patch })
    }

    /// Parses a semantic version that is not a pre-release. The `v`, the minor and the patch number are optional.
    pub fn parse_release(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (release, build) = text.split_once('+').unwrap_or((text, "none"));
        let is_identifier =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let mut numbers = release.splitn(3, '.').map(str::parse);
        let mut next = || numbers.next().unwrap_or(Ok(0)).ok();
        let version = Self::new(next()?, next()?, next()?);
        build.split('.').all(is_identifier).then_some(version)
    }
}

impl fmt::Display for RayVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// What the tag of an official image says about its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RayImage<'a> {
    pub ray: RayVersion,
    /// The minor version of Python 3, if the tag names it.
    pub python: Option<&'a str>,
}

impl<'a> RayImage<'a> {
    /// Parses an official Ray image. `None` for any other image, whose tag proves nothing, and for a tag such as
    /// `nightly`.
    pub fn parse(image: &'a str) -> Option<Self> {
        Self::of(ImageReference::split(image))
    }

    /// Like [`parse`](Self::parse), but also accepts an official image that is in another registry or pinned by a
    /// digest.
    pub fn parse_copy(image: &'a str) -> Option<Self> {
        let reference = ImageReference::split(image);
        let name = &reference.name[reference.name.find("rayproject/")?..];
        Self::of(ImageReference { name, digest: None, ..reference })
    }

    fn of(reference: ImageReference<'a>) -> Option<Self> {
        let (owner, name) = reference.docker_hub_repository()?.split_once('/')?;
        let is_official = matches!(owner, "rayproject" | "anyscale") && matches!(name, "ray" | "ray-ml" | "ray-llm");
        // A digest decides what is pulled, whatever the tag says.
        if !is_official || reference.digest.is_some() {
            return None;
        }
        let tag = reference.tag?;
        let python = tag.split('-').find_map(|variant| variant.strip_prefix("py3"));
        let python = python.filter(|minor| minor.parse::<u8>().is_ok());
        Some(Self { ray: RayVersion::parse(tag)?, python })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(version: Option<RayVersion>) -> String {
        version.map(|version| version.to_string()).unwrap_or_default()
    }

    #[test]
    fn a_version_needs_two_numbers_and_may_have_any_suffix() {
        for (text, expected) in [
            (" v2.56", "2.56.0"),
            ("2.52.0rc1", "2.52.0"),
            ("2.46.0.0e19ea", "2.46.0"),
            ("2.052..7", "2.52.0"),
            ("0.8", "0.8.0"),
            ("2", ""),
            ("2.", ""),
            (".2.5", ""),
            ("02.52", ""),
            ("2.52\n", ""),
            ("2.52.0.18446744073709551616", ""),
            ("nightly", ""),
        ] {
            assert_eq!(shown(RayVersion::parse(text)), expected, "{text}");
        }
    }

    #[test]
    fn a_release_has_no_suffix_but_build_metadata() {
        for (text, expected) in
            [("3", "3.0.0"), ("v2.9.1+a.b", "2.9.1"), ("2.9.0-rc1", ""), ("2.9.0.1", ""), ("2.9+", ""), ("", "")]
        {
            assert_eq!(shown(RayVersion::parse_release(text)), expected, "{text}");
        }
    }

    #[test]
    fn only_an_official_tag_is_believed() {
        let image = RayImage::parse("docker.io/rayproject/ray-ml:2.46.0.0e19ea-py39-gpu");
        assert_eq!(image, Some(RayImage { ray: RayVersion::new(2, 46, 0), python: Some("9") }));
        for other in ["example.com/ray:2.46.0", "rayproject/ray:nightly", "rayproject/ray:2.46.0@sha256:ab"] {
            assert_eq!(RayImage::parse(other), None, "{other}");
        }
    }
}
