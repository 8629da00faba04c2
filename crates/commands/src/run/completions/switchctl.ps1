# Completions for switchctl, which is asked at each Tab.

Register-ArgumentCompleter -Native -CommandName switchctl -ScriptBlock {
    param($word, $command, $cursor)
    $before = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
    $question = @('completions', 'powershell', "--word=$word", '--') + $before
    foreach ($line in & switchctl @question 2>$null) {
        # With no candidates PowerShell offers files.
        if ($line -eq ':path') { return }
        $text, $about = $line -split "`t", 2
        $typed = $text
        if ($text -match '[^\w.=-]') {
            $typed = "'" + [Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text) + "'"
        }
        [Management.Automation.CompletionResult]::new($typed, $text, 'ParameterValue', $(if ($about) { $about } else { $text }))
    }
}
