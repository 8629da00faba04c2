# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.
# shellcheck shell=sh

{{exports}}
{{path}}
