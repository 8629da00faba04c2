# Installs switchctl {{version}} for this user, then runs `switchctl setup` with this script's arguments.
#
#   SWITCHCTL_INSTALL_DIR    where the programs go, in place of %LOCALAPPDATA%\Programs\switchctl
#   SWITCHCTL_DOWNLOAD_URL   a mirror that has the release's archives

# In one block, a download cut short runs nothing, and `iex` leaves no variable in your session.
# A failure throws, because `exit` would close the window.
Invoke-Command -ArgumentList (, @($args)) -ScriptBlock {
    param([string[]] $setupArguments)
    $ErrorActionPreference = 'Stop'

    $version = '{{version}}'
    $repository = '{{repository}}'
    $downloads = '{{downloads}}'
    $checksums = '{{checksums}}'

    # `switchctl` is last, so that a new one is never beside old helpers.
    $files = 'launch.exe', 'cc-guard.exe', 'cc-statusline.exe', 'switchctl.vsix', 'switchctl.exe'

    # This machine's archive without its ending, and its SHA-256.
    function Select-Archive {
        if ($env:OS -ne 'Windows_NT') {
            throw "This installer is for Windows. Run: curl -fsSL $downloads/install.sh | sh"
        }
        # A 32-bit PowerShell has the machine's kind in the first. Windows on Arm runs x86-64 programs.
        $machine = if ($env:PROCESSOR_ARCHITEW6432) { $env:PROCESSOR_ARCHITEW6432 } else { $env:PROCESSOR_ARCHITECTURE }
        $name = "switchctl-$version-x86_64-pc-windows-msvc"
        if ($machine -notin 'AMD64', 'ARM64' -or $checksums -notmatch "(\w{64})  $name\.zip") {
            throw "switchctl $version has no build for Windows on $machine. Build it from source: $repository"
        }
        $name, $Matches[1]
    }

    # This and Expand-Files call .NET, as the cmdlets of PowerShell 5.1 take [ ] in a path for a pattern.
    function Get-Archive($url, $expected) {
        Write-Host "Downloading $url"
        try { $bytes = [Net.WebClient]::new().DownloadData($url) }
        catch {
            throw "Could not download ${url}: $($_.Exception.GetBaseException().Message) Check your connection and proxy, and run this again."
        }
        $hash = [Security.Cryptography.SHA256]::Create().ComputeHash($bytes)
        $actual = [BitConverter]::ToString($hash).Replace('-', '').ToLowerInvariant()
        if ($actual -ne $expected) {
            throw "The download has the checksum $actual, not $expected, so nothing was installed. It was damaged or changed on the way. Run this again, or from another network."
        }
        Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
        [IO.Compression.ZipArchive]::new([IO.MemoryStream]::new($bytes))
    }

    function Expand-Files($archive, $name, $dir) {
        $null = [IO.Directory]::CreateDirectory($dir)
        foreach ($file in $files) {
            $new = [IO.Path]::Combine($dir, "$file.new")
            [IO.Compression.ZipFileExtensions]::ExtractToFile($archive.GetEntry("$name/$file"), $new, $true)
            # By its date switchctl sees that setup's copies are older.
            [IO.File]::SetLastWriteTimeUtc($new, [DateTime]::UtcNow)
        }
        foreach ($file in $files) {
            # Windows lets a running program be renamed, but not replaced or deleted.
            $path = [IO.Path]::Combine($dir, $file)
            if ([IO.File]::Exists($path)) { [IO.File]::Move($path, "$path.$([Guid]::NewGuid()).old") }
            [IO.File]::Move("$path.new", $path)
            foreach ($old in [IO.Directory]::GetFiles($dir, "$file.*.old")) {
                try { [IO.File]::Delete($old) } catch { Write-Verbose "$old is running; the next upgrade deletes it." }
            }
        }
    }

    # Setup puts its copy last on PATH, so one from cargo or npm would hide it.
    function Show-OtherInstall($program) {
        $other = Get-Command switchctl -CommandType Application -ErrorAction Ignore | Select-Object -First 1
        if ($other -and $other.Path -ne $program -and $other.Path -notmatch '[\\/]libexec[\\/][^\\/]+$') {
            Write-Warning "Your shell will run $($other.Path) in place of this switchctl. Uninstall that one."
        }
    }

    function Invoke-Setup($program) {
        $words = @($program, 'setup') + $setupArguments | ForEach-Object {
            if ($_ -match '^[\w-]+$') { $_ }
            else { "'$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($_))'" }
        }
        $asksNothing = $setupArguments | Where-Object { $_ -cin '-y', '--yes', '--dry-run', '-h', '--help' }
        if (-not $asksNothing -and ([Console]::IsInputRedirected -or [Console]::IsErrorRedirected)) {
            Write-Host 'Setup asks before it changes your files, and there is no terminal here. To finish, run:'
            Write-Host "  & $words"
            return
        }
        # PowerShell 5.1 can take a line on stderr for a failure.
        $ErrorActionPreference = 'Continue'
        # It stays so if the program cannot start.
        $global:LASTEXITCODE = 1
        & $program setup @setupArguments
        if ($LASTEXITCODE -ne 0) {
            Write-Host 'To run setup again:'
            Write-Host "  & $words"
            throw 'Setup did not finish.'
        }
    }

    $name, $expected = Select-Archive
    $dir = $env:SWITCHCTL_INSTALL_DIR
    if (-not $dir) { $dir = [IO.Path]::Combine($env:LOCALAPPDATA, 'Programs', 'switchctl') }
    $dir = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($dir)
    $from = if ($env:SWITCHCTL_DOWNLOAD_URL) { $env:SWITCHCTL_DOWNLOAD_URL.TrimEnd('/') } else { $downloads }

    $archive = Get-Archive "$from/$name.zip" $expected
    try { Expand-Files $archive $name $dir }
    catch {
        throw "Cannot write to ${dir}: $($_.Exception.GetBaseException().Message) Set SWITCHCTL_INSTALL_DIR to another dir."
    }
    Write-Host "Installed switchctl $version in $dir"

    $program = [IO.Path]::Combine($dir, 'switchctl.exe')
    Show-OtherInstall $program
    Invoke-Setup $program
}
