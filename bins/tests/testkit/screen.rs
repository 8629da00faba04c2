use switch_testkit::{Color, home, is_running};

#[test]
fn titles_bells_colours_and_modes_are_seen() {
    let home = home!();
    let output =
        r"\033]0;a;b\007\007\033]9;note\007x \033[36mwork\033[m\033[?1004h\033[?25l\033[>1u";
    let screen = home.command("printf").arg(output).screen();
    assert_eq!(screen.wait_exit(), 0);
    screen.view(|view| {
        assert_eq!((view.title(), view.bells()), ("a;b", 1));
        assert_eq!(view.notifications(), ["note"]);
        assert_eq!(view.colour_of("work"), Some(Color::Idx(6)));
        assert_eq!(Vec::from_iter(view.modes()), ["?1004", "?25 off", "kitty keyboard"]);
    });
}

#[test]
fn queries_are_answered() {
    let home = home!();
    let script =
        r#"stty raw -echo; printf 'ab\033[6n\033[c'; IFS= read -rd c a; echo "${a//$'\e'/E}""#;
    home.command("bash").args(["-c", script]).screen().wait_for("E[1;3RE[?62;22");
}

#[test]
#[should_panic = "the program ended before"]
fn a_wait_fails_as_soon_as_the_program_is_gone() {
    home!().command("echo").arg("this").screen().wait_for("that");
}

#[test]
fn dropping_it_ends_an_orphan_that_ignores_the_hangup() {
    let home = home!();
    let script = "(trap '' HUP TERM; sleep 600 & echo $! started); read _";
    let screen = home.command("sh").args(["-c", script]).screen();
    screen.wait_for("started");
    let orphan = screen.text().split(' ').next().unwrap().parse().unwrap();
    let program = screen.pid();
    assert!(is_running(orphan));
    drop(screen);
    assert!(!is_running(orphan) && !is_running(program));
}
