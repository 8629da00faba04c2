@echo off
rem Written by `switchctl setup`, which replaces it.
setlocal DisableDelayedExpansion
{{exports}}
if not exist "{{launch}}" goto real
"{{launch}}" -- %*
exit /b %ERRORLEVEL%

:real
set "real="
for /f "delims=" %%p in ('where $PATH:claude.exe $PATH:claude.cmd 2^>nul') do (
  if not defined real if /i not "%%~fp"=="%~f0" set "real=%%p"
)
if not defined real echo claude is not installed 1>&2 & exit /b 127
"%real%" %*
