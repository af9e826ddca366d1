use super::*;

fn variables(name: &str) -> Option<String> {
    [("N", "4"), ("FLAGS", " -a 'b c' "), ("EMPTY", "")].iter().find(|(key, _)| *key == name).map(|(_, v)| (*v).into())
}

/// Each command in brackets, with `|` between words and `?` for an unknown rest.
fn shown(script: &str) -> String {
    let word = |word: &Word| format!("{}{}", word.text, if word.unknown.is_some() { "?" } else { "" });
    let commands = Shell::default().read(script, &variables).unwrap();
    commands.iter().map(|command| format!("[{}]", Vec::from_iter(command.words.iter().map(word)).join("|"))).collect()
}

#[test]
fn quotes_go_and_known_variables_are_split() {
    for (script, expected) in [
        ("python  a.py --n=1\n", "[python|a.py|--n=1]"),
        (r#"a "b \"c\" \d" 'e $N' f\ g """#, r#"[a|b "c" \d|e $N|f g|]"#),
        ("a \\\n  b # c", "[a|b]"),
        (r#"a $N ${N}x "${EMPTY:-5}" $EMPTY 5$ $FLAGS "$FLAGS""#, "[a|4|4x|5|5$|-a|'b|c'| -a 'b c' ]"),
        ("a --n=$OTHER x$(nproc) `b c` ~/d e=~ $5 '\u{fffc}'", "[a|--n=?|x?|?|?|e=~|?|?]"),
        ("a x={b,c} {d} '{e,f}'", "[a|x=?|{d}|{e,f}]"),
        ("a 2>&1 >log b <<E\ntext\nE\nc", "[a|b][c]"),
    ] {
        assert_eq!(shown(script), expected, "{script}");
    }
}

#[test]
fn a_script_changes_its_own_variables() {
    for (script, expected) in [
        ("N=8; a $N", "[a|8]"),
        ("N=8 a $N; b $N", "[a|4][b|4]"),
        ("export M=$N && a $M", "[export][a|4]"),
        ("if x; then N=8; fi; a $N", "[x][a|?]"),
        ("for N in 1 2; do a $N; done", "[a|?]"),
        (". ./env; a $N", "[.|./env][a|?]"),
        ("f() { a; }; case x in y) b;; esac", "[a][b]"),
    ] {
        assert_eq!(shown(script), expected, "{script}");
    }
}

#[test]
fn commands_know_what_follows_them() {
    let commands = Shell::default().read("a && b | c > d & (e)", &variables).unwrap();
    let facts: Vec<_> = commands.iter().map(|command| (command.end, command.is_nested, command.redirection)).collect();
    let expected = [(End::And, false, None), (End::Pipe, false, None), (End::Background, false, Some(11))];
    assert_eq!(facts, [&expected[..], &[(End::Sequence, true, None)]].concat());
}

#[test]
fn what_bash_refuses_is_unreadable() {
    let error = |script| Shell::default().read(script, &variables).unwrap_err();
    assert_eq!(error("a it's"), Unreadable::Unclosed { opener: "'", at: Some(4) });
    for script in ["a; ;", "a & ;", "a print(1)", "if a; then b # ; fi", "a >", "a && "] {
        assert!(matches!(error(script), Unreadable::Misplaced { .. }), "{script}");
    }
    for script in ["a --b=c(d)", "a b=c(d)", "a --b=(1,2)", "a --b=c if (", "[ ! -f a ] && b c(d)"] {
        assert!(matches!(error(script), Unreadable::Misplaced { .. }), "{script}");
    }
}

#[test]
fn what_bash_takes_is_not_refused_for_a_gap_in_the_parser() {
    let loops = ["for i in a; { b; }", "for ((i=0;i<2;i++)); { b; }", "for ((;;)); do b; done"];
    let arrays = ["a=(1 2)", "a=()", "a+=(1)", "a=([0]=1)", "a=(\n1\n)", "declare -a a=(1 2)", "a=(1) b=(2) c"];
    let others = ["b <()", "a=<(b)", "a=1 time b", "a=1 if", "a+=1 if", "a[0]=1 if", "b 99999999999>f"];
    let no_assignments = ["[ ! -f a ]", "[ a = done ]", "b + if", "b =c then", "= if", "[0]=1 if"];
    for script in loops.into_iter().chain(arrays).chain(others).chain(no_assignments) {
        assert_eq!(Shell::default().read(script, &variables).err(), None, "{script}");
    }
}

#[test]
fn what_is_long_or_deep_is_left_unread() {
    for (piece, count) in [("$(", 300), ("a;", 3000), ("a", 70_000)] {
        assert_eq!(Shell::default().read(&piece.repeat(count), &variables), Err(Unreadable::TooComplex), "{piece}");
    }
    let deepest = format!("{}{}", "$(".repeat(MAX_SUBSTITUTIONS), ")".repeat(MAX_SUBSTITUTIONS));
    assert_eq!(shown(&deepest), "[?]");
}

#[test]
fn the_grammar_is_not_asked_about_what_may_be_deep() {
    let error = |script: &str| Shell::default().read(script, &variables).err();
    for piece in ["( ", "if ", "case a in a) ", "a[", "time -p { ", "{ a=1 }; ", "[[ ! ", "coproc "] {
        assert_eq!(error(&piece.repeat(300)), None, "{piece}");
    }
    assert!(matches!(error("( ( a"), Some(Unreadable::Misplaced { .. })));
}

#[test]
fn the_script_of_a_shell_follows_its_options() {
    let index = |line: &str| script_index(line.split(' '));
    assert_eq!([index("sh -c x"), index("/bin/bash -lc -- x"), index("bash -eo pipefail -c x")], [2, 3, 4].map(Some));
    assert_eq!([index("bash run.sh -c x"), index("python -c x"), index("bash -c")], [None; 3]);
}
