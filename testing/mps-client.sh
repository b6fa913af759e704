# shellcheck shell=bash
# Sourced by gpu-task, whose first argument is its MiB, to connect to the daemon of nvidia-cuda-mps-control. Sets
# under_mps=1 if it did. As with the real one, a task that finds no daemon runs without it and says nothing.
# shellcheck disable=SC2034,SC2154
connect_to_mps() {
  local pipes=$CUDA_MPS_PIPE_DIRECTORY daemon server tries
  setting daemon "$pipes/nvidia-cuda-mps-control.pid" none
  if [[ ! -e $pipes/control || -e $pipes/card/mps-unreachable ]] || ! is_alive "$daemon"; then
    return
  fi
  # The daemon numbers its one GPU 0.
  find_device "$CUDA_VISIBLE_DEVICES"
  [[ $device -ef $pipes/card && $CUDA_VISIBLE_DEVICES == @(0|GPU-*) ]] || fail "RuntimeError: No CUDA GPUs are available"
  : >"$pipes/wanted"
  for ((tries = 0; ; tries++)); do
    setting server "$pipes/server.pid" none
    is_alive "$server" && break
    ((tries < 200)) || fail "RuntimeError: Error 805: MPS client failed to connect to the MPS control daemon or the MPS server"
    command -p sleep 0.05
  done
  [[ ! -e $pipes/fault ]] || fail "RuntimeError: Error 807: MPS server is not ready to accept new MPS client requests"
  if [[ ${CUDA_MPS_PINNED_DEVICE_MEM_LIMIT-} =~ ^0=([0-9]+)M$ ]] && (($1 > BASH_REMATCH[1])); then
    fail "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate $1.00 MiB."
  fi
  : >"$pipes/clients/$$"
  echo "client $$" >>"$pipes/card/mps.log"
  under_mps=1
}
connect_to_mps "$1"
