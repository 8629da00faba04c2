//! `mod-types MOD_DIR`: has the real Claude Code write the mod API's declarations into `MOD_DIR`.
//!
//! It does that for any mod that an interactive start loads with `--plugin-dir`.

use std::error::Error;

use switch_testkit::{Home, eventually};

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("run this as `cargo xtask mod`")?;
    let types = std::path::Path::new(&folder).join(".claude-plugin/types");
    let home = Home::bare().with_real_claude().ok_or("this needs the real Claude Code")?;
    home.sign_in(".claude", "work");
    home.trust(".claude", home.project());
    if types.exists() {
        fs_err::remove_dir_all(&types)?;
    }
    let screen = home.command("claude").args(["--plugin-dir", &folder]).screen();
    screen.wait_for_prompt();
    let parts = [
        "claude-code/index.d.ts",
        "claude-code-tools/index.d.ts",
        "claude-code-mcp/index.d.ts",
        "tsconfig.json",
    ];
    eventually("the declarations", || parts.iter().all(|part| types.join(part).exists()));
    screen.type_line("/exit");
    screen.wait_exit();
    Ok(())
}
