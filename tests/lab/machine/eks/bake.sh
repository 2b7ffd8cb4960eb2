#!/usr/bin/env bash
# bake.sh PROGRAMS ROOT ARCHIVE NAME: makes a root folder of containerd that holds one pinned image.
# Run it in a mount namespace of its own.
set -euo pipefail
programs=$1 root=$2 archive=$3 name=$4

mount -t tmpfs tmpfs /run
cat >/run/config.toml <<END
version = 3
root = "$root"
imports = []
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt", "io.containerd.nri.v1.nri"]
END
"$programs/containerd" --config /run/config.toml --log-level error &
trap 'kill $!; wait' EXIT
until [[ -S /run/containerd/containerd.sock ]]; do
  kill -0 $!
  sleep 0.05
done
"$programs/ctr" --namespace k8s.io images import --local "$archive"
"$programs/ctr" --namespace k8s.io images label "$name" io.cri-containerd.pinned=pinned
