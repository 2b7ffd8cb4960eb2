/** systemd does not restart the unit after this exit status: the same download would fail the same way. */
export const WRONG_CHECKSUM_STATUS = 65;

/**
 * What `kwarm-agent.service` runs on every start: fetch whichever of Node.js, the agent and the node config is
 * missing, then become the agent. Any other failure exits, and systemd's restart is the retry.
 */
export const BOOTSTRAP = `WRONG_CHECKSUM=${WRONG_CHECKSUM_STATUS}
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
    get_s3 "$url" "$partial"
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
get_s3() {
  local LC_ALL=C location=\${1#s3://} region=$REGION token role credentials attempt origin path answer
  local bucket=\${location%%/*} endpoint=\${AWS_ENDPOINT_URL_S3:-\${AWS_ENDPOINT_URL:-}} domain=amazonaws.com
  case $region in cn-*) domain=amazonaws.com.cn ;; eusc-*) domain=amazonaws.eu ;; esac
  token=$(echo 'X-aws-ec2-metadata-token-ttl-seconds: 300' | metadata api/token --request PUT)
  role=$(echo "X-aws-ec2-metadata-token: $token" | metadata meta-data/iam/security-credentials/)
  credentials=$(echo "X-aws-ec2-metadata-token: $token" | metadata "meta-data/iam/security-credentials/$role")
  for attempt in 1 2; do
    path=/$(encode "$location")
    if [[ $endpoint =~ ^([a-z]+://[^/]+)(.*)$ ]]; then
      origin=\${BASH_REMATCH[1]} path=\${BASH_REMATCH[2]%/}$path
    elif [[ $bucket == *[!a-z0-9-]* ]]; then
      # S3's certificate does not cover a bucket name with dots.
      origin=https://s3.$region.$domain
    else
      origin=https://$bucket.s3.$region.$domain path=\${path#"/$bucket"}
    fi
    answer=$(signed_headers "$credentials" "$region" "\${origin#*://}" "$path" |
      get --header @- --path-as-is --dump-header - --write-out '%{http_code}' --output "$2" --url "$origin$path") ||
      fail "Cannot download $1"
    if [[ $answer == *$'\\n'200 ]]; then return; fi
    [[ \${answer,,} =~ x-amz-bucket-region:\\ *([a-z0-9-]+) && \${BASH_REMATCH[1]} != "$region" ]] || break
    region=\${BASH_REMATCH[1]}
  done
  # The rest of the error's body may repeat the session token.
  [[ $(head -c 1000 "$2") =~ \\<Code\\>([A-Za-z]+) ]] || true
  rm -f "$2"
  fail "Cannot download $1: HTTP \${answer: -3} \${BASH_REMATCH[1]:-}"
}

signed_headers() {
  local id secret token now scope headers request key part
  local names='host;x-amz-content-sha256;x-amz-date;x-amz-security-token' body
  id=$(field "$1" AccessKeyId)
  secret=$(field "$1" SecretAccessKey)
  token=$(field "$1" Token)
  now=$(date -u +%Y%m%dT%H%M%SZ)
  body=$(sha256 </dev/null)
  scope=\${now:0:8}/$2/s3/aws4_request
  printf -v headers 'host:%s\\nx-amz-content-sha256:%s\\nx-amz-date:%s\\nx-amz-security-token:%s\\n' \\
    "$3" "$body" "$now" "$token"
  request=$(printf 'GET\\n%s\\n\\n%s\\n%s\\n%s' "$4" "$headers" "$names" "$body" | sha256)
  key=$(printf %s "AWS4$secret" | od -An -v -tx1 | tr -d ' \\n')
  for part in "\${now:0:8}" "$2" s3 aws4_request "AWS4-HMAC-SHA256"$'\\n'"$now"$'\\n'"$scope"$'\\n'"$request"; do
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
  [[ $1 =~ \\"$2\\"[[:space:]]*:[[:space:]]*\\"([^\\"]+)\\" ]] || fail "The instance role's credentials have no $2"
  printf %s "\${BASH_REMATCH[1]//\\\\/}"
}

metadata() {
  local endpoint=\${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254}
  get --fail --max-time 5 --noproxy '*' --header @- "\${@:2}" --url "\${endpoint%/}/latest/$1" ||
    fail "Cannot read $1 from the metadata service"
}

get() { curl --disable --silent --show-error --globoff --connect-timeout 10 --speed-limit 1024 --speed-time 30 "$@"; }
sha256() { sha256sum | cut -c -64; }
fail() { echo "<3>$1" >&2; exit "\${2:-1}"; }

main
`;
