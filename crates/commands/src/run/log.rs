//! `log`.

use std::time::Duration;

use switch_types::text::printable;

use crate::context::Context;
use crate::error::Result;

/// As much as is worth showing inside Claude.
const TAIL: usize = 30;

pub(super) fn run(context: &Context<'_>, follow: bool) -> Result {
    let path = context.state.log_path();
    let read =
        |path| Ok::<_, std::io::Error>(switch_files::read_optional(path)?.unwrap_or_default());
    let (older, mut seen) = (path.with_extension("old"), read(&path)?);
    let all = [read(&older)?, seen.clone()].concat();
    if all.is_empty() && !follow {
        context.console.say("The log is empty.");
    }
    show(context, &all);
    while follow && !context.console.is_closed() {
        std::thread::sleep(Duration::from_millis(250));
        if path.metadata().map_or(0, |file| file.len()) == seen.len() as u64 {
            continue;
        }
        let now = read(&path)?;
        match now.strip_prefix(seen.as_slice()) {
            Some(new) => show(context, new),
            // The log has moved to `log.old`.
            None => {
                show(context, &[read(&older)?.get(seen.len()..).unwrap_or_default(), &now].concat())
            }
        }
        seen = now;
    }
    Ok(())
}

fn show(context: &Context<'_>, lines: &[u8]) {
    let text = String::from_utf8_lossy(lines);
    let skipped =
        if context.is_in_claude() { text.lines().count().saturating_sub(TAIL) } else { 0 };
    text.lines().skip(skipped).for_each(|line| context.console.print(printable(line)));
}
