# Starts a Slurm of one node in the current folder. Source it inside fresh network, mount, UTS and PID namespaces.
# A job in the partition "urgent" preempts one in "usual", which has ten minutes of grace.
hostname node
mount -t tmpfs own /run
mount -t tmpfs own /sys/fs/cgroup
mount -t tmpfs own /dev/shm
ip link set lo up
ip address add 192.0.2.1/32 dev lo  # Slurm resolves no address on a host that has only 127.0.0.1
echo 127.0.0.1 localhost node >/run/hosts
mount --bind /run/hosts /etc/hosts

mkdir /run/munge /run/slurm
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --seed-file /run/munge/seed --log-file /run/munge/log

export SLURM_CONF=/run/slurm/slurm.conf
echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf  # version 2 needs systemd
cat >$SLURM_CONF <<END
ClusterName=test
SlurmctldHost=node
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/spool
SlurmctldLogFile=$PWD/slurmctld.log
SlurmdLogFile=$PWD/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
AuthInfo=cred_expire=5  # for which a requeued job waits
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node CPUs=2
PartitionName=usual Nodes=node Default=YES PriorityTier=1 GraceTime=600
PartitionName=urgent Nodes=node PriorityTier=2 PreemptMode=OFF
END
slurmctld
slurmd
until [ "$(sinfo --noheader --partition=usual --format=%t)" = idle ]; do sleep 0.2; done
