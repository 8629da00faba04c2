@echo off
rem Written by `switchctl setup`, which replaces it.
setlocal DisableDelayedExpansion
{{exports}}
"{{launch}}" --account {{account}} -- %*
