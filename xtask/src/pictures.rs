//! `cargo xtask pictures`

use anyhow::{Result, ensure};

use crate::workspace::{Run, cargo, root};
use crate::{demo, tools, vscode};

pub(crate) fn run(args: &[String]) -> Result<()> {
    ensure!(args.is_empty(), "`pictures` takes no arguments");
    let images = root().join("docs/images");
    demo::with_real_claude("pictures", &demo::build()?)?.arg(&images).run()?;
    // Those of VS Code come from its test. With `CI` a missing tool is an error, and not a skip.
    vscode::fetch_tools()?;
    let mut test = cargo("test");
    test.args(["--locked", "--package=switchctl", "--test=vscode"]).env("CI", "true");
    test.env("SWITCHCTL_TOOLS", tools::dir()).env("SWITCHCTL_PICTURES", images).run()
}
