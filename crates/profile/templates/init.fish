# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
set -l ours {{bin}} {{libexec}}
set -l others
for dir in $PATH
    contains -- $dir $ours; or set -a others $dir
end
set -gx PATH $ours[1] $others $ours[2]

function claude --description 'Claude Code, on the account that switchctl chooses'
    if test -x {{launch}}
        {{launch}} -- $argv
    else
        command claude $argv
    end
end

# The first Tab loads the real completions, and is then answered by them.
function __switchctl_load
    complete --erase --command switchctl
    command switchctl completions fish 2>/dev/null | source
    complete --do-complete (commandline --cut-at-cursor --current-process | string collect)
end
complete --command switchctl --no-files --arguments '(__switchctl_load)'
