#!/usr/bin/env bash
# What deploy/jobs and deploy/yarn/jobs share. A script that sources this may replace the functions under "The cluster".
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jar=$root/jobs/target/lowwater-jobs.jar
[[ -f $root/pom.xml ]] || jar=$root/jobs/lowwater-jobs.jar
config=${LOWWATER_CONFIG:-}
state=
fresh=false
patience=300
chosen=()
flink_options=()

common_usage() {
  echo '  --config FILE   The settings (default: LOWWATER_CONFIG)
  --state DIR     Where checkpoints and savepoints go: a path that all nodes share, or a URI such as hdfs:///lowwater
  --jar FILE      The jar to submit (default: the one beside this script)
  --fresh         Starts without saved state, from the progress that PostgreSQL holds
  --timeout N     Seconds that a job may take to reach its first checkpoint (default: 300)
  -DKEY=VALUE     An option for Flink, such as -Dparallelism.default=4
JOB is sensors, orders or reconcile (default: all three). FLINK_HOME, or else PATH, leads to Flink.'
}

fail() {
  echo "${0##*/}: $1" >&2
  exit "${2:-1}"
}

# Takes one of the script's own options, and sets "taken" to the number of words that it used.
own_option() { taken=0; }

parse() {
  while (($#)); do
    taken=1
    case $1 in
      --config) config=${2:?--config takes a file} taken=2 ;;
      --state) state=${2:?--state takes a folder} taken=2 ;;
      --jar) jar=${2:?--jar takes a file} taken=2 ;;
      --timeout) patience=${2:?--timeout takes seconds} taken=2 ;;
      --fresh) fresh=true ;;
      -D?*) flink_options+=("$1") ;;
      sensors | orders | reconcile) chosen+=("$1") ;;
      *) own_option "$@" ;;
    esac
    ((taken)) || fail "unknown argument $1; see --help" 2
    shift "$taken"
  done
  ((${#chosen[@]})) || chosen=(sensors orders reconcile)
  [[ -z $state || $state == /* || $state == *://* ]] || state=$PWD/$state
  [[ -z $state || $state == *://* ]] || state=file://$state
  [[ -f $jar ]] || fail "there is no $jar; build it with: mvn package -DskipTests"
  local said
  said=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "$jar" io.lowwater.Build ${config:+--config "$config"} 2>/dev/null) ||
    fail "${said:-$jar is no Lowwater jar, or this Java is older than 17; point JAVA_HOME at Java 17}" 2
  read -r built name <<<"$said"
  flink=${FLINK_HOME:+$FLINK_HOME/bin/}flink
  command -v "$flink" >/dev/null || fail "cannot find $flink; set FLINK_HOME"
}

check_jar() {
  local installed
  installed=$("$flink" --version 2>/dev/null | sed -nE 's/^Version: ([0-9]+\.[0-9]+).*/\1/p')
  case $installed in
    "$built") ;;
    1.20) fail "the jar is for Flink $built, but this is Flink 1.20; build it with: mvn package -DskipTests -Pflink-1.20" ;;
    2.2) fail "the jar is for Flink $built, but this is Flink 2.2; build it with: mvn package -DskipTests" ;;
    *) fail "the jar is for Flink $built, but this is Flink ${installed:-of no known version}; install a 1.20 or 2.2 client" ;;
  esac
}

# --- The cluster

# Prints "ID NAME STATE" for each job of the cluster that runs the named one. Further arguments go to `flink list`.
cluster_jobs() {
  local listing
  listing=$(client "$1" list "${@:2}" 2>&1) || fail "cannot list Flink's jobs: $(cause <<<"$listing")"
  parse_listing <<<"$listing"
}

# Runs a command of Flink's client against the cluster of the job.
client() { "$flink" "$2" "${flink_options[@]}" "${@:3}"; }

# Submits the job with further options of `flink run`.
launch() { client "$1" run --detached "${@:2}" "$jar" "$1" ${config:+--config "$config"}; }

# --- The commands

# The most telling line of Flink's output.
cause() { awk '/^[ \t]+at / { next }
  /LowwaterException|SettingsException/ { ours = $0 } /^Caused by|Exception/ { last = $0 }
  END { line = ours ? ours : last ? last : $0; sub(/.*(Lowwater|Settings)Exception: /, "", line); print line }'; }

parse_listing() { sed -nE 's/.* : ([0-9a-f]{32}) : (.*) \(([A-Z]+)\)$/\1 \2 \3/p'; }

job_id() { cluster_jobs "$@" | awk -v name="$name-$1" '$2 == name && !found++ { print $1 }'; }

# The job's newest savepoint or completed checkpoint, if any.
newest_state() {
  local home=$state/$name-$1
  if [[ $home == file://* ]]; then
    { find "${home#file://}" -name _metadata -printf '%T@ file://%p\n' 2>/dev/null || true; }
  else
    { hadoop fs -find "$home" -name _metadata 2>/dev/null || true; } | while read -r file; do
      if modified=$(hadoop fs -stat %Y "$file" 2>/dev/null); then echo "$modified $file"; fi
    done
  fi | sort -n | tail -n 1 | cut -d' ' -f2- | sed 's|/_metadata$||'
}

# Flink calls a job RUNNING while its tasks still wait for slots or fail. A checkpoint proves that they all run.
await_checkpoint() {
  local job=$1 before=$2 deadline=$((SECONDS + patience)) look=$((SECONDS + 20)) newest id
  while newest=$(newest_state "$job") && [[ -z $newest || $newest == "$before" ]]; do
    ((SECONDS < deadline)) || fail "$name-$job has made no checkpoint in $patience s; the cluster may lack slots \
(three for each unit of parallelism), or see the job's page in Flink's web UI"
    if ((SECONDS > look)); then
      id=$(job_id "$job")
      [[ -n $id ]] || fail "$name-$job has ended; see Flink's log, and if it refuses its state, add --fresh"
      look=$((SECONDS + 20))
    fi
    sleep 1
  done
  echo "$name-$job is RUNNING"
}

# With --all, a job that has ended counts as submitted too.
# shellcheck disable=SC2120
submit() {
  [[ -n $state ]] || fail "give --state, the folder for checkpoints and savepoints" 2
  check_jar
  local job id from output restore
  local -A started=()
  for job in "${chosen[@]}"; do
    id=$(job_id "$job" "$@") || exit
    if [[ -n $id ]]; then
      (($#)) || echo "$name-$job is submitted already"
      continue
    fi
    from=$(newest_state "$job")
    restore=()
    [[ -z $from ]] || $fresh || restore=(--fromSavepoint "$from")
    echo "Submitting $name-$job${restore[1]:+ from $from}"
    output=$(launch "$job" "${restore[@]}" \
      "-Dexecution.checkpointing.dir=$state/$name-$job/checkpoints" \
      -Dexecution.checkpointing.externalized-checkpoint-retention=RETAIN_ON_CANCELLATION \
      -Dclassloader.resolve-order=child-first 2>&1) || fail "cannot submit $name-$job: $(cause <<<"$output")"
    started[$job]=$from
  done
  for job in "${!started[@]}"; do await_checkpoint "$job" "${started[$job]}"; done
}

stop() {
  [[ -n $state ]] || fail "give --state, the folder for checkpoints and savepoints" 2
  local job id output
  for job in "${chosen[@]}"; do
    id=$(job_id "$job")
    if [[ -z $id ]]; then
      echo "$name-$job is not running"
      continue
    fi
    output=$(client "$job" stop --savepointPath "$state/$name-$job/savepoints" "$id" 2>&1) ||
      fail "cannot stop $name-$job: $(cause <<<"$output")"
    echo "Stopped $name-$job at $(newest_state "$job")"
  done
}

list() {
  local job found
  for job in "${chosen[@]}"; do
    found=$(cluster_jobs "$job" | awk -v name="$name-$job" '$2 == name { print $3, $1 }')
    echo "$name-$job ${found:-is not running}"
  done
}

# The new jar is checked before anything stops.
upgrade() {
  check_jar
  stop
  submit
}
