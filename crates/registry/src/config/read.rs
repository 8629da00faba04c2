//! Reading `config.json`, keeping whatever in it is right.

use std::cell::LazyCell;
use std::io;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;

use super::{Config, KEYS, Key, Problem, last_good};
use crate::StateDir;

pub(super) const BOM: char = '\u{feff}';
const NOT_AN_OBJECT: &str = "the settings must stand between `{` and `}`";

/// The most problems that are named. Naming one means looking for the key that was meant, which is slow.
const MOST_NAMED: usize = 20;

/// The settings in force, and whether they are the file's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The settings.
    pub config: Config,
    /// The file could not be read at all, so these are the last good settings.
    pub is_broken: bool,
}

impl StateDir {
    /// The settings. This cannot fail: what was wrong is in [`Config::problems`], and the last good
    /// settings stand in for it.
    pub fn config(&self) -> Config {
        self.read_config().config
    }

    /// Reads the settings as [`StateDir::config`] does, and records them as the last good ones.
    pub fn remember_config(&self) -> Reading {
        let reading = self.read_config();
        if !reading.is_broken {
            last_good::save(self, &reading.config);
        }
        reading
    }

    fn read_config(&self) -> Reading {
        let last_good = || last_good::load(self);
        match self.config_text().and_then(|text| parse(text.trim_start_matches(BOM), last_good)) {
            Ok(config) => Reading { config, is_broken: false },
            Err(mut problem) => {
                problem.message += "; the last good settings apply until that is fixed";
                Reading {
                    config: Config { problems: vec![problem], ..last_good() },
                    is_broken: true,
                }
            }
        }
    }

    pub(super) fn config_text(&self) -> Result<String, Problem> {
        let problem = |message| Problem { line: None, message };
        let bytes = switch_files::read_optional(&self.config_path())
            .map_err(|why: io::Error| problem(why.to_string()))?;
        String::from_utf8(bytes.unwrap_or_default())
            .map_err(|_| problem(format!("{} is not UTF-8; save it as UTF-8", self.config_path())))
    }
}

fn syntax_problem(error: &ParseError, text: &str) -> Problem {
    let rest = text.get(error.range().start..).unwrap_or_default();
    let found: String = rest.lines().next().unwrap_or_default().chars().take(16).collect();
    let place = if found.is_empty() { String::new() } else { format!(", at `{found}`") };
    let message = format!("{} (column {}{place})", error.kind(), error.column_display());
    Problem { line: Some(error.line_display()), message }
}

/// The object that `text` is, unless it is blank.
pub(super) fn root(text: &str) -> Result<Option<Object<'_>>, Problem> {
    let tree = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    match tree.map_err(|error| syntax_problem(&error, text))?.value {
        None => Ok(None),
        Some(Value::Object(root)) => Ok(Some(root)),
        Some(_) => Err(Problem { line: Some(1), message: NOT_AN_OBJECT.into() }),
    }
}

/// Fails if `text` is no JSON object. A key with a wrong value gets its `last_good` one.
fn parse(text: &str, last_good: impl FnOnce() -> Config) -> Result<Config, Problem> {
    let mut entries = Vec::new();
    if let Some(root) = root(text)? {
        flatten(root, "", &mut entries);
    }
    let (mut config, mut unnamed) = (Config::default(), 0);
    let last_good = LazyCell::new(last_good);
    for (name, start, value) in entries {
        let key = KEYS.iter().find(|key| key.name() == name);
        let refusal = match key.map(|key| (key, key.assign(&mut config, &value.into()))) {
            Some((_, Ok(()))) => continue,
            Some((key, Err(refusal))) => {
                key.assign(&mut config, &key.value(&last_good))?;
                Some(refusal)
            }
            None => None,
        };
        if config.problems.len() == MOST_NAMED {
            unnamed += 1;
        } else if let Some(problem) = refusal.or_else(|| Key::named(&name).err()) {
            let line = text[..start].matches('\n').count() + 1;
            config.problems.push(Problem { line: Some(line), ..problem });
        }
    }
    if unnamed > 0 {
        let message = format!("config.json has {unnamed} more like these");
        config.problems.push(Problem { line: None, message });
    }
    Ok(config)
}

/// Lists each key with its place in the text and its value. Sections nest, or are joined to their
/// keys with dots, as the commands show them.
fn flatten<'a>(object: Object<'a>, prefix: &str, entries: &mut Vec<(String, usize, Value<'a>)>) {
    for property in object.properties {
        let name = format!("{prefix}{}", property.name.as_str());
        let start = property.start();
        match property.value {
            Value::Object(section) if !name.contains('.') => {
                flatten(section, &format!("{name}."), entries);
            }
            _ if name == "version" => {}
            value => entries.push((name, start, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Percent;
    use crate::state_dir::scratch;

    fn parse(text: &str) -> Config {
        super::parse(text, Config::default)
            .unwrap_or_else(|problem| Config { problems: vec![problem], ..Config::default() })
    }

    #[test]
    fn a_flood_of_unknown_keys_is_counted_and_the_rest_applies() {
        let unknown: String = (0..20_000).map(|n| format!("\"key{n}\": 1,\n")).collect();
        let config = parse(&format!("{{{unknown}\"auto.enabled\": true}}"));
        assert!(config.auto.enabled);
        assert_eq!(problems(&config)[MOST_NAMED..], ["config.json has 19980 more like these"]);
    }

    fn problems(config: &Config) -> Vec<String> {
        config.problems.iter().map(Problem::to_string).collect()
    }

    #[test]
    fn a_hand_edited_file_works() {
        let (_home, state) = scratch();
        let text = "\u{feff}{\r\n\t// mine\r\n\t\"auto\": {\"enabled\": true,},\r\n\t\"context.mark\": 70,\r\n}";
        fs_err::write(state.config_path(), text).unwrap();
        let config = state.config();
        assert_eq!(problems(&config), [""; 0]);
        assert!(config.auto.enabled);
        assert_eq!(config.context.mark, Percent::whole(70));
    }

    #[test]
    fn what_is_wrong_is_named_with_its_line_and_the_rest_applies() {
        let config = parse("{\"auto\": {\n\"margin\": 101,\n\"enabeld\": 1,\n\"enabled\": true}}");
        assert_eq!(
            problems(&config),
            [
                "config.json line 2: `auto.margin` must be a number from 0 to 100, not 101",
                "config.json line 3: there is no setting `auto.enabeld`; did you mean `auto.enabled`?",
            ]
        );
        assert!(config.auto.enabled);
        assert_eq!(config.auto.margin, Config::default().auto.margin);
    }

    #[test]
    fn broken_syntax_is_named_with_its_line() {
        assert_eq!(parse("{\n\"auto\": }").problems[0].line, Some(2));
        assert_eq!(
            problems(&parse("{\n  “usage.poll”: false}")),
            ["config.json line 2: Unexpected token (column 3, at `“usage.poll”: fa`)"]
        );
    }

    #[test]
    fn a_whole_number_may_have_a_point_and_one_in_quotes_is_told_why_not() {
        let config = parse(
            r#"{"auto": {"cooldown_seconds": 1200.0, "draft_seconds": 1.5, "margin": "7"},
                "statusline.countdown_units": 1.0}"#,
        );
        assert_eq!(config.auto.cooldown_seconds.as_secs(), 1200);
        assert_eq!(config.statusline.countdown_units, 1);
        let [fraction, quoted] = &problems(&config)[..] else { panic!("{config:?}") };
        assert!(fraction.ends_with("not 1.5"), "{fraction}");
        assert!(quoted.ends_with(r#"not "7"; leave out the quotes"#), "{quoted}");
    }

    #[test]
    fn of_a_key_that_is_there_twice_the_last_counts_even_if_it_is_null() {
        let text = r#"{"auto": {"enabled": true}, "statusline": {"format": "x"},
            "auto.enabled": null, "statusline.format": null}"#;
        assert_eq!(parse(text), Config::default());
    }

    proptest::proptest! {
        #[test]
        fn no_text_panics(text in r#"([{}\[\]:,"'/*\\\n“日-]|"auto"|"margin"|1e9|0x|null|u|\PC){0,24}"#) {
            parse(&text);
        }
    }
}
