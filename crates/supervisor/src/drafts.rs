//! Saving what the user typed, where no Claude can take it back.

use jiff::Timestamp;
use switch_protocol::words;
use switch_types::text::short_path;

use crate::host::Services;
use crate::jobs;

/// How many saved drafts are kept.
const MOST_DRAFTS: usize = 100;

/// Saves text of the user's that no Claude is going to take, in a file that outlives the launcher.
/// Returns the line that says where.
pub(crate) fn save_text<E: Send + 'static>(text: &str, services: &mut Services<E>) -> String {
    let (time, number) = (Timestamp::now().as_millisecond(), services.ids.next().0);
    let path = services.context.file(&format!("{time}{number}.{}.draft.md", services.account.id));
    if switch_files::write(&path, text.as_bytes()).is_err() {
        return words::typed_unsaved(text);
    }
    let state = &services.context.state;
    jobs::keep_newest(&state.requests(), ".draft.md", MOST_DRAFTS);
    words::typed_saved(&short_path(&path, state.home()))
}
