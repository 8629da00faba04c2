//! Whether an account's file is its source's, by a link or as a twin.

use camino::Utf8Path;
use switch_linker::{Entry, twin};
use switch_plan::PlanBuilder;

pub(crate) fn is_twin(builder: &PlanBuilder, own: &Utf8Path) -> bool {
    [own, &twin::record(own)].iter().all(|it| matches!(builder.entry(it), Ok(Entry::File)))
}

/// Whether `own` is `theirs`, or is kept the same.
pub(crate) fn is_shared(builder: &PlanBuilder, own: &Utf8Path, theirs: &Utf8Path) -> bool {
    builder.lead_to_one(own, theirs) || is_twin(builder, own)
}
