# `mailbox` in PowerShell, for the agents of the Claude Code plugin.
. (Join-Path $PSScriptRoot '../plugin/environment.ps1')

if (-not (Get-Program)) { Update-Program | ForEach-Object { [Console]::Error.WriteLine($_) } }
$program = Get-Program
if (-not $program) { exit 1 }
if ($MyInvocation.ExpectingInput) {
    $OutputEncoding = [Text.UTF8Encoding]::new($false)  # Windows PowerShell would pipe only ASCII
    $input | & $program @args
} else {
    & $program @args
}
exit $LASTEXITCODE
