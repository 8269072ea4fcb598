#!/usr/bin/env bash
# Starts a Docker engine that has no route out and keeps its files in $work. It ends with its process namespace.

engine_answers() { docker info >/dev/null && echo yes; }

start_engine() {
  # An engine rewrites the firewall rules of the network that it finds itself in.
  [[ $$ == 1 && -z $(ip -oneline link show up) ]] || fail "the engine starts only in new namespaces; run .ci/compose"
  ip link set lo up
  mount -t tmpfs tmpfs /run

  # No setting of the caller's may lead to another engine, or change what the Compose file means.
  unset "${!DOCKER_@}" "${!COMPOSE_@}" "${!TESTCONTAINERS_@}" PARALLELISM POSTGRES_PASSWORD READER_PASSWORD
  export DOCKER_HOST=unix:///run/docker.sock DOCKER_CONFIG=${work:?}/client DOCKER_BUILDKIT=1 COMPOSE_DISABLE_ENV_FILE=1
  # Debian's engine speaks no later version of the API, and Compose would ask for one.
  export DOCKER_API_VERSION=1.41

  # Left to themselves, the two daemons would write to /opt/containerd and /etc/docker.
  cat >"$work/containerd.toml" <<TOML
version = 2
root = "$work/containerd"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
TOML
  jq --null-input --arg key "$work/key.json" '{"deprecated-key-path": $key}' >"$work/daemon.json"

  containerd --config "$work/containerd.toml" >>"$work/engine.log" 2>&1 &
  dockerd --config-file "$work/daemon.json" --containerd /run/containerd/containerd.sock --data-root "$work/docker" \
    --exec-opt native.cgroupdriver=cgroupfs --cgroup-parent "${work##*/}" >>"$work/engine.log" 2>&1 &
  (await "the engine answer" yes engine_answers) || fail "the engine's log ends with: $(tail "$work/engine.log")"
}
