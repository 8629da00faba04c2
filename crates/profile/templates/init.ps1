# Written by `switchctl setup`, which replaces it. It starts no process, to keep the shell quick.

{{exports}}
# Our `claude` comes first. Our copy of `switchctl` comes last, so that an upgrade is found before it.
& {
    param($bin, $front, $libexec, $wrapper)
    $others = @($env:PATH -split [IO.Path]::PathSeparator) -cne $bin -cne $front -cne $libexec
    $order = @($bin) + $others
    if ([IO.File]::Exists("$front/claude")) {
        # Your own `claude-NAME` stays ahead of ours. The dirs left out are slow to list.
        foreach ($dir in $others -notmatch '^(/usr)?/s?bin$|^/mnt/') {
            if (-not [IO.Directory]::Exists($dir)) { continue }
            $own = [IO.Directory]::GetFiles($dir, 'claude-*', [IO.EnumerationOptions]::new())
            if ($own) { $order = @($front) + $others + $bin }
        }
    }
    if ([IO.File]::Exists($wrapper)) { $order = $others + $bin }
    $env:PATH = $order + $libexec -join [IO.Path]::PathSeparator
} {{bin}} {{front}} {{libexec}} {{wrapper}}

# The first Tab loads the real completions, and is then answered by them.
Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock {
    param($word, $command, $cursor)
    Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock {}
    switchctl completions powershell | Out-String | Invoke-Expression
    $cursor -= $command.Extent.StartOffset
    (TabExpansion2 $command.Extent.Text.PadRight($cursor) $cursor).CompletionMatches
}

# Your own `claude` stays, be it an alias, a function or a script that setup found.
if ($ExecutionContext.InvokeCommand.GetCommand('claude', 'Function') -or [IO.File]::Exists({{wrapper}})) { return }
function global:claude {
    $program = {{launch}}
    $ours = @('--')
    if (-not [IO.File]::Exists($program)) {
        $program = Get-Command claude -CommandType Application -All -ErrorAction Stop |
            Where-Object { [IO.Path]::GetDirectoryName($_.Path) -notin {{bin}}, {{front}} } | Select-Object -First 1
        $ours = @()
    }

    # A function gets `-a:b` as two words, `a,b` as a list and no first `--`. A program should get
    # them as they were typed, so the line is read again.
    $line = $MyInvocation.Line.Substring([Math]::Max(0, $MyInvocation.OffsetInLine - 1))
    if ($MyInvocation.PSObject.Properties['Statement']) { $line = $MyInvocation.Statement } # every line, since 7.4
    $call = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$null).Find(
        { $args[0] -is [Management.Automation.Language.CommandAst] }, $false)
    $parts = @(if ($call) { $call.CommandElements | Select-Object -Skip 1 })
    $typed = @($parts | ForEach-Object { $_.Extent.Text })
    $words = [Collections.ArrayList]@()
    for ($i = 0; $i -lt $args.Count; $i++) {
        $word = $args[$i]
        if ($word -is [ValueType]) { $word = $word.PSObject.ToString() } # 1.50 is not 1.5
        if ($word -is [array] -and $typed -ccontains ($word -join ',')) { $word = $word -join ',' }
        if ($word -like '-*:' -and $word.PSObject.Properties['<CommandParameterName>']) {
            $word += $args[++$i] -join ','
        }
        $null = $words.Add($word)
    }
    $at = [Array]::IndexOf($typed, '--')
    if ($at -ge 0) {
        # Count from the end when a splat before it stands for several words.
        if ($typed[0..$at] -match '^@\w') { $at += $words.Count - $typed.Count + 1 }
        $words.Insert([Math]::Max(0, [Math]::Min($at, $words.Count)), '--')
    }

    # A program's `~` and `*` are expanded unless the call quotes them, which a splat cannot. So the
    # call is written out, with each word named by its index: no text of the user's becomes code.
    $code = @(for ($i = 0; $i -lt $words.Count; $i++) { '$words[{0}]' -f $i })
    $shift = 0
    for ($i = 0; $i -lt $parts.Count; $i++) {
        if ($typed[$i] -match '^@\w') { $shift = $words.Count - $typed.Count }
        $at = $i + $shift
        $quoted = $parts[$i].PSObject.Properties['StringConstantType'] -and $parts[$i].StringConstantType -ne 'BareWord'
        if ($quoted -and $at -ge 0 -and $at -lt $words.Count -and $words[$at] -is [string]) {
            $code[$at] = '"$($words[{0}])"' -f $at
        }
    }
    $feed = if ($MyInvocation.ExpectingInput) { '$input |' } else { '' }
    $input | & ([scriptblock]::Create("$feed & `$program @ours $($code -join ' ')"))
}
