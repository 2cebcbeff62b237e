# Adds a directory to the user's PATH, or removes it. Entries such as %USERPROFILE% stay unexpanded.
param([ValidateSet('add', 'remove')] [string] $Action, [string] $Directory)
$ErrorActionPreference = 'Stop'

$key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
$path = $key.GetValue('Path', '', 'DoNotExpandEnvironmentNames')
$entries = @($path -split ';' | Where-Object { $_ -and $_ -ne $Directory })
if ($Action -eq 'add') { $entries += $Directory }
$key.SetValue('Path', ($entries -join ';'), 'ExpandString')
