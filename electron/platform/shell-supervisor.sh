# Runs the command $1 with the arguments from $3 on, and terminates all of its descendants later. The app keeps
# descriptor 3 open. When it closes (the turn ended, the command was aborted, or the app died), the watcher kills the
# remaining processes. $2 is a unique id in the environment, which identifies processes that left the process group.

marker="SKILLWRIGHT_COMMAND_ID=$2"

list_marked_pids() {
  if [ -d /proc/self ]; then
    grep -lsF "$marker" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -AEww -o pid= -o command= | grep -F "$marker" | awk '$2 != "grep" { print $1 }'
  fi
}

kill_on_close() {
  cd /
  # The app sends a line when the command has exited. A background process may keep the output open, so a
  # delimiter marks the end of the command's own output, and reports whether any process remains.
  read -r _ <&3 && printf '\036%s%s\n' "$1" "$([ -n "$(list_marked_pids)" ] && echo ' background')"
  exec >/dev/null
  read -r _ <&3
  kill -TERM 0
  kill -TERM $(list_marked_pids)
  sleep 1
  kill -KILL $(list_marked_pids) 0
}

# The watcher and `cat` inherit this, so they survive the first signal.
trap '' TERM INT HUP PIPE
# One real pipe keeps both streams in order, and lets a script open /dev/stderr, unlike a socket.
exec > >(exec cat 3<&-) 2>&1
(kill_on_close "$2" 2>/dev/null &)
exec 3<&-
trap - TERM INT HUP PIPE

export "$marker"
exec "$BASH" -c "$1" bash "${@:3}"
