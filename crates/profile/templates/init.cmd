@echo off
rem Written by `switchctl setup`, which replaces it. It prepares one cmd window.
{{exports}}
for %%d in ("%~dp0..") do set "PATH=%%~fd\bin;%PATH%;%%~fd\libexec"
