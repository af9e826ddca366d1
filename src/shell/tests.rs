use super::*;

fn variables(name: &str) -> Option<&'static str> {
    match name {
        "N" => Some("4"),
        "FLAGS" => Some(" -a 'b c' "),
        "EMPTY" => Some(""),
        _ => None,
    }
}

fn error(script: &str) -> Option<Unreadable> {
    read(script, &variables).err()
}

/// Each command in brackets, with `|` between words and `?` for an unknown rest.
fn shown(script: &str) -> String {
    let word = |word: &Word| format!("{}{}", word.text, if word.unknown.is_some() { "?" } else { "" });
    let commands = read(script, &variables).unwrap();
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
        ("a <(b c) $(d ')' # )\n) e", "[a|?|?|e]"),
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
        ("N=8 & a $N", "[a|?]"),
        ("N=8 | b; a $N", "[b][a|?]"),
        ("N=8 a $N; b $N", "[a|4][b|4]"),
        ("export M=$N && a $M", "[export][a|4]"),
        ("if x; then N=8; fi; a $N", "[x][a|?]"),
        ("for N in 1 2; do a $N; done", "[a|?]"),
        ("x && N=8 && a $N; b $N", "[x][a|8][b|?]"),
        ("((N++)); a $N", "[((][a|?]"),
        (". ./env; a $N", "[.|./env][a|?]"),
        ("f() { a; }; case x in y) b;; esac", "[a][b]"),
    ] {
        assert_eq!(shown(script), expected, "{script}");
    }
}

#[test]
fn commands_know_what_follows_them() {
    let commands = read("a && b | c 2> d & (e) & f; G=1 &", &variables).unwrap();
    let ends: Vec<_> = commands.iter().map(|command| command.end).collect();
    assert_eq!(ends, [End::And, End::Pipe, End::Background, End::Background, End::Sequence]);
    assert_eq!(commands[2].redirections, [Redirection { operator: ">", start: 11 }]);
    assert!(commands[3].is_nested && !commands[4].is_nested);
}

#[test]
fn what_bash_refuses_is_unreadable() {
    assert_eq!(error("a it's"), Some(Unreadable::Unclosed("'")));
    assert_eq!(error("a \"$(b \"c\""), Some(Unreadable::Unclosed("$(")));
    assert_eq!(error("a <<E\nb"), Some(Unreadable::OpenHereDocument));
    let operators = ["a; ;", "a & ;", "if a; then b # ; fi", "a >", "a && ", "( ( a"];
    let brackets = ["a print(1)", "a --b=c(d)", "a b=c(d)", "a --b=(1,2)", "a --b=c if (", "[ ! -f a ] && b c(d)"];
    for script in operators.into_iter().chain(brackets) {
        assert_eq!(error(script), Some(Unreadable::Misplaced), "{script}");
    }
}

#[test]
fn what_bash_takes_is_read() {
    let loops = ["for i in a; { b; }", "for ((i=0;i<2;i++)); { b; }", "for ((;;)); do b; done"];
    let arrays = ["a=(1 2)", "a=()", "a+=(1)", "a=([0]=1)", "a=(\n1\n)", "declare -a a=(1 2)", "a=(1) b=(2) c"];
    let others = ["b <()", "a=<(b)", "a=1 time b", "a=1 if", "a+=1 if", "a[0]=1 if", "b 99999999999>f"];
    let no_assignments = ["[ ! -f a ]", "[ a = done ]", "b + if", "b =c then", "= if", "[0]=1 if"];
    for script in loops.into_iter().chain(arrays).chain(others).chain(no_assignments) {
        assert_eq!(error(script), None, "{script}");
    }
}

#[test]
fn what_a_setting_or_a_release_of_bash_may_allow_is_no_mistake() {
    for script in ["ls !(a)", "alias b='{'\nb c; }", "a ${ b; } )", "a $(b; ;) $(case c in c) d;; esac)", "a &\\\n& ;"]
    {
        assert_eq!(error(script), Some(Unreadable::NotFollowed), "{script}");
    }
}

#[test]
fn what_is_long_or_deep_is_left_unread() {
    for piece in ["$(", "( ", "if ", "case a in a) ", "time -p { ", "\"${a:-", "$((", "f() { ", "<("] {
        assert_eq!(error(&piece.repeat(5000)), Some(Unreadable::NotFollowed), "{piece}");
    }
    assert_eq!(error(&"a".repeat(MAX_ARGUMENT_BYTES + 1)), Some(Unreadable::NotFollowed));
    assert_eq!(error("cat <<\"\" $("), Some(Unreadable::NotFollowed));
    let deepest = format!("{}{}", "$(".repeat(lexer::MAX_DEPTH), ")".repeat(lexer::MAX_DEPTH));
    assert_eq!(shown(&deepest), "[?]");
}

#[test]
fn a_value_that_doubles_becomes_unknown() {
    assert_eq!(shown(&format!("{}a $N", "N=$N$N; ".repeat(100))), "[a|?]");
}

#[test]
fn the_script_of_a_shell_follows_its_options() {
    let index = |line: &str| script_index(line.split(' '));
    assert_eq!([index("sh -c x"), index("/bin/bash -lc -- x"), index("bash -eo pipefail -c x")], [2, 3, 4].map(Some));
    assert_eq!([index("bash run.sh -c x"), index("python -c x"), index("bash -c")], [None; 3]);
}
