//! `cargo xtask installers`

use anyhow::{Context, Result, ensure};

use crate::archive::{self, Archive, VERSION};
use crate::{npm, options};

/// Each file's name in `target/dist`, and its template.
const TEMPLATES: [(&str, &str); 3] = [
    ("install.sh", include_str!("../installers/install.sh")),
    ("install.ps1", include_str!("../installers/install.ps1")),
    ("notes.md", include_str!("../installers/notes.md")),
];

/// Writes the installers, the release notes and the npm packages for the archives in `target/dist`.
pub(crate) fn run(args: &[String]) -> Result<()> {
    let [repository, package, tag] = options::parse(args, ["--repository", "--npm", "--tag"])?;
    let repository = repository.context("--repository needs the repository's web address")?;
    let repository = repository.trim_end_matches('/');
    check_address(repository)?;
    let own_tag = format!("v{VERSION}");
    if let Some(tag) = tag {
        ensure!(
            tag == own_tag,
            "the tag is {tag}, but Cargo.toml has the version {VERSION}; tag it {own_tag}, or change that"
        );
    }
    let archives = Archive::all();
    ensure!(
        !archives.is_empty(),
        "{} has no archive of {VERSION}; run `cargo xtask dist` first",
        archive::dir().display()
    );
    // They go into the installers, so that a mirror cannot change an archive along with its checksum.
    let checksums = archives.iter().map(Archive::verify).collect::<Result<String>>()?;

    let mut npm_notes = String::new();
    if let Some(name) = package {
        npm::pack(name, repository, &archives)?;
        npm_notes = format!("\nWith npm:\n\n```sh\nnpx {name}@{VERSION} setup\n```\n");
    }
    for (file, template) in TEMPLATES {
        let text = template
            .replace("{{version}}", VERSION)
            .replace("{{repository}}", repository)
            .replace("{{downloads}}", &format!("{repository}/releases/download/{own_tag}"))
            .replace("{{checksums}}", checksums.trim_end())
            .replace("{{npm}}", &npm_notes);
        fs_err::write(archive::dir().join(file), text)?;
    }
    Ok(())
}

/// The address goes between quotes in two languages, and into lines that users paste.
fn check_address(url: &str) -> Result<()> {
    let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"));
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._/:".contains(it);
    ensure!(
        rest.is_some_and(|rest| rest.chars().all(is_plain)),
        "`{url}` is not a plain web address; give it as https://HOST/OWNER/NAME"
    );
    Ok(())
}
