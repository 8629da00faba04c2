//! Why something is not done.

use switch_machine::target::{Crossing, Question};
use switch_machine::{Inability, Refusal};
use switch_types::AccountName;
use switch_types::text::printable;

use super::answer::inability;

/// A request has come from a Claude that has no terminal.
pub const IN_THE_BACKGROUND: &str = "this conversation runs in the background, or in print mode, where the launcher cannot move it\n\
    hint: stop it, and run `claude-NAME --resume` in a terminal";

/// A request has come from a Claude below the launcher's own.
pub const ANOTHER_CLAUDE: &str = "this Claude is not the one that the launcher started, but runs inside or after it\n\
    hint: leave it, and run `claude-NAME --resume`";

/// A request has come from a command that a Claude on pipes has run.
pub const DRIVEN_BY_A_PROGRAM: &str = "a program drives this Claude, so only its own `/switch` message reaches the launcher\n\
    hint: run `switchctl switch NAME` in a shell";

/// A move of a Claude on pipes would have to sign `name` in.
pub fn no_terminal_to_sign_in(name: &AccountName) -> String {
    format!("sign in first: signing in needs a terminal\nhint: run `switchctl login {name}` in one")
}

/// The cause of a refusal, and on a second line its hint.
pub fn refusal(refusal: &Refusal) -> String {
    const LIST: &str = "`/switch list` shows the accounts";
    const WHY_NO_MOD: &str = "`switchctl doctor` says why the mod is not in use";
    let with = |cause: &str, hint: &str| format!("{cause}\nhint: {hint}");
    match refusal {
        Refusal::Busy => "a switch is already under way in that terminal".to_owned(),
        Refusal::NotUp => {
            "Claude is still starting in that terminal, or is asking something".to_owned()
        }
        Refusal::CannotSeeInput => with(
            "that launcher has no mod and no PTY, so it cannot tell whether a draft would be lost",
            "type /switch there",
        ),
        Refusal::LoginOverridden => with(
            "something such as ANTHROPIC_API_KEY overrides the login here, so this terminal is \
             never switched automatically",
            "start Claude with `claude-NAME`",
        ),
        Refusal::CannotHandOff(why) => with(
            &format!("this launcher cannot hand off: {}", inability(*why)),
            match why {
                Inability::NoChannel => WHY_NO_MOD,
                Inability::Piped | Inability::Job => "use /compact",
                _ => "run `switchctl config set context.allow_untested true` to try anyway",
            },
        ),
        Refusal::EmptyConversation => {
            "this conversation is empty, so there is nothing to hand off".to_owned()
        }
        Refusal::NothingToCancel => with(
            "no move that you asked for is waiting there",
            "to stop one of the usage manager's, turn that off",
        ),
        Refusal::Unregistered => with("that account is no longer registered", LIST),
        Refusal::Alone => with("there is no other account", "add one with `/switch add NAME`"),
        Refusal::Ambiguous(names) => {
            let names: Vec<_> = names.iter().map(|name| name.as_str()).collect();
            with(
                "which account?",
                &format!("type `/switch NAME`, with one of {}", names.join(", ")),
            )
        }
        Refusal::AlreadyThere(name) => {
            with(&format!("this conversation is already on {name}"), LIST)
        }
        Refusal::Unfit(name) => with(
            &format!("the login of {name} is not the one that it was thought to be"),
            &format!("run `switchctl login {name}`"),
        ),
        Refusal::LoginChanged(name) => with(
            &format!("{name} is signed in as someone else now, so it is chosen only by name"),
            &format!("sign it in again, or type `/switch login {name} --accept`"),
        ),
        Refusal::NeedsYes(it) => {
            with(&question(it), &format!("to go ahead, type `/switch {} yes`", it.to))
        }
        Refusal::SignInFirst(name) => with(
            &format!("{name} is signed out: sign in first"),
            &format!("run `switchctl login {name}`, or type `/switch login {name}` in Claude"),
        ),
        Refusal::CannotLeave(described) | Refusal::Host(described) => described.clone(),
    }
}

/// What the user has to know before saying yes to a move, in one line.
pub fn question(question: &Question) -> String {
    let Question { to, crossing, is_spent, is_billed } = question;
    let mut reasons = Vec::new();
    if let Some(Crossing { bound, receiver }) = crossing {
        let why = match (bound, receiver) {
            (Some(bound), _) => format!("this folder is bound to {bound}"),
            (None, Some(_)) => "this leaves the pool".to_owned(),
            (None, None) => "this may leave the pool".to_owned(),
        };
        let receiver = printable(receiver.as_deref().unwrap_or("whoever is signed in there"));
        reasons.push(format!("{why}, and on {to} the whole conversation would go to {receiver}"));
    }
    if *is_spent {
        reasons.push(format!("{to} is spent, so the conversation could not go on there"));
    }
    if *is_billed {
        reasons.push(format!("{to} is billed, so each request there is paid for"));
    }
    reasons.join("; ")
}
