//! A release on a loopback port, standing in for both GitHub and the npm registry.
//!
//! The tests of the installers include this file, so it uses no other module.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use serde_json::{Value, json};

enum Page {
    File(PathBuf),
    Json(Value),
    Redirect(String),
}

/// It has its address before it has pages, since the installers are written with that address.
pub(crate) struct Server {
    listener: TcpListener,
    /// The address of the repository, and of the registry.
    pub(crate) url: String,
}

impl Server {
    pub(crate) fn bind() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        Ok(Self { url: format!("http://{}", listener.local_addr()?), listener })
    }

    /// Serves `dist` as the release workflow publishes it, until this process ends.
    pub(crate) fn publish(self, dist: &Path) -> Result<()> {
        let mut pages = BTreeMap::new();
        for (name, file) in files(dist) {
            // GitHub too answers with another address.
            let download = format!("/releases/download/v{}/{name}", env!("CARGO_PKG_VERSION"));
            pages.insert(download, Page::Redirect(format!("{}/files/{name}", self.url)));
            pages.insert(format!("/files/{name}"), Page::File(file));
        }
        for (name, file) in files(&dist.join("npm")).chain(files(&dist.join("npm/platforms"))) {
            let (package, listing) = listing(&file, &format!("{}/files/{name}", self.url))?;
            pages.insert(format!("/{}", package.replace('/', "%2f")), Page::Json(listing));
            pages.insert(format!("/files/{name}"), Page::File(file));
        }
        thread::spawn(move || {
            thread::scope(|scope| {
                for stream in self.listener.incoming().flatten() {
                    scope.spawn(|| answer(stream, &pages));
                }
            });
        });
        Ok(())
    }
}

fn files(dir: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs_err::read_dir(dir).into_iter().flatten().flatten();
    let named = entries.map(|it| (it.file_name().display().to_string(), it.path()));
    named.filter(|(_, path)| path.is_file())
}

/// The name of the package in `tarball`, and what a registry says of it.
fn listing(tarball: &Path, url: &str) -> Result<(String, Value)> {
    let tar = Command::new("tar").arg("-xzOf").arg(tarball).arg("package/package.json").output()?;
    let mut manifest: Value = serde_json::from_slice(&tar.stdout)
        .with_context(|| format!("{} has no package.json", tarball.display()))?;
    manifest["dist"] = json!({"tarball": url});
    let [name, version] = ["name", "version"].map(|key| manifest[key].as_str().unwrap_or_default());
    let listing =
        json!({"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}});
    Ok((name.into(), listing))
}

fn answer(mut stream: TcpStream, pages: &BTreeMap<String, Page>) -> io::Result<()> {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default();
    let (status, body) = match pages.get(path) {
        Some(Page::File(file)) => {
            ("200 OK\r\nContent-Type: application/octet-stream".into(), fs_err::read(file)?)
        }
        Some(Page::Json(value)) => ("200 OK".into(), value.to_string().into_bytes()),
        Some(Page::Redirect(to)) => (format!("302 Found\r\nLocation: {to}"), Vec::new()),
        None => ("404 Not Found".into(), b"Not Found".to_vec()),
    };
    let length = body.len();
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")?;
    stream.write_all(&body)
}
