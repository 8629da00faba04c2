# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.
# shellcheck shell=bash

{{exports}}
# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
_switchctl_bin={{bin}}
_switchctl_libexec={{libexec}}
_switchctl_path=:$PATH:
_switchctl_path=${_switchctl_path//":$_switchctl_bin:"/:}
_switchctl_path=${_switchctl_path//":$_switchctl_libexec:"/:}
export PATH="$_switchctl_bin$_switchctl_path$_switchctl_libexec"
unset _switchctl_bin _switchctl_libexec _switchctl_path

# An alias would win over the function, and would make `claude() {` a syntax error.
unalias claude 2>/dev/null || :
function claude {
  if [[ -x {{launch}} ]]; then
    {{launch}} -- "$@"
  else
    command claude "$@"
  fi
}

# The first Tab loads the real completions. Status 124 makes bash try again with them.
function _switchctl_load {
  complete -r switchctl
  eval "$(command switchctl completions bash 2>/dev/null)"
  return 124
}
complete -F _switchctl_load switchctl
