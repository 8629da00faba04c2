//! Claude's hook. It exits 0 whatever happens, because exit code 2 would block the user's prompt.

use std::io::{stdin, stdout};

fn main() {
    let _ = std::panic::catch_unwind(|| {
        let args = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
        let (env, args) = (std::env::vars_os().collect(), args.collect::<Vec<_>>());
        switch_hooks::guard::run(&env, &args, stdin(), stdout());
    });
}
