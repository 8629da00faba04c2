# Completions for switchctl, which is asked at each Tab.

function __switchctl_complete
    set -l before (commandline --cut-at-cursor --current-process --tokenize)
    set -l word (commandline --cut-at-cursor --current-token)
    set -l found (command switchctl completions fish "--word=$word" -- $before[2..] 2>/dev/null)
    if test "$found" = :path
        # A command that fish does not know gets files, after `NAME=` too.
        complete --do-complete "__switchctl_path $word"
    else
        string join -- \n $found
    end
end
complete --command switchctl --no-files --arguments '(__switchctl_complete)'
