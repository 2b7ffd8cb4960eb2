#!/usr/bin/env bash
set -euo pipefail
lab=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kwarm-lab
# The slowest files, which run only when they or their suites are named. docs/lab.md lists them.
on_demand=(
  artifacts/faults autoscaler/changes cluster/{control-plane,control-plane-three,restore} contact/egress-proxy
  content/{by-workload,interruptions,running-nodes} eks/{changes,plans} faults/{disturbances,kills,outages,scale}
  fields/{components,encryption,groups-running} lab/{eks,kubernetes}
  lifecycle/{full-group,node-config,parked,rolling,terminations,upgrade,upgrade-three} pools/{air-gapped,registries}
  safety/{chart-claims,cluster-dns,drain,from-release,full-disk,kept-etcd,lost-state,pins,pins-from-release,restored-marks,s3-down}
)

usage() {
  cat <<'USAGE'
Usage: run.sh [--hold] [SUITE...] [VITEST_FLAG...]   Run suites; by default all but the slowest files. --hold keeps a failed one's lab open.
       run.sh --shell                                Start an empty lab and a shell in its hub.
       run.sh --script FILE [ARG...]                 Run a TypeScript file that calls startLab().
       run.sh --enter [INSTANCE_ID] [COMMAND...]     Enter the hub or an instance of the lab that is running.
USAGE
}

main() {
  [[ ${1:-} == -h || ${1:-} == --help ]] && usage && exit
  ((EUID == 0)) || fail 'needs root'
  [[ $(uname -sm) == 'Linux x86_64' ]] || fail 'needs Linux on x86-64'
  command -v apt-get >/dev/null || fail 'needs Debian'
  local modules=$lab/../../node_modules/.bin
  case ${1:-} in
    --enter) exec bash "$lab/hub/enter.sh" "$cache/run" "${@:2}" ;;
    --shell) command=("$modules/tsx" "$lab/shell.ts") ;;
    --script) command=("$modules/tsx" "$(realpath -e "${2:?--script needs a file}")" "${@:3}") ;;
    *) command=("$modules/vitest" run --config "$lab/vitest.config.ts") && add_suites "$@" ;;
  esac
  check_containerd
  check_autoscaler
  check_nodeadm
  take_lock
  bash "$lab/hub/install.sh" "$cache"
  run_in_hub
}

add_suites() {
  [[ ${1:-} == --hold ]] && export LAB_HOLD=1 && shift
  if [[ ${1:--} == -* ]]; then
    for file in "${on_demand[@]}"; do command+=(--exclude "**/$file.test.ts"); done
  fi
  while (($#)) && [[ $1 != -* ]]; do
    if [[ -d $lab/suites/$1 ]]; then
      command+=("$lab/suites/${1%/}/")
    elif [[ -f $lab/suites/${1%.test.ts}.test.ts ]]; then
      command+=("$lab/suites/${1%.test.ts}.test.ts")
    else
      fail "there is no suite $1 in $lab/suites"
    fi
    shift
  done
  command+=("$@")
}

check_containerd() {
  [[ -n ${LAB_CONTAINERD:-} ]] || return 0
  local program
  for program in containerd containerd-shim-runc-v2 ctr; do
    [[ -x $LAB_CONTAINERD/$program ]] || fail "LAB_CONTAINERD must be a folder that holds the program $program"
  done
  LAB_CONTAINERD=$(realpath "$LAB_CONTAINERD")
  echo "lab: containerd 2 is $("$LAB_CONTAINERD/containerd" --version)" >&2
}

check_autoscaler() {
  if [[ -n ${LAB_AUTOSCALER:-} ]]; then
    [[ -f $LAB_AUTOSCALER && -x $LAB_AUTOSCALER ]] || fail "the autoscaler must be a program, which $LAB_AUTOSCALER is not"
    LAB_AUTOSCALER=$(realpath "$LAB_AUTOSCALER")
  fi
  if [[ -n ${LAB_AUTOSCALER_CHART:-} ]]; then
    [[ -f $LAB_AUTOSCALER_CHART/Chart.yaml ]] || fail 'LAB_AUTOSCALER_CHART must be a folder that holds a Chart.yaml'
    LAB_AUTOSCALER_CHART=$(realpath "$LAB_AUTOSCALER_CHART")
  fi
}

check_nodeadm() {
  [[ -n ${LAB_NODEADM:-} ]] || return 0
  [[ -f $LAB_NODEADM && -x $LAB_NODEADM ]] || fail "LAB_NODEADM must be a program, which $LAB_NODEADM is not"
  LAB_NODEADM=$(realpath "$LAB_NODEADM")
}

take_lock() {
  mkdir -p /run/lock
  exec 9>/run/lock/kwarm-lab
  flock -n 9 && return
  echo 'lab: waiting for another lab to end' >&2
  flock 9
}

run_in_hub() {
  export LAB_CACHE=$cache LAB_RUN=$cache/run LAB_LOGS=$cache/logs/$(date -u +%Y%m%dT%H%M%S)
  bash "$lab/hub/sweep.sh"
  mkdir -p "$LAB_RUN/kwarm" "$LAB_LOGS"
  find "$cache/logs" -mindepth 1 -maxdepth 1 | sort | head -n -10 | xargs -r -d '\n' rm -rf
  # A copy, so that a rebuild does not disturb this run.
  cp -r "$lab"/../../{bin,dist,package.json} "$LAB_RUN/kwarm/"
  ln -s "$lab/../../node_modules" "$LAB_RUN/kwarm/"

  # Processes, mounts, links and loop devices end with the hub's namespaces, and the hub ends with this script.
  # Cgroups and files do not, so a sweeper outlives even a SIGKILL. It holds the lock until it is done.
  setsid -f bash -c 'tail -s 0.1 --pid "$1" -f /dev/null; bash "$2"' - $$ "$lab/hub/sweep.sh" &>/dev/null </dev/null
  local status=0
  setpriv --pdeathsig KILL unshare --net --mount --pid --kill-child \
    bash "$lab/hub/init.sh" "${command[@]}" 9>&- || status=$?
  bash "$lab/hub/sweep.sh"
  if ((status)); then echo "lab: journals and request logs are in $LAB_LOGS" >&2; else rm -rf "$LAB_LOGS"; fi
  return $status
}

fail() {
  echo "lab: $1" >&2
  exit 1
}

main "$@"
exit
