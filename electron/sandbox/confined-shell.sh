# Runs inside the sandbox. It reports the command's status in the delimiter that ends the output, and then keeps the
# sandbox open for the background processes, until the supervisor terminates it.

command=$SKILLWRIGHT_COMMAND
export PATH=$SKILLWRIGHT_PATH TMPDIR=$SKILLWRIGHT_TMPDIR NO_PROXY=$SKILLWRIGHT_NO_PROXY no_proxy=$SKILLWRIGHT_NO_PROXY
unset SKILLWRIGHT_COMMAND SKILLWRIGHT_PATH SKILLWRIGHT_TMPDIR SKILLWRIGHT_NO_PROXY
# These name a SOCKS proxy, which this sandbox does not have. LibreOffice prints an I/O error if they are set.
unset FTP_PROXY ftp_proxy

# The sandbox's own processes are in one process group, and the command's in others.
has_background_process() {
  local path line own_group
  read -r line </proc/$$/stat || return 1
  set -- ${line##*) }
  own_group=$3
  for path in /proc/[0-9]*/stat; do
    [ "$path" != /proc/1/stat ] && read -r line <"$path" || continue
    set -- ${line##*) }
    [ "$1" != Z ] && [ "$3" != "$own_group" ] && return 0
  done
  return 1
}

exec 4>&2 2>/dev/null
# Job control gives the command its own process group, so that `kill 0` does not end this script.
set -m
[ -n "$SKILLWRIGHT_LIBRARY_PATH" ] && export LD_LIBRARY_PATH=$SKILLWRIGHT_LIBRARY_PATH
unset SKILLWRIGHT_LIBRARY_PATH
"$BASH" -c "$command" bash 2>&4 4>&-
report=$?
unset LD_LIBRARY_PATH
set +m

PATH=/usr/bin:/bin:$PATH
# A process that the command has just signalled needs a moment to exit.
has_background_process && sleep 0.1 && has_background_process && report+=' background'
# /dev/fd was created with the sandbox, so older files in /tmp are mounts.
[ -d /proc/self ] && [ -n "$(find /tmp -xdev -type f -size +0 -newer /dev/fd -print -quit)" ] && report+=' tmp'
printf '\036%s %s\n' "$SKILLWRIGHT_COMMAND_ID" "$report"
exec sleep 2147483647 >/dev/null 4>&-
