# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
# The arguments are our bin, front and libexec dirs, and your own `claude` script if setup found one.
_switchctl_path() {
  [ -z "${ZSH_VERSION-}" ] || emulate -L sh
  _switchctl_rest=${PATH-}: _switchctl_others='' _switchctl_first=$1: _switchctl_last=$3
  while [ -n "$_switchctl_rest" ]; do
    _switchctl_dir=${_switchctl_rest%%:*}
    _switchctl_rest=${_switchctl_rest#*:}
    case $_switchctl_dir in "$1" | "$2" | "$3") continue ;; esac
    _switchctl_others=$_switchctl_others$_switchctl_dir:
    # These are slow to list, and hold no scripts of yours.
    case $_switchctl_dir in /bin | /sbin | /usr/bin | /usr/sbin | /mnt/*) continue ;; esac
    # Your own `claude-NAME` stays ahead of ours.
    for _switchctl_file in "$_switchctl_dir"/claude-*; do
      if [ -x "$_switchctl_file" ] && [ -e "$2/claude" ]; then
        _switchctl_first=$2: _switchctl_last=$1:$3
      fi
    done
  done
  if [ -x "$4" ]; then _switchctl_first='' _switchctl_last=$1:$3; fi
  export PATH="$_switchctl_first$_switchctl_others$_switchctl_last"
  unset _switchctl_rest _switchctl_others _switchctl_first _switchctl_last _switchctl_dir _switchctl_file
}
# With bash's `failglob`, a pattern that matches nothing is an error.
# shellcheck disable=SC3044
if [ -n "${BASH_VERSION-}" ] && shopt -q failglob; then
  shopt -u failglob
  _switchctl_path {{bin}} {{front}} {{libexec}} {{wrapper}}
  shopt -s failglob
else
  _switchctl_path {{bin}} {{front}} {{libexec}} {{wrapper}}
fi
unset -f _switchctl_path
