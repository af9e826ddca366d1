//! Any text as a shell script: reading ends, positions lie in the text, and a quoted text is read back as one word.
#![no_main]

use anteroom::shell::{self, UNKNOWN};

fn variables(name: &str) -> Option<&'static str> {
    match name {
        "A" => Some(" -a 'é b' {c,"),
        "a" => Some(""),
        _ => None,
    }
}

libfuzzer_sys::fuzz_target!(|script: &str| {
    for command in shell::read(script, &variables).unwrap_or_default() {
        assert!(!command.words.is_empty());
        assert!(command.words.is_sorted_by_key(|word| word.start));
        assert!(command.words.iter().all(|word| script.is_char_boundary(word.start)));
        assert!(command.redirections.iter().all(|redirection| script.is_char_boundary(redirection.start)));
    }
    if !script.contains(UNKNOWN) {
        let line = format!("echo {}", shell::quote(script));
        let commands = shell::read(&line, &variables).expect("a sound script");
        assert!(matches!(&commands[..], [echo] if echo.words.len() == 2 && echo.words[1].is(script)));
    }
});
