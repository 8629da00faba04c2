builtin printf '\0switchctl-answer\0%s\0\0' "$PATH"
IFS=$'\n'
for name in $(builtin compgen -a claude); do
  body=$(builtin alias "$name")
  builtin printf 'alias\0%s\0%s\0' "$name" "${body#*=}"
done
for name in $(builtin compgen -A function claude); do
  body=$(builtin declare -f "$name")
  builtin printf 'function\0%s\0%s\0' "$name" "${body#*\{}"
done
builtin printf 'switchctl-end\0'
# An ordinary exit would save the history and run the logout file.
builtin kill -KILL $$
