#!/usr/bin/env bash
# Usage: unshare --net --uts --pid --fork --mount-proc one_node_slurm.sh STATE-DIRECTORY SCRIPT
# Starts a Slurm of one node and runs SCRIPT. The namespaces keep it off the network, and end it.
set -euo pipefail

state=$1
mkdir -p "$state"/{controller,node}
hostname localhost
ip link set lo up
# getaddrinfo gives no IPv4 address on a machine whose only one is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
END
slurmctld -D &
slurmd -D &
for _ in $(seq 100); do
    [[ $(sinfo --noheader --format=%T) != idle ]] || break
    sleep 0.3
done
bash -c "$2"
