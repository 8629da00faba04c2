$fields = @('', 'switchctl-answer', $env:PATH, '')
foreach ($it in Get-ChildItem Alias:claude*) { $fields += 'alias', $it.Name, $it.Definition }
foreach ($it in Get-ChildItem Function:claude*) { $fields += 'function', $it.Name, $it.Definition }
$bytes = [Text.Encoding]::UTF8.GetBytes(($fields + @('switchctl-end', '')) -join [char]0)
$out = [Console]::OpenStandardOutput()
$out.Write($bytes, 0, $bytes.Length)
$out.Flush()
