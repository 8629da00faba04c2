//! Enough of Claude's grammar to tell options from the prompt.

const SUBCOMMANDS: &str = "agents attach auth auto-mode doctor install logs mcp plugin plugins \
    remote-control respawn rm setup-token stop update upgrade";
const TAKES_ONE: &str = "--agent --agents --append-system-prompt --append-system-prompt-file \
    --debug-file --effort --email --fallback-model --input-format --json-schema --max-budget-usd \
    --model --name -n --output-format --permission-mode --plugin-dir --session-id \
    --setting-sources --settings --system-prompt --system-prompt-file";
const MAY_TAKE_ONE: &str = "--debug -d --from-pr --remote-control --resume -r --worktree -w";
const TAKES_MANY: &str = "--add-dir --allowedTools --allowed-tools --betas --disallowedTools \
    --disallowed-tools --file --mcp-config --tools";

fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

#[derive(Debug, Default)]
pub(crate) struct Args {
    options: Vec<(String, Option<String>)>,
    pub(crate) words: Vec<String>,
    words_come_first: bool,
}

impl Args {
    pub(crate) fn parse(args: &[String]) -> Self {
        let is_word = |arg: &String| !arg.starts_with('-');
        let first = args.iter().find(|arg| !arg.starts_with("--setting-sources="));
        let mut parsed = Self { words_come_first: first.is_some_and(is_word), ..Self::default() };
        let mut rest = args.iter().cloned().peekable();
        while let Some(arg) = rest.next() {
            if arg == "--" {
                parsed.words.extend(&mut rest);
            } else if is_word(&arg) {
                parsed.words.push(arg);
            } else if let Some((name, value)) = arg.split_once('=') {
                parsed.options.push((name.into(), Some(value.into())));
            } else if among(TAKES_ONE, &arg) {
                parsed.options.push((arg, rest.next()));
            } else if among(MAY_TAKE_ONE, &arg) {
                parsed.options.push((arg, rest.next_if(is_word)));
            } else if among(TAKES_MANY, &arg) {
                while let Some(value) = rest.next_if(is_word) {
                    parsed.options.push((arg.clone(), Some(value)));
                }
            } else {
                parsed.options.push((arg, None));
            }
        }
        parsed
    }

    pub(crate) fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    pub(crate) fn values(&self, names: &[&str]) -> Vec<&str> {
        let named = self.options.iter().filter(|(name, _)| names.contains(&name.as_str()));
        named.filter_map(|(_, value)| value.as_deref()).collect()
    }

    /// Of repeated options the last wins.
    pub(crate) fn value(&self, names: &[&str]) -> Option<&str> {
        self.values(names).pop()
    }

    /// After an option, a subcommand's name is only a prompt.
    pub(crate) fn subcommand(&self) -> Option<&str> {
        let first = self.words.first()?;
        (self.words_come_first && among(SUBCOMMANDS, first)).then_some(first)
    }
}
