# The plugin's own Python environment, as in environment.sh. Windows PowerShell 5.1 must read this.
$root = Split-Path $PSScriptRoot
$claude = $env:CLAUDE_CONFIG_DIR
if (-not $claude) { $claude = Join-Path $HOME '.claude' }
$data = Join-Path $claude 'plugins/data/mailbox-mailbox-vault'

# The environment's program, if it is there.
function Get-Program {
    foreach ($place in 'venv/Scripts/mailbox.exe', 'venv/bin/mailbox') {
        $program = Join-Path $data $place
        if (Test-Path -LiteralPath $program) { return $program }
    }
}

# Brings the environment up to date. If it cannot, its last line says why.
function Update-Program {
    foreach ($python in 'py', 'python', 'python3') {
        if (-not (Get-Command $python -ErrorAction Ignore)) { continue }
        $null = & $python -Sc 'import sys; sys.exit(sys.version_info < (3, 11))' 2>$null
        if (-not $LASTEXITCODE) { return & $python -I (Join-Path $PSScriptRoot 'set_up.py') $root $data }
    }
    'mailbox needs Python 3.11 or later, and none is on the PATH. Install one, then start a new session.'
}
