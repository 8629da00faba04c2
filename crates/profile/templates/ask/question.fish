printf '\0switchctl-answer\0%s\0\0' (string join : -- $PATH)
for line in (abbr --show)
    string match -qr -- ' -- (?<name>claude\S*) ?(?<body>.*)' $line
    and printf 'abbreviation\0%s\0%s\0' $name $body
end
for name in (functions --all --names | string match 'claude*')
    set -l body (functions $name | string match -rv '^(#|function )')
    printf 'function\0%s\0%s\0' $name "$body"
end
printf 'switchctl-end\0'
