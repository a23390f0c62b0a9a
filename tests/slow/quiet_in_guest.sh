#!/bin/sh
# Runs `steady quiet` for real, so only ever inside the virtual machine of test_quiet_for_real.py:
# three cores of two threads. Prints sections, each under a line "== NAME".
grep -qw steady_test_guest /proc/cmdline || exit 99

cat >/tmp/state <<'END'
grep '' /proc/sys/kernel/randomize_va_space /proc/sys/vm/swappiness \
    /proc/irq/default_smp_affinity /proc/irq/*/smp_affinity /sys/devices/system/cpu/online \
    /sys/devices/virtual/workqueue/cpumask /sys/kernel/mm/transparent_hugepage/enabled \
    $(find /sys/fs/cgroup -name cpuset.cpus -o -name cgroup.subtree_control)
for name in plain pinned irqbalance; do
    pid=$(cat "/tmp/$name.pid")
    echo "$name:$(awk '/^State|^Cpus_allowed_list/ {print $2}' "/proc/$pid/status" | xargs)"
done
echo "cpuset:$(cat /proc/1/cpuset)"
echo "journal:$(find /run -name '*.journal')"
END

start_sleeper() {
    name=$1
    shift
    "$@" sh -c "printf $name >/proc/self/comm; read -r line </tmp/never" >/dev/null 2>&1 &
    echo $! >"/tmp/$name.pid"
    until grep -q "$name" "/proc/$!/comm" && grep -q '^State:.S' "/proc/$!/status"; do sleep 0.1; done
}

echo 'ann:x:1000:1000::/home/ann:/bin/sh' >/etc/passwd
echo 'extra:x:77:ann' >/etc/group
echo always >/sys/kernel/mm/transparent_hugepage/enabled
echo 20 >/proc/irq/4/smp_affinity
if grep -qw cgroup_version=2 /proc/cmdline; then
    mount -t cgroup2 none /sys/fs/cgroup
else
    mount -t tmpfs none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/cpuset
    mount -t cgroup -o cpuset none /sys/fs/cgroup/cpuset
    mkdir /sys/fs/cgroup/cpuset/box
    echo 1-5 >/sys/fs/cgroup/cpuset/box/cpuset.cpus
fi
mkfifo /tmp/never
start_sleeper plain
start_sleeper irqbalance
start_sleeper pinned taskset -c 1,5
mkdir -m 777 /work-dir
cd /work-dir || exit
echo original >file
chmod 666 file

echo "== before"
sh /tmp/state
echo "== during"
# shellcheck disable=SC2016 # the inner shell expands it
SUDO_UID=1000 SUDO_GID=1000 steady quiet --tmpfs . -- sh -c '
    sh /tmp/state
    echo "self:$(id -u) $(id -G) $HOME $(grep Cpus_allowed_list /proc/self/status | cut -f2)"
    echo "directory:$(cat file) $(grep -c "/work-dir tmpfs" /proc/mounts)"
    echo changed >file
    exit 7' 2>/tmp/said
echo "status:$?"
echo "original:$(cat file)"
echo "rescued:$(cat /var/tmp/steady-tmpfs.*/file) $(stat -c %u /var/tmp/steady-tmpfs.*)"
echo "== said"
cat /tmp/said
echo "== after"
sh /tmp/state

echo "== killed"
# shellcheck disable=SC2016
steady quiet -- sh -c '
    steady quiet -- true
    echo "second:$?"
    sleep 1000 >/dev/null &
    kill -KILL $PPID' 2>/dev/null
sh /tmp/state
echo "== restored"
steady quiet --restore 2>/dev/null
sh /tmp/state

echo "== unprivileged"
su ann -c "$(command -v steady) quiet -- echo ran:yes" 2>&1
