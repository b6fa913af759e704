#!/bin/bash
# kubernetes-up.sh FOLDER runs a real etcd, API server, scheduler and controller manager, with kubelet.py as their node.
# It prints "ready" and stays in the foreground. Run it as root, as the first process of a PID namespace, which then
# ends everything with it, and in a network namespace that has only loopback.
# FOLDER gets the logs and two kubeconfigs: admin.conf, and user.conf for a user who has no rights yet.
set -eu
testing=$(cd -P -- "$(dirname -- "$0")" && pwd)
if [[ $(ip -o link | wc -l) != 1 ]]; then
  echo "kubernetes-up.sh: this network has more than loopback" >&2
  exit 2
fi
mkdir -p -- "$1"
cd -P -- "$1"

openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=stoker-test \
  -addext subjectAltName=IP:127.0.0.1 2>openssl.log
printf '%s\n' admin,admin,1,system:masters user,user,2 >tokens.csv
for user in admin user; do
  cat >$user.conf <<END
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $PWD/cert.pem}}]
users: [{name: $user, user: {token: $user}}]
contexts: [{name: test, context: {cluster: test, user: $user}}]
END
done
gcc -shared -fPIC -o libnvidia-ml.so.1 "$testing/nvml.c"

# await PATH TEXT: until the API server's answer has the text. Fails when one of the programs has ended.
pids=()
await() {
  until curl -sf --cacert cert.pem -H 'Authorization: Bearer admin' "https://127.0.0.1:6443$1" | grep -q "$2"; do
    for pid in "${pids[@]}"; do
      kill -0 "$pid" || { tail -n 5 ./*.log >&2 && exit 1; }
    done
    sleep 0.5
  done
}

etcd --data-dir etcd >etcd.log 2>&1 &
pids+=($!)
# The reconciler of the API server's own endpoint refuses a loopback address.
kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
  --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 --tls-cert-file cert.pem \
  --tls-private-key-file key.pem --token-auth-file tokens.csv --authorization-mode RBAC \
  --service-account-issuer stoker-test --service-account-key-file key.pem --service-account-signing-key-file key.pem \
  --kubelet-preferred-address-types InternalIP >apiserver.log 2>&1 &
pids+=($!)
await /readyz '^ok'

# On a busy machine, an elected leader would miss its renewal and exit.
alone=(--kubeconfig admin.conf --leader-elect=false --secure-port 0)
kube-scheduler "${alone[@]}" >scheduler.log 2>&1 &
pids+=($!)
kube-controller-manager "${alone[@]}" --flex-volume-plugin-dir "$PWD/plugins" >controller-manager.log 2>&1 &
pids+=($!)
python3 -B "$testing/kubelet.py" >kubelet.log 2>&1 &
pids+=($!)
await /api/v1/namespaces/default/serviceaccounts/default ServiceAccount
await /api/v1/nodes/node '"spec": {}'
echo ready
wait -n
tail -n 5 ./*.log >&2
exit 1
