//! Every setting, once: its type, default and description.

use std::time::Duration;

use serde_json::Value;
use switch_types::text::nearest;
use switch_types::{Amount, Percent};

use super::Problem;
use super::value::Kind;

/// One setting, for listing and documenting them all.
#[derive(Debug)]
pub struct Key {
    name: &'static str,
    about: &'static str,
    expected: &'static str,
    get: fn(&Config) -> Value,
    set: fn(&mut Config, &Value) -> Option<()>,
}

impl Key {
    /// The setting called `name`, such as `auto.enabled`.
    pub fn named(name: &str) -> Result<&'static Self, Problem> {
        KEYS.iter().find(|key| key.name == name).ok_or_else(|| {
            let guess = nearest(name, KEYS.iter().map(|key| key.name));
            let guess = guess.map(|key| format!("; did you mean `{key}`?")).unwrap_or_default();
            Problem { line: None, message: format!("there is no setting `{name}`{guess}") }
        })
    }

    /// The section and key, joined by a dot.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does.
    pub fn about(&self) -> &'static str {
        self.about.trim_start()
    }

    /// Its value in `config`, as it would be written in the file.
    pub fn value(&self, config: &Config) -> Value {
        (self.get)(config)
    }

    /// Sets it in `config`. Null stands for the default.
    pub(super) fn assign(&self, config: &mut Config, value: &Value) -> Result<(), Problem> {
        let default = value.is_null().then(|| self.value(&Config::default()));
        (self.set)(config, default.as_ref().unwrap_or(value)).ok_or_else(|| {
            let unquoted = value.as_str().and_then(|text| serde_json::from_str(text).ok());
            let fits = unquoted.and_then(|it| (self.set)(&mut Config::default(), &it));
            let hint = fits.map_or("", |()| "; leave out the quotes");
            let message = format!("`{}` must be {}, not {value}{hint}", self.name, self.expected);
            Problem { line: None, message }
        })
    }
}

/// A key's name in the file, which is its field's unless that is a Rust keyword.
macro_rules! spelling {
    ($key:ident) => {
        stringify!($key)
    };
    ($key:ident $name:literal) => {
        $name
    };
}

macro_rules! settings {
    ($(
        #[doc = $purpose:literal]
        $section:ident: $Section:ident {
            $($(#[doc = $about:literal])+ $key:ident $(as $name:literal)?: $kind:ty = $default:expr,)+
        }
    )+) => {
        /// The settings. Whatever the file leaves out or gets wrong has its default.
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Config {
            $(#[doc = $purpose] pub $section: $Section,)+
            /// What was passed over in the file.
            pub problems: Vec<Problem>,
        }

        $(
            #[doc = $purpose]
            #[derive(Clone, Debug, PartialEq, Eq)]
            #[non_exhaustive]
            pub struct $Section {
                $($(#[doc = $about])+ pub $key: $kind,)+
            }

            impl Default for $Section {
                fn default() -> Self {
                    Self { $($key: $default,)+ }
                }
            }
        )+

        /// Every setting.
        pub static KEYS: &[Key] = &[$($(Key {
            name: concat!(stringify!($section), ".", spelling!($key $($name)?)),
            about: concat!($($about),+),
            expected: <$kind>::EXPECTED,
            get: |config| config.$section.$key.write(),
            set: |config, value| Kind::read(value).map(|value| config.$section.$key = value),
        },)+)+];
    };
}

settings! {
    /// How Claude Code is started.
    launcher: Launcher {
        /// Run Claude on a pseudo-terminal. Without one, long pastes in a draft cannot cross a
        /// switch. It applies from the next start.
        pty: bool = true,
        /// Let the mod tell the launcher what Claude holds. Without it a draft does not cross a
        /// switch, and any key may be a draft. It applies from the next start or switch.
        r#mod as "mod": bool = true,
        /// Keep background commands running through a switch. It applies from the next start or
        /// switch.
        keep_commands: bool = true,
        /// The key that opens the picker inside Claude, as Claude's key bindings spell it.
        picker_key: String = "ctrl+x s".into(),
        /// The program to run as Claude Code and the options to give it, as an alias would.
        /// Empty: the `claude` on PATH.
        command: Vec<String> = Vec::new(),
    }
    /// What the statusline shows.
    statusline: Statusline {
        /// The line, with placeholders such as `{account}` and `{fiveHour}`. Null: the standard one.
        format: Option<String> = None,
        /// How many units a countdown shows: `2h13m` with 2, `2h` with 1.
        countdown_units: usize = 2,
    }
    /// Where usage figures come from.
    usage: Usage {
        /// Let running launchers ask Claude for every account's usage now and then.
        poll: bool = true,
    }
    /// The usage manager, which moves a conversation when its account runs out.
    auto: Auto {
        /// Switch accounts automatically.
        enabled: bool = false,
        /// Leave an account at this share of its session limit.
        five_hour_threshold: Percent = Percent::whole(90),
        /// Leave an account at this share of its weekly limit, or of the current model's.
        weekly_threshold: Percent = Percent::whole(98),
        /// It has no effect.
        prefer_threshold: Percent = Percent::whole(70),
        /// When a move costs nothing, leave an account that is about to reach a threshold.
        move_early: bool = true,
        /// Before a hard limit, move only to an account that is this many points lower.
        margin: Percent = Percent::whole(5),
        /// Before a hard limit, stay this long after a switch.
        cooldown_seconds: Duration = Duration::from_secs(300),
        /// Before a hard limit, stay if the limit resets within this time.
        near_reset_seconds: Duration = Duration::from_secs(600),
        /// A draft that cannot cross holds an ordered switch, or one at a limit, back for this long
        /// after the last key.
        draft_seconds: Duration = Duration::from_secs(600),
        /// Stay on an account that is spending paid extra usage, and move in fast mode.
        allow_extra_usage: bool = false,
        /// The model to go on with while the conversation's own is spent in the whole pool.
        fallback_model: Option<String> = None,
        /// When no account has room, let `claude -p` wait for the first reset instead of failing.
        wait_in_print: bool = false,
        /// The prompt that carries on a turn that was ended. After a limit it is sent only if you
        /// have changed it.
        prompt: String = "Your last turn was interrupted. Carry on from where you stopped.".into(),
    }
    /// What a conversation may use.
    budget: Budget {
        /// The budget of each conversation that has been given none, such as `"$20"` or `"15%"`.
        default: Option<Amount> = None,
    }
    /// The context manager, which hands a long conversation off to a new one.
    context: Context {
        /// Hand conversations off automatically.
        enabled: bool = false,
        /// Hand off past this share of the context window, as the statusline reports it.
        mark: Percent = Percent::whole(80),
        /// Hand off past this many tokens too, whatever share of the window they are.
        mark_tokens: Option<u64> = None,
        /// Between turns, wait until the prompt has been idle for this long.
        idle_seconds: Duration = Duration::from_secs(60),
        /// The request for a brief. It is sent as one line, and should ask for the `STATUS:` line.
        request: String = "Write a handoff brief for a new conversation that will have none of \
            this one's history: goal, state, decisions, files, next steps. Reply with the brief \
            alone and use no tools. End with one of these lines: STATUS: continue (work remains), \
            STATUS: done, STATUS: waiting (for my answer).".into(),
        /// The prompt that starts the new conversation.
        prompt: String = "Carry on from the handoff brief.".into(),
        /// Hand off on versions of Claude Code that switchctl was not tested with.
        allow_untested: bool = false,
    }
    /// How you are told about switches, pauses and questions.
    notify: Notify {
        /// A program and its arguments to run. The message is added as the last argument.
        command: Vec<String> = Vec::new(),
    }
}
