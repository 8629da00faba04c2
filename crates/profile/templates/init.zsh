# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
{{path}}
# Your own `claude` stays, be it an alias, a function or a script that setup found. A file in
# `fpath` counts too, since a later `autoload` would not replace ours. Zsh's own many folders
# are passed over.
() {
  emulate -L zsh
  local -a autoloadable=(${^${fpath:#/usr/share/zsh/*}}/claude(N))
  if (( ! $+functions[claude] && ! $#autoloadable )) && [[ ! -x {{wrapper}} ]]; then
    function claude {
      if [[ -x {{launch}} ]]; then
        {{launch}} -- "$@"
      else
        command claude "$@"
      fi
    }
  fi
}

# The first Tab loads the real completions, and is then answered by them.
function _switchctl_load {
  compdef -d switchctl
  eval "$(command switchctl completions zsh 2>/dev/null)"
  "${_comps[switchctl]:-_default}" "$@"
}
if (( ${+_comps} )); then
  _comps[switchctl]=_switchctl_load
fi
