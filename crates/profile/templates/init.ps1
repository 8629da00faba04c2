# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
& {
    param($first, $last)
    $others = @($env:PATH -split [IO.Path]::PathSeparator) -cne $first -cne $last
    $env:PATH = @($first) + $others + $last -join [IO.Path]::PathSeparator
} {{bin}} {{libexec}}

# An alias would win over the function.
if ($ExecutionContext.InvokeCommand.GetCommand('claude', 'Alias')) { Remove-Item Alias:claude -Force }
function global:claude {
    $program = {{launch}}
    $ours = @('--')
    if (-not [IO.File]::Exists($program)) {
        $program = Get-Command claude -CommandType Application -All -ErrorAction Stop |
            Where-Object { [IO.Path]::GetDirectoryName($_.Path) -ne {{bin}} } | Select-Object -First 1
        $ours = @()
    }

    # PowerShell keeps the first bare `--` from a function, so its place is read from the line.
    $words = [Collections.ArrayList]$args
    $line = $MyInvocation.Line.Substring([Math]::Max(0, $MyInvocation.OffsetInLine - 1))
    $call = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$null).Find(
        { $args[0] -is [Management.Automation.Language.CommandAst] }, $false)
    if ($call) {
        $typed = @($call.CommandElements | ForEach-Object { $_.Extent.Text })
        $at = [Array]::IndexOf($typed, '--')
        if ($at -gt 0) {
            # Count from the end when a word before it stands for several.
            if ($typed[0..$at] -match '^@|^-[^-:][^:]*:.') { $at = $words.Count - $typed.Count + $at + 2 }
            $words.Insert([Math]::Max(0, [Math]::Min($at - 1, $words.Count)), '--')
        }
    }

    $words = $ours + $words
    if ($MyInvocation.ExpectingInput) { $input | & $program @words } else { & $program @words }
}

# The first Tab loads the real completions, and is then answered by them.
Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock {
    param($word, $command, $cursor)
    Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock {}
    switchctl completions powershell | Out-String | Invoke-Expression
    $cursor -= $command.Extent.StartOffset
    (TabExpansion2 $command.Extent.Text.PadRight($cursor) $cursor).CompletionMatches
}
