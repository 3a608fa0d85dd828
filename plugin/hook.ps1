# Every hook of the plugin, as in hook.sh, for Windows without Git Bash. It never fails.
param($moment)
. (Join-Path $PSScriptRoot 'environment.ps1')

if ($moment -eq 'start') { $why = Update-Program | Select-Object -Last 1 }
$program = Get-Program
if ($program) {
    & $program hook --host claude --from plugin
} elseif ($why) {
    ConvertTo-Json -Compress @{ systemMessage = "$why" }
}
exit 0
