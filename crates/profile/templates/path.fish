# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
set -l first {{bin}}
set -l last {{libexec}}
set -l others
for dir in $PATH
    contains -- $dir {{bin}} {{front}} {{libexec}}; and continue
    set -a others $dir
    # These are slow to list, and hold no scripts of yours.
    string match -qr '^(/usr)?/s?bin$|^/mnt/' -- $dir; and continue
    # Your own `claude-NAME` stays ahead of ours.
    set -l own $dir/claude-*
    if set -q own[1]; and test -e {{front}}/claude
        set first {{front}}
        set last {{bin}} {{libexec}}
    end
end
if test -x {{wrapper}}
    set first
    set last {{bin}} {{libexec}}
end
set -gx PATH $first $others $last
