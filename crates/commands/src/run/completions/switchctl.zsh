#compdef switchctl
# Completions for switchctl, which is asked at each Tab.

function _switchctl {
  local -a found
  found=(${(f)"$(command switchctl completions zsh --word=${(Q)PREFIX} -- "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
  if [[ $found[1] == :path ]]; then
    compset -P 1 '*='
    _files
    return
  fi
  # _describe takes `word:meaning`.
  found=("${(@)${(@)found//\\/\\\\}//:/\\:}")
  found=(${${found%$'\t'}/$'\t'/:})
  _describe -t words switchctl found
}

# From a dir in fpath, this file is itself the function that is called.
if [[ $funcstack[1] == _switchctl ]]; then
  _switchctl "$@"
else
  compdef _switchctl switchctl
fi
