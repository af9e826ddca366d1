//! Any text as a version, an image or a list of gates: a version prints as text that parses to the same release.
#![no_main]

use anteroom::model::Version;
use anteroom::facts::Gates;
use anteroom::model::values::ray_version::{RayImage, RayVersion};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let of_image = RayImage::parse(text).map(|image| image.ray);
    for version in [RayVersion::parse(text), RayVersion::parse_release(text), of_image].into_iter().flatten() {
        assert_eq!(RayVersion::parse(&version.to_string()), Some(version));
    }
    if let Ok(version) = text.parse::<Version>() {
        let again: Version = version.to_string().parse().expect("a printed version");
        assert_eq!((again.major, again.minor), (version.major, version.minor));
    }
    if let Err(error) = text.parse::<Gates>() {
        assert!(!error.to_string().contains(char::is_control));
    }
});
