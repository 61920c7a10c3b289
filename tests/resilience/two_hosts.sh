# Runs an mpiexec command across two "hosts" joined by a veth pair. Start it inside fresh user, network, mount, UTS
# and PID namespaces. The second host has its own name, IPC and shared memory, and an empty, read-only $SAVE_DIR.
hostname first
unshare --net --mount --uts --ipc sleep 3600 >/dev/null 2>&1 &
second=$!
until [ "$(cat /proc/$second/comm)" = sleep ]; do sleep 0.1; done
enter="nsenter --target $second --net --mount --uts --ipc"

ip link add wire type veth peer name wire netns $second
connect='mount -t sysfs own /sys; ip link set lo up; ip address add $0/24 dev wire; ip link set wire up'
sh -ec "$connect" 192.0.2.1
$enter sh -ec "$connect" 192.0.2.2
await='until [ "$(cat /sys/class/net/wire/operstate)" = up ]; do sleep 0.1; done'  # or MPI passes the link over
sh -ec "$await"
$enter sh -ec "$await"
$enter sh -ec 'hostname second; mount -t tmpfs own /dev/shm; mount -t tmpfs -o ro empty "$SAVE_DIR"'

# mpiexec calls this in place of ssh, as `ssh -x HOST COMMAND`.
printf '#!/bin/sh\nshift 2\nexec %s sh -c "$*"\n' "$enter" >"$TMPDIR/ssh"
chmod +x "$TMPDIR/ssh"
mpiexec=$1
shift
"$mpiexec" -launcher ssh -launcher-exec "$TMPDIR/ssh" -hosts 192.0.2.1,192.0.2.2 -iface wire "$@"
ip -json -statistics link show wire >"$TMPDIR/traffic.json"
