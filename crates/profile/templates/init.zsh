# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
() {
  emulate -L zsh
  path=($1 "${(@)path:|argv}" $2)
} {{bin}} {{libexec}}

# An alias would win over the function, and would make `claude() {` a syntax error.
unalias claude 2>/dev/null || :
function claude {
  if [[ -x {{launch}} ]]; then
    {{launch}} -- "$@"
  else
    command claude "$@"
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
