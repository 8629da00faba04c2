//! A name under which a file can be set aside.

use camino::{Utf8Path, Utf8PathBuf};
use switch_linker::Entry;
use switch_plan::{PlanBuilder, PlanError};

/// The first of `PATH.SUFFIX`, `PATH.SUFFIX-2` and so on that is missing or `will_do`.
pub(crate) fn free_name(
    builder: &PlanBuilder,
    path: &Utf8Path,
    suffix: &str,
    will_do: impl Fn(&Utf8Path) -> bool,
) -> Result<Utf8PathBuf, PlanError> {
    let (mut name, mut number) = (Utf8PathBuf::from(format!("{path}.{suffix}")), 1);
    while builder.entry(&name)? != Entry::Missing && !will_do(&name) {
        number += 1;
        name = format!("{path}.{suffix}-{number}").into();
    }
    Ok(name)
}
