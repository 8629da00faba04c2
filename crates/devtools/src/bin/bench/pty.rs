//! The launcher's pseudo-terminal beside that of `script`.

use std::io::{Read, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::Result;
use crate::measure::{Sampler, Target, in_turns, ratio, row};
use crate::scene::Scene;

/// Ends every answer, and is in none of the bulk.
const END: u8 = b'$';

const BULK_MB: usize = 16;

/// A sampler that types one key at `command`, and times it until the answer has ended.
fn exchange(command: &Command) -> Result<Sampler<'static>> {
    let mut builder = CommandBuilder::new(command.get_program());
    builder.args(command.get_args());
    builder.env_clear();
    command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap_or_default()));
    builder.cwd(command.get_current_dir().ok_or("no folder")?);
    let pty = native_pty_system().openpty(PtySize { cols: 120, rows: 40, ..PtySize::default() })?;
    let mut child = pty.slave.spawn_command(builder)?;
    std::thread::spawn(move || child.wait());
    let (mut reader, mut writer) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
    let mut block = vec![0; 1 << 16];
    let mut await_end = move || loop {
        match reader.read(&mut block)? {
            0 => return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof)),
            count if block[count - 1] == END => return Ok(()),
            _ => {}
        }
    };
    await_end()?;
    Ok(Box::new(move |_| {
        // Keys come to a terminal that has gone to sleep.
        std::thread::sleep(Duration::from_millis(1));
        let began = Instant::now();
        writer.write_all(&[END])?;
        await_end()?;
        Ok(began.elapsed())
    }))
}

pub(crate) fn compare(scene: &Scene) -> Result {
    let home = &scene.home;
    let line = "\x1b[2K\x1b[38;2;153;153;153m  123 \x1b[39m\x1b[32m+    let total = items.iter().map(price).sum::<u64>(); // ✓\x1b[39m\r\n";
    home.write("bulk", line.repeat((BULK_MB << 20) / line.len()) + "$");
    let hosts = |name: &str, body: &str| -> Result<_> {
        let program = home.script(name, &format!("stty raw -echo; printf '$'; {body}"));
        let launcher = home.command(home.join(".claude-switch/bin/claude-a0"));
        let launcher = launcher.env("CLAUDE_SWITCH_CLAUDE", &program).into_std();
        let script = home.command("script").args(["-qfc", program.as_str(), "/dev/null"]);
        Ok([exchange(&launcher)?, exchange(&script.into_std())?])
    };

    let [ours, script] = in_turns(2000, hosts("echoes", "exec cat")?)?;
    ratio("A keystroke's echo", ours, ("script", script), Target::AtMost(1.1));

    let floods = r#"while [ -n "$(head -c 1)" ]; do cat ~/bulk; done"#;
    let speeds = in_turns(15, hosts("floods", floods)?)?.map(|ms| BULK_MB as f64 * 1000.0 / ms);
    let shown = [format!("{:.0} MB/s", speeds[0]), format!("`script` {:.0} MB/s", speeds[1])];
    row("Bulk output", [&shown[0], &shown[1]], speeds[0] / speeds[1], " x", Target::AtLeast(0.7));
    Ok(())
}
