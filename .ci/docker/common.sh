#!/usr/bin/env bash
# Reporting, waiting and isolation, for all the scripts behind .ci/compose.

export started=${started:-$EPOCHSECONDS}

step() { printf '\n=== %s (at %d s)\n' "$1" $((EPOCHSECONDS - started)); }

fail() {
  echo "FAILED: $1" >&2
  exit 1
}

# Runs a command with its output in $work/output, and shows the end of that only if the command fails.
quietly() {
  "$@" >"${work:?}/output" 2>&1 && return
  tail -n 60 "$work/output" >&2
  fail "$*"
}

# await WHAT EXPECTED COMMAND... repeats the command until it prints exactly what is expected.
await() {
  local what=$1 expected=$2 patience=600 actual
  local deadline=$((SECONDS + patience))
  until actual=$("${@:3}" 2>&1) && [[ $actual == "$expected" ]]; do
    ((SECONDS < deadline)) || fail "waited $patience s for $what. Expected:"$'\n'"$expected"$'\nFound:\n'"$actual"
    sleep 1
  done
  echo "Saw $what"
}

# Runs a command in new mount and process namespaces; further options of unshare may come first. When the command ends,
# the kernel ends every process that it started and drops its mounts. It runs in the background because bash handles a
# signal at once only during `wait`.
isolated() {
  local status=0
  env --default-signal unshare --mount --pid --mount-proc --fork --kill-child "$@" &
  unshare_pid=$!
  wait "$unshare_pid" || status=$?
  unshare_pid=
  return "$status"
}

# Kills the command that `isolated` is running, if any, and returns once all its processes are gone.
end_isolated() {
  [[ -n ${unshare_pid:-} ]] || return 0
  xargs --no-run-if-empty --arg-file "/proc/$unshare_pid/task/$unshare_pid/children" kill -KILL 2>/dev/null || true
  wait "$unshare_pid" || true
}
