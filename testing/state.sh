# shellcheck shell=bash
# Reads the folder of stand-in GPUs that README.md describes. Results are variables, which spares forks.
# shellcheck disable=SC2034,SC2154
shopt -s nullglob
: "${STANDIN_GPUS:?must name the folder of stand-in GPUs}"

# setting VARIABLE FILE DEFAULT
setting() {
  local line=
  { read -r line <"$2"; } 2>/dev/null
  printf -v "$1" %s "${line:-$3}"
}

is_alive() {
  local stat
  setting stat "/proc/$1/stat" ') X'
  [[ ${stat##*) } != [ZX]* ]]
}

# Sets uuid, memory, used, free, utilisation and processes ("PID MIB" each) for the folder of a GPU or a slice.
read_device() {
  local place=${1#"$STANDIN_GPUS"/} reserved file entry load=0
  if [[ $place == */mig/* ]]; then
    printf -v uuid 'MIG-%08d-%04d-0000-0000-000000000000' "${place%%/*}" "${place##*/}"
    setting memory "$1/memory" 10240
  else
    printf -v uuid 'GPU-%08d-0000-0000-0000-000000000000' "$place"
    setting memory "$1/memory" 81920
  fi
  setting uuid "$1/uuid" "$uuid"
  setting used "$1/used" 0
  setting reserved "$1/reserved" 0
  setting utilisation "$1/utilisation" 0
  processes=()
  for file in "$1"/processes/[0-9]*; do
    setting entry "$file" ''
    if [[ -n $entry ]] && is_alive "${file##*/}"; then
      processes+=("${file##*/} ${entry%% *}")
      [[ $entry == N/A* ]] || used=$((used + ${entry%% *}))
      [[ ! $entry =~ \ +([0-9]+) ]] || load=$((load + BASH_REMATCH[1]))
    fi
  done
  [[ $utilisation == N/A ]] || utilisation=$((utilisation + load > 100 ? 100 : utilisation + load))
  if [[ $memory == N/A ]]; then
    used=N/A free=N/A
  else
    free=$((memory > reserved + used ? memory - reserved - used : 0))
  fi
}
