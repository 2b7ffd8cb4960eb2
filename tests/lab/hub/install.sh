#!/usr/bin/env bash
# Installs what the lab needs into the folder $1. Each part is fetched once, and again when its recipe changes.
set -euo pipefail
cache=$1

parts=(rootfs moto kubernetes kubernetes_previous nodejs tools hub_client bookworm trixie sid prometheus)
rootfs=(debian_root bookworm systemd systemd-sysv dbus ca-certificates curl e2fsprogs iproute2 iptables nftables
  conntrack ethtool kmod procps xz-utils)
moto=(conda 'moto=5.1' flask flask-cors)
kubernetes=(conda kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3)
kubernetes_previous=(conda kubernetes-server=1.33.4 kubernetes-node=1.33.4 kubernetes-client=1.33.4)
nodejs=(conda 'nodejs=24')
tools=(conda crane 'kubernetes-helm=3' coredns)
hub_client=(conda huggingface_hub)
bookworm=(debian_packages bookworm runc containernetworking-plugins docker-registry busybox-static catatonit)
trixie=(debian_packages trixie containerd etcd-server etcd-client)
sid=(debian_packages sid containerd)
prometheus=(debian_packages bookworm prometheus)
igzip=(rootfs_packages isal libisal2)

main() {
  command -v micromamba >/dev/null || fail 'micromamba is not on PATH'
  mkdir -p "$cache"
  host_packages debootstrap debian-archive-keyring iproute2 iptables openssl util-linux mount
  mirror=$(debian_mirror)
  local part jobs=()
  for part in "${parts[@]}"; do
    install_part "$part" &
    jobs+=($!)
  done
  local job failed=0
  for job in "${jobs[@]}"; do wait "$job" || failed=1; done
  ((failed)) && return 1
  # An instance's apt accepts only the versions that its package lists name, so these follow the root filesystem.
  [[ $cache/igzip.recipe -nt $cache/rootfs.recipe ]] || rm -f "$cache/igzip.recipe"
  install_part igzip
}

install_part() {
  local -n recipe=$1
  local target=$cache/$1
  [[ -d $target && $(cat "$target.recipe" 2>/dev/null) == "${recipe[*]}" ]] && return
  echo "lab: installing $1" >&2
  rm -rf --one-file-system "$target" "$target.recipe"
  # A job of its own, because `set -e` is off on the left of `||`.
  "${recipe[0]}" "$target" "${recipe[@]:1}" >"$target.log" 2>&1 &
  wait $! || fail "could not install $1:"$'\n'"$(tail -n 20 "$target.log")"
  echo "${recipe[*]}" >"$target.recipe"
}

host_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "lab: installing ${missing[*]}" >&2
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null
}

conda() {
  flock "$cache/conda.lock" micromamba create -y -q -p "$1" -c conda-forge "${@:2}"
}

debian_root() {
  local IFS=,
  unshare --mount debootstrap --variant=minbase --include="${*:3}" "$2" "$1" "$mirror"
  rm -f "$1"/var/cache/apt/archives/*.deb
}

# Unpacks packages of any Debian release, without installing them or touching the machine's own package lists.
debian_packages() {
  local apt=$1/apt
  mkdir -p "$apt/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$apt/sources.list"
  local options=(-o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$apt/lists"
    -o "Dir::Cache=$apt" -o Dir::State::Status=/dev/null -o APT::Sandbox::User=root -o APT::Update::Error-Mode=any)
  apt-get "${options[@]}" update
  (cd "$apt" && apt-get "${options[@]}" download "${@:3}")
  local package
  for package in "$apt"/*.deb; do dpkg -x "$package" "$1"; done
  rm -rf "$apt"
}

# Downloads package files by the root filesystem's own lists, for the lab's mirror to serve.
rootfs_packages() {
  local root=$cache/rootfs
  mkdir -p "$1"
  cd "$1"
  apt-get -o "Dir::Etc::SourceList=$root/etc/apt/sources.list" -o Dir::Etc::SourceParts=- -o APT::Sandbox::User=root \
    -o "Dir::State::Lists=$root/var/lib/apt/lists" -o Dir::State::Status=/dev/null \
    -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache= download "${@:2}"
}

debian_mirror() {
  local mirror
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  if [[ -z $mirror ]]; then
    apt-get update -qq >&2
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  fi
  [[ -n $mirror ]] || fail "the machine's apt settings name no Debian mirror"
  echo "$mirror"
}

fail() {
  echo "lab: $1" >&2
  exit 1
}

main
