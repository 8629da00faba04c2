//! `cargo xtask dist` and `cargo xtask installers`

use std::process::Command;

use crate::release::{LINUX, Release, SWITCHCTL, VERSION, archive};

#[test]
fn the_installer_installs_what_dist_packs() {
    let release = Release::of(&[]);
    let home = &release.home;
    for name in ["switchctl", "launch", "cc-guard", "cc-statusline"] {
        home.script(format!("built/{name}"), SWITCHCTL);
    }
    // It asks rustc for the target, so it keeps the test's own environment.
    let mut dist = Command::new(env!("CARGO_BIN_EXE_xtask"));
    dist.args(["dist", "--binaries", "built", "--vsix"]).arg(home.write("any.vsix", "extension"));
    let output =
        dist.env("CARGO_TARGET_DIR", home.root()).current_dir(home.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let archive = String::from_utf8(output.stdout).unwrap();
    home.command("tar").args(["--strip-components=1", "-xf", archive.trim_end()]).run().ok();
    assert_eq!(
        release.list("project").join(" "),
        "LICENSE-APACHE LICENSE-MIT README.md cc-guard cc-statusline completions launch switchctl \
         switchctl.vsix"
    );
    let release = release.publish(&[]);
    release.home.command("sh").arg(release.dist("install.sh")).arg("--yes").run().ok();
    assert_eq!(release.home.read(".local/share/switchctl/switchctl.vsix"), "extension");
}

#[test]
fn with_no_name_for_npm_the_notes_offer_none() {
    let release = Release::of(&[LINUX]).publish(&["--npm", "", &format!("--tag=v{VERSION}")]);
    assert!(!release.dist("npm").exists());
    assert!(!release.home.read(release.dist("notes.md")).contains("npm"));
}

#[test]
fn a_release_that_would_not_install_is_refused() {
    let release = Release::of(&[]);
    release.installers().run().exits(1).says("run `cargo xtask dist` first");
    release.pack(LINUX, SWITCHCTL);
    for (args, why) in [
        (&["--tag", "v0.0.1"][..], "the tag is v0.0.1"),
        (&["--repository", ""], "needs the repository's web address"),
        (&["--repository", "owner/name"], "not a plain web address"),
        (&["--repository", "https://example.com/it's"], "not a plain web address"),
        (&["--npm", "Two Words"], "not a name for npm"),
        (&["--npm"], "--npm needs a value"),
        (&["--nmp", "name"], "not among the options"),
    ] {
        release.installers().args(args).run().exits(1).says(why);
    }
    release.home.write(release.dist(&archive(LINUX)), "damaged");
    release.installers().run().exits(1).says("does not match its .sha256 file");
    assert!(!release.dist("install.sh").exists());
}
