#!/usr/bin/env bash
# Runs one benchmark, in the lab unless it is --offline or starts its own. Its last line of output is JSON.
set -euo pipefail
bench=$(dirname "$0")
case "$* " in
  'plan '*'--offline '*) exec "$bench/../../node_modules/.bin/tsx" "$bench/plan.ts" "${@:2}" ;;
  'content '*) exec "$bench/../../node_modules/.bin/tsx" "$bench/content.ts" "${@:2}" ;;
  'plan '* | 'scale '* | 'scale-out '* | 'durable-pull '*) exec bash "$bench/../lab/run.sh" --script "$bench/$1.ts" "${@:2}" ;;
esac
cat >&2 <<'USAGE'
Usage: npm run bench -- plan [--rounds N] [--offline]
       npm run bench -- scale
       npm run bench -- scale-out [--rounds N] [--chart FILE.svg] [--autoscaler PATH] [--only eks]
       npm run bench -- content [--rounds N] [--only pulls|artifacts] [--scale N]
       npm run bench -- durable-pull [--rounds N]
USAGE
exit 1
