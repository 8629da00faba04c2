# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
{{path}}
# Your own `claude` stays, be it an alias, a function or a script that setup found.
if not functions --query claude; and not test -x {{wrapper}}
    function claude --description 'Claude Code, on the account that switchctl chooses'
        if test -x {{launch}}
            {{launch}} -- $argv
        else
            command claude $argv
        end
    end
end

# The first Tab loads the real completions, and is then answered by them.
function __switchctl_load
    complete --erase --command switchctl
    command switchctl completions fish 2>/dev/null | source
    complete --do-complete (commandline --cut-at-cursor --current-process | string collect)
end
complete --command switchctl --no-files --arguments '(__switchctl_load)'
