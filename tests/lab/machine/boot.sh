#!/usr/bin/env bash
# boot.sh MACHINE_FOLDER JOURNAL_FOLDER: process 1 of an instance, in its new namespaces. Becomes systemd.
set -euo pipefail
((BASHPID == 1)) || { echo 'boot.sh must run in namespaces of its own' >&2; exit 1; }
machine=$1 journal=$2
root=$machine/root

main() {
  if [[ ! -v in_cgroups ]]; then
    # /proc is still the hub's, so this is the id by which the hub knows the instance.
    read -r pid _ </proc/self/stat
    echo "$pid" >"$machine/pid"
    while read -r cgroup; do echo 0 >"$cgroup/cgroup.procs"; done <"$machine/cgroups"
    in_cgroups=1 exec unshare --cgroup bash "$0" "$@"
  fi
  mount_disk
  mount_proc
  mount_sys
  mount_dev
  cd "$root"
  pivot_root . mnt
  hash -r
  umount --lazy /mnt
  mount --make-rshared /
  exec env -i container=lab /usr/bin/setpriv --bounding-set -sys_time,-sys_module,-sys_rawio,-sys_boot \
    /usr/lib/systemd/systemd
}

mount_disk() {
  local disk=$machine/disk folder
  mount -t overlay overlay -o "lowerdir=$LAB_IMAGE:$LAB_CACHE/rootfs,upperdir=$disk/upper,workdir=$disk/work" "$root"
  # An overlay cannot hold the upper layer of another, so containers need plain folders.
  for folder in containerd kubelet; do
    mount --mkdir --bind "$disk/$folder" "$root/var/lib/$folder"
  done
  # An overlay has a device number of its own. On EC2, artifacts have that of the folders which kubelet watches.
  mount --mkdir --bind "$disk/models" "$root/models"
  mount --mkdir --bind "$journal" "$root/var/log/journal"
  mount -t tmpfs -o mode=755 tmpfs "$root/run"
}

# The kernel is the machine's: only the settings of the instance's own network may change.
mount_proc() {
  mount -t proc proc "$root/proc"
  mount --bind "$root/proc/sys/net" "$root/proc/sys/net"
  mount --rbind "$root/proc/sys" "$root/proc/sys"
  mount -o remount,bind,ro "$root/proc/sys"
  private_setting vm/overcommit_memory 1
  private_setting kernel/panic 10
  private_setting kernel/panic_on_oops 1
  private_setting kernel/random/boot_id "$(</proc/sys/kernel/random/uuid)"
}

private_setting() {
  local file=$machine/${1##*/}
  echo "$2" >"$file"
  mount --bind "$file" "$root/proc/sys/$1"
}

mount_sys() {
  local type options target
  mount -t sysfs sysfs "$root/sys"
  mount -o remount,bind,ro "$root/sys"
  # What logind would look for: the machine's sleep states, buttons, screens and consoles.
  for target in power class/{input,drm,graphics,backlight,leds,power_supply,tty}; do
    if [[ -d $root/sys/$target ]]; then mount -t tmpfs -o ro,mode=755 tmpfs "$root/sys/$target"; fi
  done
  if [[ $(stat -f -c %T /sys/fs/cgroup) == tmpfs ]]; then mount -t tmpfs -o mode=755 tmpfs "$root/sys/fs/cgroup"; fi
  while read -r type options target; do
    mount --mkdir -t "$type" -o "$options" "$type" "$root$target"
  done < <(findmnt --raw --noheadings -t cgroup,cgroup2 -o FSTYPE,FS-OPTIONS,TARGET | grep ' /sys/fs/cgroup')
}

mount_dev() {
  local dev=$root/dev device
  mount -t tmpfs -o mode=755 tmpfs "$dev"
  # kubelet needs a /dev/kmsg, but the machine's is none of its business.
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0 kmsg:1:3 console:1:3; do
    IFS=: read -r name major minor <<<"$device"
    mknod -m 666 "$dev/$name" c "$major" "$minor"
  done
  mount --mkdir -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts "$dev/pts"
  ln -s pts/ptmx "$dev/ptmx"
}

main "$@"
