//! Claude's statusline. It exits 0 whatever happens, because Claude drops the line of one that fails.

use std::io::{stdin, stdout};

fn main() {
    let _ = std::panic::catch_unwind(|| {
        let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
        let (env, args) = (std::env::vars_os().collect(), args.collect::<Vec<_>>());
        switch_hooks::statusline::run(&env, &args, stdin().lock(), stdout().lock());
    });
}
