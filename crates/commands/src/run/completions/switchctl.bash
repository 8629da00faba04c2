# Completions for switchctl, which is asked at each Tab.
# shellcheck shell=bash

function _switchctl {
  local word=${COMP_WORDS[COMP_CWORD]} before=() each
  COMPREPLY=()
  # bash makes three words of `--from=work`, and of `NAME=DIR`, where a path follows.
  for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $each == = ]] || before+=("$each")
  done
  if [[ $word == = || ${COMP_WORDS[COMP_CWORD - 1]} == = ]]; then
    [[ ${before[*]: -1} == --* ]] || return 0
    word=${word#=}
  elif [[ $word == *=* && $COMP_WORDBREAKS == *=* ]]; then
    # The bash of macOS leaves them one word, yet replaces only what follows the `=`.
    [[ $word == --* ]] || return 0
    before+=("${word%%=*}")
    word=${word#*=}
  fi
  while IFS=$'\t' read -r each _; do
    [[ $each == :path ]] && return 0
    printf -v each %q "$each"
    COMPREPLY+=("$each")
  done < <(command switchctl completions bash --word="$word" -- ${before[@]+"${before[@]}"} 2>/dev/null)
  # The bash of macOS has no compopt, and offers files where nothing else fits.
  compopt +o default 2>/dev/null || :
}
complete -o default -F _switchctl switchctl
