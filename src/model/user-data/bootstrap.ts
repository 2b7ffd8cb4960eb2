import { AGENT_STARTED, CONSOLE_PREFIX } from '../../api/formats/instance-log.js';
import { LAUNCH_HOOK, reportKey, REPORTS_FOLDER } from '../../api/names.js';

/** systemd does not restart the unit after this exit status: the same download would fail the same way. */
export const WRONG_CHECKSUM_STATUS = 65;

/** About as long as the agent bears a download that fails. */
const GIVE_UP_SECONDS = 180;

/**
 * What `kwarm-agent.service` runs on every start: fetch whichever of Node.js, the agent and the node config is
 * missing, then become the agent. Any other failure exits, and systemd's restart is the retry. After each run, systemd
 * calls it again as `bootstrap.sh after_stop`, to report a failure that the agent could not.
 */
export const BOOTSTRAP = withoutComments(`WRONG_CHECKSUM=${WRONG_CHECKSUM_STATUS}
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")"

main() {
  local node_url node_sha256 jobs=() job status=0 bundle
  case $(uname -m) in
    x86_64) node_url=$NODE_AMD64_URL node_sha256=$NODE_AMD64_SHA256 ;;
    aarch64) node_url=$NODE_ARM64_URL node_sha256=$NODE_ARM64_SHA256 ;;
    *) fail "kwarm runs on amd64 and arm64, not on $(uname -m)" ;;
  esac
  # A file gets its name only once it is checked and on disk, so a later boot trusts the name.
  local node=$PWD/node-$node_sha256 agent=$PWD/agent-$AGENT_SHA256.mjs config=$PWD/config-$CONFIG_SHA256.yaml
  [[ -d $node ]] || { install_node "$node_url" "$node_sha256" "$node" & jobs+=($!); }
  [[ -f $agent ]] || { download "$AGENT_URL" "$AGENT_SHA256" "$agent" & jobs+=($!); }
  [[ -f $config ]] || { (umask 077; download "$CONFIG_URL" "$CONFIG_SHA256" "$config") & jobs+=($!); }
  for job in "\${jobs[@]}"; do
    wait "$job" || status=$(($? == WRONG_CHECKSUM || status == WRONG_CHECKSUM ? WRONG_CHECKSUM : 1))
  done
  ((status == 0)) || exit "$status"

  for bundle in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
    if [[ -f $bundle ]]; then export NODE_EXTRA_CA_CERTS=\${NODE_EXTRA_CA_CERTS:-$bundle}; fi
  done
  # Outside malloc's heap, the buffers of downloads return to the system. Inside it they would pin some 15 MiB.
  export MALLOC_MMAP_THRESHOLD_=8192
  # The agent mostly waits, and V8's compilers would keep some 25 MiB after the downloads.
  # Its polls would leave as much garbage again before V8 collected any.
  exec "$node/bin/node" --max-semi-space-size=1 --optimize-for-size --no-opt --no-maglev --no-sparkplug "$agent" "$config"
}

after_stop() {
  local failures=${AGENT_STARTED}.failures first=$EPOCHSECONDS next=0 elapsed log reason attempt
  # An agent that has started uploads its own log, since only it knows which secrets to mask.
  if [[ -e ${AGENT_STARTED} || $SERVICE_RESULT == success ]]; then exec rm -f ${AGENT_STARTED} $failures; fi
  set +e
  [[ -f $failures ]] && read -r first next <$failures
  elapsed=$((EPOCHSECONDS - first))
  ((EPOCHSECONDS >= next)) || [[ $EXIT_STATUS == "$WRONG_CHECKSUM" ]] || exit 0
  # The pause between reports grows, up to an hour.
  mkdir -p \${failures%/*}
  echo $first $((EPOCHSECONDS + (elapsed < 7200 ? elapsed / 2 : 3600))) >$failures

  journalctl --sync
  # Node.js quotes the line of an error, which in a bundle is huge.
  log=$(journalctl -q --utc --no-hostname -o short-iso "_SYSTEMD_INVOCATION_ID=$INVOCATION_ID" |
    tr -cd '\\n -~' | sed -E '/.{600}/d; s#://[^/ ]*@#://#g; s#\\?[^ ]+##g' | tail -n 50)
  reason=$(cut -d' ' -f3- <<<"$log" | grep -Ev '^(Downloading|Starting for|Node.js v|[ }^]|$)' | tail -n 4 | tr '\\n"\\\\' " '/")
  reason="The agent did not start: $reason(exit status $EXIT_STATUS)"
  # EC2 keeps the console, which is all that is left of an instance that reaches no AWS service.
  echo "${CONSOLE_PREFIX}$reason" >>/dev/console

  TIME_LIMIT=5
  if ((elapsed < ${GIVE_UP_SECONDS})) && [[ $EXIT_STATUS != "$WRONG_CHECKSUM" && $reason != *@(404 Cannot download|HTTP 404)* ]]; then
    (report latest preparing)
    exit 0
  fi
  # The hook may not be waiting yet, and after a wrong checksum no restart would try again.
  for attempt in 1 2 3 4; do
    (report abandoned abandoned)
    if (abandon) || [[ $EXIT_STATUS != "$WRONG_CHECKSUM" ]]; then exit 0; fi
    sleep 15
  done
}

report() {
  local user uptime
  call_aws 'ask STS' sts '' 'Action=GetCallerIdentity&Version=2011-06-15' $failures.reply
  [[ $(<$failures.reply) =~ \\<UserId\\>([^\\<]+) ]] || exit
  user=\${BASH_REMATCH[1]}
  IFS=. read -r uptime _ </proc/uptime
  put "${reportKey('logs', '$user')}" "$log"$'\\n'"$reason"
  put "${REPORTS_FOLDER}/$1/$user.json" "$(printf '{"formatVersion":1,"group":"%s","phase":"%s","reason":"%s","bootedAt":%s000,%s}' \\
    "$GROUP" "$2" "$reason" $((EPOCHSECONDS - uptime)) '"imagesPulled":0,"imagesWanted":0,"images":[]')"
}

put() { (call_aws "write $1" s3 "\${CONFIG_BASE#s3://}/$1" '' $failures.reply "$2"); }

abandon() {
  local id query=Action=CompleteLifecycleAction
  id=$(metadata meta-data/instance-id) || exit
  query+="&AutoScalingGroupName=$(encode "$AUTO_SCALING_GROUP")&InstanceId=$id&LifecycleActionResult=ABANDON"
  call_aws 'abandon the launch' autoscaling '' "$query&LifecycleHookName=${LAUNCH_HOOK}&Version=2011-01-01" $failures.reply
}

install_node() {
  [[ -f $3.tar.gz ]] || download "$1" "$2" "$3.tar.gz"
  rm -rf "$3.partial"
  mkdir "$3.partial"
  tar -xzf "$3.tar.gz" -C "$3.partial" --strip-components=1 --no-same-owner
  sync -f "$3.partial"
  mv -T "$3.partial" "$3"
  sync .
  rm "$3.tar.gz"
}

download() {
  local url=$1 expected=$2 partial=$3.partial actual
  echo "Downloading $url"
  if [[ $url == s3://* ]]; then
    call_aws "download $url" s3 "\${url#s3://}" '' "$partial"
  else
    get --fail --location --output "$partial" --url "$url" || fail "Cannot download $url"
  fi
  actual=$(sha256 <"$partial")
  if [[ $actual != "$expected" ]]; then
    rm "$partial"
    fail "Wrong checksum for $url: expected SHA-256 $expected, got $actual" "$WRONG_CHECKSUM"
  fi
  sync "$partial"
  mv -T "$partial" "$3"
  sync .
}

# Signed here, because older curl leaves the session token out of its own signature.
# Secrets pass only through builtins and pipes, never through a process's arguments.
# The arguments: a task that completes "Cannot", the service, BUCKET/KEY, a sorted query, the answer's file, a body to put.
call_aws() {
  local LC_ALL=C service=$2 location=$3 query=$4 body=\${6:-} region=$REGION role credentials attempt origin path answer
  local bucket=\${location%%/*} endpoint=\${AWS_ENDPOINT_URL:-} domain=amazonaws.com method=GET options=()
  if [[ $service == s3 ]]; then endpoint=\${AWS_ENDPOINT_URL_S3:-$endpoint}; fi
  if [[ $body ]]; then method=PUT options=(--request PUT --header content-type: --data-raw "$body"); fi
  case $region in cn-*) domain=amazonaws.com.cn ;; eusc-*) domain=amazonaws.eu ;; esac
  role=$(metadata meta-data/iam/security-credentials/) || exit
  credentials=$(metadata "meta-data/iam/security-credentials/$role") || exit
  for attempt in 1 2; do
    path=/$(encode "$location")
    if [[ $endpoint =~ ^([a-z]+://[^/]+)(.*)$ ]]; then
      origin=\${BASH_REMATCH[1]} path=\${BASH_REMATCH[2]%/}$path
    elif [[ $service != s3 || $bucket == *[!a-z0-9-]* ]]; then
      # S3's certificate does not cover a bucket name with dots.
      origin=https://$service.$region.$domain
    else
      origin=https://$bucket.s3.$region.$domain path=\${path#"/$bucket"}
    fi
    answer=$(signed_headers | get --header @- --path-as-is --dump-header - --write-out '%{http_code}' \\
      "\${options[@]}" --output "$5" --url "$origin$path\${query:+?$query}") || fail "Cannot $1"
    if [[ $answer == *$'\\n'200 ]]; then return; fi
    [[ \${answer,,} =~ x-amz-bucket-region:\\ *([a-z0-9-]+) && \${BASH_REMATCH[1]} != "$region" ]] || break
    region=\${BASH_REMATCH[1]}
  done
  # The rest of the error's body may repeat the session token.
  [[ $(head -c 1000 "$5") =~ \\<Code\\>([A-Za-z]+) ]] || true
  rm -f "$5"
  fail "Cannot $1: HTTP \${answer: -3} \${BASH_REMATCH[1]:-}"
}

# For the request in the variables of call_aws.
signed_headers() {
  local id secret token now scope headers request key part
  local names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token' hash
  id=$(field AccessKeyId)
  secret=$(field SecretAccessKey)
  token=$(field Token)
  now=$(date -u +%Y%m%dT%H%M%SZ)
  hash=$(printf %s "$body" | sha256)
  scope=\${now:0:8}/$region/$service/aws4_request
  printf -v headers 'host:%s\\nx-amz-content-sha256:%s\\nx-amz-date:%s\\nx-amz-security-token:%s\\n' \\
    "\${origin#*://}" "$hash" "$now" "$token"
  request=$(printf '%s\\n%s\\n%s\\n%s\\n%s\\n%s' $method "$path" "$query" "$headers" "$names" "$hash" | sha256)
  key=$(printf %s "AWS4$secret" | od -An -v -tx1 | tr -d ' \\n')
  for part in \${scope//\\// } "AWS4-HMAC-SHA256"$'\\n'"$now"$'\\n'"$scope"$'\\n'"$request"; do
    key=$(hmac "$key" "$part")
  done
  echo "\${headers}authorization: AWS4-HMAC-SHA256 Credential=$id/$scope, SignedHeaders=$names, Signature=$key"
}

# The key and the result are in hex.
hmac() {
  local key=$1 inner
  if ((\${#key} > 128)); then key=$(bytes "$key" $((\${#key} / 2)) 0 | sha256); fi
  inner=$({ bytes "$key" 64 0x36; printf %s "$2"; } | sha256)
  { bytes "$key" 64 0x5c; bytes "$inner" 32 0; } | sha256
}

# Prints hex $1 as $2 bytes, padded with zeros, each XORed with $3.
bytes() {
  local i escapes=
  for ((i = 0; i < $2; i++)); do printf -v escapes '%s\\\\x%02x' "$escapes" $((16#0\${1:i*2:2} ^ $3)); done
  printf %b "$escapes"
}

encode() {
  local i code
  for ((i = 0; i < \${#1}; i++)); do
    printf -v code %d "'\${1:i:1}"
    if [[ \${1:i:1} == [A-Za-z0-9._~/-] ]]; then printf %s "\${1:i:1}"; else printf %%%02X $((code & 255)); fi
  done
}

field() {
  [[ $credentials =~ \\"$1\\"[[:space:]]*:[[:space:]]*\\"([^\\"]+)\\" ]] || fail "The instance role's credentials have no $1"
  printf %s "\${BASH_REMATCH[1]//\\\\/}"
}

metadata() {
  local token
  token=$(echo 'X-aws-ec2-metadata-token-ttl-seconds: 300' | ask_metadata api/token --request PUT) || exit
  echo "X-aws-ec2-metadata-token: $token" | ask_metadata "$1"
}

ask_metadata() {
  local endpoint=\${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}
  get --fail --max-time 5 --noproxy '*' --header @- "\${@:2}" --url "\${endpoint%/}/latest/$1" ||
    fail "Cannot read $1 from the metadata service"
}

get() {
  curl --disable --silent --show-error --globoff --connect-timeout 10 --speed-limit 1024 --speed-time 30 \\
    --max-time "\${TIME_LIMIT:-0}" "$@"
}
sha256() { sha256sum | cut -c -64; }
fail() { echo "<3>$1" >&2; exit "\${2:-1}"; }

"\${1:-main}"
`);

/** User data has 16 KB, which the user's own parts share. */
function withoutComments(script: string): string {
  return script.replaceAll(/^ *(# .*)?\n/gm, '');
}
