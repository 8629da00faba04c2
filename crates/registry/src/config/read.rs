//! Reading `config.json`, keeping whatever in it is right.

use std::io;

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;

use super::{Config, Key, Problem};
use crate::StateDir;

pub(super) const BOM: char = '\u{feff}';
pub(super) const NOT_AN_OBJECT: &str = "the settings must stand between `{` and `}`";

impl StateDir {
    /// The settings. This cannot fail: what was wrong is in [`Config::problems`].
    pub fn config(&self) -> Config {
        match self.config_text() {
            Ok(text) => parse(text.trim_start_matches(BOM)),
            Err(problem) => Config { problems: vec![problem], ..Config::default() },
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

pub(super) fn syntax_problem(error: &ParseError, text: &str) -> Problem {
    let rest = text.get(error.range().start..).unwrap_or_default();
    let found: String = rest.lines().next().unwrap_or_default().chars().take(16).collect();
    let place = if found.is_empty() { String::new() } else { format!(", at `{found}`") };
    let message = format!(
        "{} (column {}{place}); no setting applies until that is fixed",
        error.kind(),
        error.column_display()
    );
    Problem { line: Some(error.line_display()), message }
}

fn parse(text: &str) -> Config {
    let mut config = Config::default();
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map(|it| it.value)
    {
        Ok(None) => {}
        Ok(Some(Value::Object(root))) => read_object(root, "", text, &mut config),
        Ok(Some(_)) => {
            config.problems.push(Problem { line: Some(1), message: NOT_AN_OBJECT.into() })
        }
        Err(error) => config.problems.push(syntax_problem(&error, text)),
    }
    config
}

/// Sections nest, or are joined to their keys with dots, as the commands show them.
fn read_object(object: Object<'_>, prefix: &str, text: &str, config: &mut Config) {
    for property in object.properties {
        let name = format!("{prefix}{}", property.name.as_str());
        let start = property.start();
        match property.value {
            Value::Object(section) if !name.contains('.') => {
                read_object(section, &format!("{name}."), text, config);
            }
            _ if name == "version" => {}
            value => {
                if let Err(problem) =
                    Key::named(&name).and_then(|it| it.assign(config, &value.into()))
                {
                    let line = text[..start].matches('\n').count() + 1;
                    config.problems.push(Problem { line: Some(line), ..problem });
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Percent;
    use crate::state_dir::scratch;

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
            ["config.json line 2: Unexpected token (column 3, at `“usage.poll”: fa`); \
              no setting applies until that is fixed"]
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
