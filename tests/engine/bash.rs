//! The shell reader beside real bash. Bash only parses the scripts, and runs none.

use std::process::{Command, Stdio};
use std::thread;

use anteroom::shell::{self, Unreadable};
use fastrand::Rng;

const SCRIPTS: usize = 20_000;

/// Sound scripts, in which each `C` stands for another command and each `W` for a word.
const COMMANDS: &[&str] = &[
    "C; C",
    "C\nC",
    "C & C",
    "C && C",
    "C ||\nC",
    "C | a W",
    "( C )",
    "{ C; }",
    "! a W",
    "time a W",
    "if C; then C; fi",
    "if C\nthen C; elif C; then C; else C; fi",
    "while C; do C; done >W",
    "for a in W W; do C; done",
    "for a; { C; }",
    "for ((a=0; a<2; a++)); do C; done",
    "case W in a|b) C;; (W) C;& *) ;; esac",
    "f() { C; }",
    "function f { C; }",
    "[[ W == W && ( -f W ) ]]",
    "[[ W =~ ^(a|b)$ ]]",
    "(( a << 1 ))",
    "A=W a W",
    "A=(W W)",
    "export A=W",
    "a W 2>&1 <W",
    "a W \\\n  W",
    "a <<E\nit's (\nE\na",
    "a W # it's\na",
];
const WORDS: &[&str] = &[
    "'a \" b'",
    "\"a ' $A\"",
    "\"$(C)\"",
    "$( C )",
    "`a`",
    "${A:-W}",
    "$((1 + (2)))",
    "<(C)",
    "$'\\''",
    "a\\ b",
    "WW",
];

fn dictionary() -> Vec<String> {
    let entries = include_str!("../fuzz/shell.dict").lines().filter(|line| !line.starts_with('#'));
    entries.map(|entry| serde_json::from_str(&entry.replace("\\x", "\\u00")).unwrap()).collect()
}

fn filled(template: &str, depth: usize, rng: &mut Rng) -> String {
    let mut script = String::new();
    for character in template.chars() {
        match character {
            'C' | 'W' if depth == 0 || rng.bool() => script.push('a'),
            'C' => script += &filled(rng.choice(COMMANDS).unwrap(), depth - 1, rng),
            'W' => script += &filled(rng.choice(WORDS).unwrap(), depth - 1, rng),
            _ => script.push(character),
        }
    }
    script
}

/// Either a few pieces in any order, or a sound script with up to two pieces put in or characters taken out.
fn random_script(pieces: &[String], rng: &mut Rng) -> String {
    let mut script = String::new();
    if rng.u8(..3) == 0 {
        for _ in 0..rng.usize(1..8) {
            script += rng.choice(pieces).unwrap();
            script += rng.choice(["", " "]).unwrap();
        }
        return script;
    }
    script = filled(rng.choice(COMMANDS).unwrap(), 2, rng);
    for _ in 0..rng.usize(..3) {
        let at = script.floor_char_boundary(rng.usize(..script.len()));
        if rng.u8(..4) == 0 {
            script.remove(at);
        } else {
            script.insert_str(at, rng.choice(pieces).unwrap());
        }
    }
    script
}

fn bash_accepts(script: &str) -> bool {
    let mut bash = Command::new("/bin/bash");
    bash.args(["--norc", "-n", "-c", "--", script]).env_clear().stdin(Stdio::null()).stderr(Stdio::null());
    bash.status().unwrap().success()
}

#[test]
#[ignore = "needs bash"]
fn no_script_that_bash_accepts_is_refused() {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let pieces = dictionary();
    let scripts: Vec<_> = (0..SCRIPTS).map(|_| random_script(&pieces, &mut rng)).collect();

    let ask_bash = |scripts: &[String]| Vec::from_iter(scripts.iter().map(|script| bash_accepts(script)));
    let (first_half, second_half) = scripts.split_at(SCRIPTS / 2);
    let verdicts = thread::scope(|scope| {
        let second = scope.spawn(|| ask_bash(second_half));
        [ask_bash(first_half), second.join().unwrap()].concat()
    });

    let mut false_denials = Vec::new();
    let mut both_accept = 0;
    let mut both_refuse = 0;
    for (script, is_accepted) in scripts.iter().zip(&verdicts) {
        match (shell::read(script, &|_| None), is_accepted) {
            (Err(Unreadable::Misplaced | Unreadable::Unclosed(_)), true) => false_denials.push(script),
            (Err(Unreadable::Misplaced | Unreadable::Unclosed(_)), false) => both_refuse += 1,
            (Ok(_), true) => both_accept += 1,
            _ => {}
        }
    }
    let accepted = verdicts.iter().filter(|is_accepted| **is_accepted).count();
    let refused = SCRIPTS - accepted;
    println!("bash accepts {accepted}, of which {both_accept} are read");
    println!("bash refuses {refused}, of which {both_refuse} are refused");
    assert!(false_denials.is_empty(), "{false_denials:#?}");
    // A reader that is silent on everything would pass so far.
    assert!(both_accept * 100 >= accepted * 90 && both_refuse * 100 >= refused * 75);
}
