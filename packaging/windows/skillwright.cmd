@echo off
rem The command line, which runs the app's executable as Node.
setlocal
set ELECTRON_RUN_AS_NODE=1
"%~dp0..\..\Skillwright.exe" "%~dp0..\app.asar\out\main\cli.js" %*
exit /b %errorlevel%
