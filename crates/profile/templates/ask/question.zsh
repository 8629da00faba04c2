emulate -R zsh
builtin printf '\0switchctl-answer\0%s\0%s\0' "$PATH" "${ZDOTDIR:-$HOME}"
for name in ${(k)aliases[(I)claude*]}; do
  builtin printf 'alias\0%s\0%s\0' $name "$aliases[$name]"
done
for name in ${(k)functions[(I)claude*]}; do
  autoload +X $name
  builtin printf 'function\0%s\0%s\0' $name "$functions[$name]"
done
builtin printf 'switchctl-end\0'
# An ordinary exit would save the history and run the logout file.
builtin kill -KILL $$
