#!/usr/bin/env bash
# Checks the real charts in the folder $1 against an API server. docs/lab.md says what the folder holds.
set -euo pipefail
[[ $# -ge 1 && -d $1 ]] || { echo 'usage: npm run test:charts -- FOLDER [CASE...]' >&2; exit 1; }
here=$(dirname "$(realpath "$0")")
export LAB_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/kwarm-lab
bash "$here/../lab/hub/install.sh" "$LAB_CACHE"
# Namespaces of its own: it reaches no network, takes no port of the machine's, and leaves no process.
exec unshare --net --pid --fork --kill-child --mount-proc \
  bash -c 'ip link set lo up && node --import tsx "$0" "$@"' "$here/check.ts" "$(realpath "$1")" "${@:2}"
