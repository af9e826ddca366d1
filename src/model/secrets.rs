//! Finds what looks like a credential in free text, such as a command line, a log line or an Event's message.
//!
//! This goes by appearance, so it cannot find a password that nothing marks as one. Text that is known to be a
//! variable's value or a command line should be left out altogether.

use std::ops::Range;

/// What is shown in place of a secret.
pub const MASK: &str = "***";

/// A value of at most this many digits is taken for a count or a port, and is not treated as a secret.
const MAX_PLAIN_DIGITS: usize = 5;
const SECRET_ENDINGS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "token",
    "secret",
    "credential",
    "credentials",
    "authorization",
    "signature",
];
/// Words that mark a secret only as the whole last word of a name, since `bypass` and `oauth` end in them too.
const SECRET_WORDS: [&str; 3] = ["pass", "auth", "sig"];
/// Words that mark a secret when they come before "key". Many other keys, such as `topologyKey`, are not secret.
const SECRET_KEY_KINDS: [&str; 8] = ["api", "access", "secret", "private", "account", "auth", "license", "encryption"];
/// How the tokens of Hugging Face, GitHub, GitLab, OpenAI, Slack, AWS and Google start, and any JSON Web Token.
const TOKEN_PREFIXES: [&str; 13] =
    ["hf_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "sk-", "xoxb-", "xoxp-", "AKIA", "ASIA", "AIza", "eyJ"];
const MIN_TOKEN_LENGTH: usize = 20;
const QUOTES: [char; 2] = ['"', '\''];

/// `text` with [`MASK`] in place of each of its [secrets](find).
pub fn masked(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in find(text) {
        shown.push_str(&text[copied..secret.start]);
        shown.push_str(MASK);
        copied = secret.end;
    }
    shown + &text[copied..]
}

/// The secrets in `text`, in order and with no overlap. It takes linear time.
///
/// They are the values of flags and keys whose [name is secret](is_secret_name), the values of `NAME=value`, the logins
/// of URLs, what follows `Bearer`, the tokens of well-known services, and private keys.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.');
    let mut secrets = Vec::new();
    let mut position = 0;
    while let Some(gap) = text[position..].find(is_in_word) {
        let start = position + gap;
        let rest = text[start..].trim_start_matches(is_in_word);
        position = text.len() - rest.len();
        let word = &text[start..position];
        if is_known_token(word) {
            secrets.push(start..position);
        } else if let Some(secret) = secret_after(word, rest) {
            secrets.push(position + secret.start..position + secret.end);
            position += secret.end;
        }
    }
    secrets
}

/// Whether a flag, key or variable of this name holds a credential: `--hf-token`, `redisPassword`, `WANDB_API_KEY`.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let separators = ['_', '-', '.'];
    if let Some(kind) = name.strip_suffix("key") {
        return kind == "--" || SECRET_KEY_KINDS.iter().any(|it| kind.trim_end_matches(separators).ends_with(it));
    }
    let last_word = name.rsplit(separators).next().unwrap_or_default();
    SECRET_WORDS.contains(&last_word) || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether `value` is a count, a port or a switch, which can be shown even as the value of a variable.
pub fn is_plain_setting(value: &str) -> bool {
    let is_count = value.len() <= MAX_PLAIN_DIGITS && value.bytes().all(|byte| byte.is_ascii_digit());
    is_count || value.eq_ignore_ascii_case("true") || value.eq_ignore_ascii_case("false")
}

fn is_known_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH
        && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        // Require a capital letter, so that a Kubernetes name, such as that of a Pod of `sk-learn`, does not match.
        && word.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// The part of `rest` that is secret, given that `word` comes right before it.
fn secret_after(word: &str, rest: &str) -> Option<Range<usize>> {
    if rest.starts_with("://") {
        return url_login(rest);
    }
    if word == "PRIVATE" && rest.starts_with(" KEY-----") {
        let start = " KEY-----".len();
        let end = rest.find("-----END").unwrap_or(rest.len());
        return (start < end && !rest[start..end].trim().is_empty()).then_some(start..end);
    }
    let is_secret = is_secret_name(word);
    // In JSON a key ends with a quote, which is escaped if the JSON is itself in a string.
    let after_key = rest.trim_start_matches(['"', '\'', '\\']);
    let value = if let Some(value) = after_key.strip_prefix('=') {
        let is_assignment = is_secret || is_variable_name(word);
        (is_assignment && !value.starts_with('=')).then_some(value)?
    } else if is_secret && let Some(value) = after_key.strip_prefix(':').or_else(|| after_key.strip_prefix(" = ")) {
        let value = value.trim_start_matches([' ', '\t']);
        let value = value.strip_prefix("Bearer ").or_else(|| value.strip_prefix("Basic ")).unwrap_or(value);
        (!starts_sentence(value)).then_some(value)?
    } else if word == "Bearer" || (is_secret && word.starts_with('-')) {
        let value = after_key.trim_start_matches([' ', '\t', ',']);
        (value.len() < after_key.len() && !value.starts_with("--")).then_some(value)?
    } else {
        return None;
    };
    let offset = rest.len() - value.len();
    let secret = first_value(value)?;
    let written = &value[secret.clone()];
    let is_reference = written.starts_with('$') && !written.contains(":-");
    if written.is_empty() || is_reference || (!is_secret && is_plain_setting(written)) {
        return None;
    }
    Some(offset + secret.start..offset + secret.end)
}

fn is_variable_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_uppercase())
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// Whether `text` starts like prose, as it does after the colon in `failed to fetch a token: unexpected status`.
fn starts_sentence(text: &str) -> bool {
    let after_word = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    after_word.strip_prefix(' ').is_some_and(|next| next.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// The `user:password` of `://user:password@host`.
fn url_login(text: &str) -> Option<Range<usize>> {
    let start = "://".len();
    let authority = text[start..].split(|character: char| character == '/' || character.is_whitespace()).next()?;
    let length = authority.rfind('@').filter(|length| *length > 0)?;
    Some(start..start + length)
}

/// The range of the first word of `text`, or of the inside of its opening quoted string. `None` for a list, a mapping
/// or a reference.
fn first_value(text: &str) -> Option<Range<usize>> {
    let unescaped = text.trim_start_matches('\\');
    if let Some(quote) = unescaped.chars().next().filter(|first| QUOTES.contains(first)) {
        let start = text.len() - unescaped.len() + 1;
        let inside = text[start..].split([quote, '\n']).next()?;
        return Some(start..start + inside.trim_end_matches('\\').len());
    }
    if text.starts_with(['{', '[', '$', '|', '>']) {
        return None;
    }
    let word = text.split(char::is_whitespace).next()?;
    Some(0..word.trim_end_matches([',', ';', ')', ']', '}', '"', '\'']).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked() {
        for (text, expected) in [
            ("python a.py --token abc --lr 3", "python a.py --token *** --lr 3"),
            ("--hf-token=abc; --api_key 'a b'", "--hf-token=***; --api_key '***'"),
            (r#"["--password", "abc", "x"]"#, r#"["--password", "***", "x"]"#),
            ("export DB=abc PIN_TOKEN=12 WORLD_SIZE=4", "export DB=*** PIN_TOKEN=*** WORLD_SIZE=4"),
            ("git+https://u:a@b@example.com/a@main", "git+https://***@example.com/a@main"),
            ("https://example.com/a.zip?sv=1&sig=abc b", "https://example.com/a.zip?sv=1&sig=*** b"),
            (r#"{"apiKey": "abc", "n": 1}"#, r#"{"apiKey": "***", "n": 1}"#),
            (r#"{\"password\":\"abc\"}"#, r#"{\"password\":\"***\"}"#),
            ("Authorization: Bearer abc", "Authorization: Bearer ***"),
            ("invalid token: é9x", "invalid token: ***"),
            ("logged in with hf_AbCdEfGhIjKlMnOpQrStUv", "logged in with ***"),
            (
                "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----",
                "-----BEGIN PRIVATE KEY-----***-----END PRIVATE KEY-----",
            ),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn what_only_mentions_a_secret_is_kept() {
        for text in [
            r#"secret "hf" not found; couldn't find key token in Secret ml/hf"#,
            "failed to fetch anonymous token: unexpected status 403",
            "--max-tokens 512 --tokenizer gpt2 --use-token --lr=3",
            "topologyKey: zone, secretName: hf, secret: {name: a}",
            "--token $HF_TOKEN A=\"$B\" A==b",
            "http://head:8265/a@b sk-learn-worker-7d9f8c6b5-x2x4z",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
