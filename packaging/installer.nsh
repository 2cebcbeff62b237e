!include WinMessages.nsh

; NSIS would truncate a long PATH, so PowerShell edits it.
!macro editPath action
  InitPluginsDir
  File "/oname=$PLUGINSDIR\edit-path.ps1" "${BUILD_RESOURCES_DIR}\edit-path.ps1"
  nsExec::Exec '"$SYSDIR\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "$PLUGINSDIR\edit-path.ps1" ${action} "$INSTDIR\resources\bin"'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro customInstall
  !insertmacro editPath add
!macroend

!macro customUnInstall
  !insertmacro editPath remove
!macroend
