# Every hook of the plugin on Windows without Git Bash, as in hook.sh and environment.sh.
# With `start`, it first sets the program up. It never fails. Windows PowerShell 5.1 must read it.
param($moment)

$claude = $env:CLAUDE_CONFIG_DIR
if (-not $claude) { $claude = Join-Path $HOME '.claude' }
$data = Join-Path $claude 'plugins/data/mailbox-mailbox-vault'
$program = Join-Path $data 'venv/Scripts/mailbox.exe'

# Brings the environment up to date. If it cannot, its last line says why.
function Update-Program {
    foreach ($python in 'py', 'python', 'python3') {
        if (-not (Get-Command $python -ErrorAction Ignore)) { continue }
        $null = & $python -Sc 'import sys; sys.exit(sys.version_info < (3, 11))' 2>$null
        if ($LASTEXITCODE) { continue }
        return & $python -I (Join-Path $PSScriptRoot 'set_up.py') (Split-Path $PSScriptRoot) $data
    }
    'mailbox needs Python 3.11 or later, and none is on the PATH. Install one, then start a new session.'
}

if ($moment -eq 'start') { $why = Update-Program | Select-Object -Last 1 }
if (Test-Path -LiteralPath $program) {
    & $program hook --host claude --from plugin
} elseif ($why) {
    ConvertTo-Json -Compress @{ systemMessage = "$why" }
}
exit 0
