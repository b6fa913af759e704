# shellcheck shell=bash
# Lets gpu-task work at the speed, and show the load, that were measured of a real model on an H200. See README.md.

# For each number of sharers: SHARERS, their joint SPEED in hundredths of one alone, UTILISATION, BUSY_SMS.
# The readings of three large models were not measured; they follow from the speed.
declare -A measured=(
  [mlp sliced]='1 100 13 3   4 340 99 15   8 480 99 21   14 480 99 21'
  [mlp mps]='1 100 13 3   4 400 49 16   8 810 79 34   14 1450 95 55'
  [resnet sliced]='1 100 19 9   4 400 100 37   8 490 100 46   14 490 100 46'
  [resnet mps]='1 100 19 9   4 430 71 42   8 850 94 81   14 1020 100 98'
  [transformer sliced]='1 100 13 6   4 410 99 25   8 660 100 40   14 750 100 44'
  [transformer mps]='1 100 13 6   4 420 53 25   8 890 85 51   14 1370 95 74'
  [large sliced]='1 100 97 83   3 92 100 76'
  [large mps]='1 100 97 83   3 122 100 100'
)

# look_up SHARERS ROW...: sets joint to speed, utilisation and busy SMs. Straight between columns, level after the last.
look_up() {
  local sharers=$1
  shift
  while (($# > 4 && sharers >= $5)); do shift 4; done
  joint=("$2" "$3" "$4")
  if (($# > 4)); then
    local past=$((sharers - $1)) span=$(($5 - $1))
    joint=($(($2 + ($6 - $2) * past / span)) $(($3 + ($7 - $3) * past / span)) $(($4 + ($8 - $4) * past / span)))
  fi
}

# train DEVICE MIB MODEL SECONDS MODE: does what would take SECONDS alone. It forks nothing, to leave the cores idle.
train() {
  local device=$1 mib=$2 row left fraction=000000 file sharers rank joint step pause before never
  read -ra row <<<"${measured[$3 $5]}"
  [[ $4 != *.* ]] || fraction=${4#*.}000000
  left=$((10#0${4%.*} * 1000000 + 10#${fraction:0:6}))
  command -p mkdir -p "$device/training"
  : >"$device/training/$$"
  exec {never}<> <(:)
  while ((left > 0)); do
    before=${EPOCHREALTIME/[.,]/} sharers=0
    for file in "$device"/training/*; do
      [[ ${file##*/} != "$$" ]] || rank=$sharers
      [[ ! -e /proc/${file##*/} ]] || sharers=$((sharers + 1))
    done
    look_up "$sharers" "${row[@]}"
    # Each shows its part of the card's load. Written in place and at one length, so that no reader finds it empty.
    printf '%d %3d %3d %s\n' "$mib" $((joint[1] * (rank + 1) / sharers - joint[1] * rank / sharers)) \
      $((joint[2] * (rank + 1) / sharers - joint[2] * rank / sharers)) "$5" 1<>"$device/processes/$$"
    step=$((left * sharers * 100 / joint[0] + 1000))
    printf -v pause 0.%06d $((step < 250000 ? step : 250000))
    read -rt "$pause" -u "$never"
    left=$((left - (${EPOCHREALTIME/[.,]/} - before) * joint[0] / (sharers * 100)))
  done
  command -p rm -f -- "$device/training/$$"
}
