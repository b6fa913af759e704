#!/usr/bin/env bash
# A real Grid Engine for tests: a private cell under DIR, with one node that has 4 fake GPUs (-l gpu=N).
#
#   sge-up.sh install                                 # once: unpacks the programs of Debian's packages
#   unshare --net --pid --fork --mount-proc --kill-child sge-up.sh run DIR &
#   until [[ -e DIR/settings.sh ]]; do sleep 1; done; source DIR/settings.sh
#
# Run as root. Grid Engine listens on every address, so `run` demands a network with only loopback, which clients
# enter with nsenter. It stays in the foreground. In a PID namespace, killing it ends the daemons and all jobs.
#
# Settings:
#   SGE_UP_INTERVAL=N    seconds between the scheduler's runs (default 15), and between the node's reports (default
#                        40), for which a requeued job waits
#   SGE_UP_MAX_JOBS=N    the most jobs that a user may have
set -euo pipefail
umask 022
PATH=$PATH:/usr/sbin:/sbin
programs=/usr/lib/gridengine
shared=/usr/share/gridengine

die() { echo "sge-up: $*" >&2; exit 1; }

# Installing the packages would also set up a system-wide cell and a mail server.
install() {
  [[ ! -x $programs/sge_qmaster ]] || return 0
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends \
    libjemalloc2 libhwloc15 libmunge2 libtirpc3 libdb5.3
  cd "$(mktemp -d)"
  apt-get download -q gridengine-{common,client,exec,master}
  for package in gridengine-{common,client,exec,master}_*.deb; do dpkg --extract "$package" .; done
  cp -a .$shared /usr/share
  cp -a .$programs /usr/lib
  rm -r "$PWD"
}

await() {
  local deadline=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "waited in vain for: $*"
    sleep 0.2
  done
}

# edit KEY=VALUE...: changes those lines of a configuration on stdin.
edit() {
  local setting script=()
  for setting; do script+=(-e "s|^${setting%%=*}[[:space:]].*|${setting%%=*} ${setting#*=}|"); done
  sed "${script[@]}"
}

make_cell() {
  mkdir -p default/common qmaster/job_scripts execd gpus bin utilbin lib
  ln -s $shared/util util
  for folder in bin utilbin lib; do ln -s $programs "$folder/$($shared/util/arch)"; done
  echo localhost >default/common/act_qmaster
  echo "localhost $HOSTNAME" >default/common/host_aliases
  edit admin_user=none spooling_method=classic spooling_lib=libspoolc "spooling_params=$PWD/default/common;$PWD/qmaster" \
    "binary_path=$PWD/bin" "qmaster_spool_dir=$PWD/qmaster" <$shared/default-bootstrap >default/common/bootstrap
  edit "execd_spool_dir=$PWD/execd" mailer=/bin/true min_uid=0 min_gid=0 "max_u_jobs=${SGE_UP_MAX_JOBS:-0}" \
    "load_report_time=0:0:${SGE_UP_INTERVAL:-40}" <$shared/default-configuration >default/common/configuration
  spoolinit classic libspoolc "$PWD/default/common;$PWD/qmaster" init
  spooldefaults.bin complexes $shared/util/resources/centry
  spooldefaults.bin usersets $shared/util/resources/usersets
  spooldefaults.bin managers root
}

# This Grid Engine only counts GPUs. As on real sites, a prolog chooses them, and names them in SGE_GPU.
make_queue() {
  cat >prolog <<'SCRIPT'
#!/bin/bash
wanted=$("$SGE_BINARY_PATH/qstat" -j "$JOB_ID" | sed -n 's/^hard resource_list:.*gpu=\([0-9]*\).*/\1/p') granted=()
for gpu in 0 1 2 3; do
  ((${#granted[@]} < ${wanted:-0})) && ln -s "$JOB_ID" "$SGE_ROOT/gpus/$gpu" 2>/dev/null && granted+=("$gpu")
done
((${#granted[@]} == 0)) || echo "SGE_GPU=${granted[*]}" >>"$SGE_JOB_SPOOL_DIR/environment"
SCRIPT
  cat >epilog <<'SCRIPT'
#!/bin/bash
find "$SGE_ROOT/gpus" -lname "$JOB_ID" -delete
SCRIPT
  chmod +x prolog epilog
  { qconf -sc; echo 'gpu gpu INT <= YES YES 0 0'; } >complexes
  qconf -Mc complexes
  qconf -as localhost
  qconf -sq | edit qname=all.q hostlist=localhost slots=16 load_thresholds=NONE pe_list=NONE complex_values=gpu=4 \
    "prolog=root@$PWD/prolog" "epilog=root@$PWD/epilog" >queue
  qconf -Aq queue
  if [[ -n ${SGE_UP_INTERVAL:-} ]]; then
    qconf -ssconf | edit "schedule_interval=0:0:$SGE_UP_INTERVAL" >scheduler
    qconf -Msconf scheduler
  fi
}

node_is_up() { [[ $(qselect -qs u 2>/dev/null) != *all.q* ]]; }

run() {
  [[ $(ip -o link show up | grep -vc ': lo:') == 0 ]] || die "run this in a network namespace with only loopback"
  ip link set lo up
  ip addr replace 127.0.0.2/8 dev lo # Resolvers take a machine with only 127.0.0.1 for one without IPv4.
  mkdir -p "$1"
  cd "$1"
  local settings="export SGE_ROOT=$PWD SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445 PATH=$programs:\$PATH"
  eval "$settings"
  LD_LIBRARY_PATH=$programs make_cell
  LD_LIBRARY_PATH=$programs sge_qmaster
  await qconf -sh
  make_queue
  # Jobs inherit its environment.
  env -i SGE_ROOT="$PWD" SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445 $programs/sge_execd
  await node_is_up
  echo "$settings" >settings.new
  mv settings.new settings.sh
  while :; do sleep 3600; done
}

[[ $EUID -eq 0 ]] || die "must run as root"
case ${1:-}:$# in
  install:1) install ;;
  run:2) run "$2" ;;
  *) die "usage: $0 install | run DIR" ;;
esac
