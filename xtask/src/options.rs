//! A task's `--NAME VALUE` arguments.

use anyhow::{Context, Result};

/// The value of each of `names`. An empty one counts as absent, as a workflow's unset variable is.
pub(crate) fn parse<'a, const N: usize>(
    args: &'a [String],
    names: [&str; N],
) -> Result<[Option<&'a str>; N]> {
    let mut values = [None; N];
    let mut args = args.iter().map(String::as_str);
    while let Some(arg) = args.next() {
        let (name, value) = arg.split_once('=').map_or((arg, None), |(name, it)| (name, Some(it)));
        let index = names.iter().position(|known| *known == name);
        let index = index
            .with_context(|| format!("`{name}` is not among the options: {}", names.join(", ")))?;
        let value =
            value.or_else(|| args.next()).with_context(|| format!("{name} needs a value"))?;
        values[index] = Some(value).filter(|it| !it.is_empty());
    }
    Ok(values)
}
