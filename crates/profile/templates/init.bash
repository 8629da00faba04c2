# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.
# shellcheck shell=bash

{{exports}}
{{path}}
# Your own `claude` stays, be it an alias, a function or a script that setup found.
if ! declare -F claude >/dev/null && [[ ! -x {{wrapper}} ]]; then
  function claude {
    if [[ -x {{launch}} ]]; then
      {{launch}} -- "$@"
    else
      command claude "$@"
    fi
  }
fi

# The first Tab loads the real completions, and is then answered by them.
function _switchctl_load {
  eval "$(command switchctl completions bash 2>/dev/null)"
  if declare -F _switchctl >/dev/null; then _switchctl; fi
}
complete -o default -F _switchctl_load switchctl
