# shellcheck shell=bash
# What every set-up script starts with. They run in the project's root.
set -euo pipefail
shopt -s nullglob
export PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
{ export LC_ALL=C.UTF-8; } 2>/dev/null

say() { echo "stoker: $*" >&2; }

die() {
  say "$@"
  exit 3
}

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  return 1
}

project_version() { sed -n 's|^  <version>\(.*\)</version>$|\1|p' pom.xml; }

require_platform() {
  [[ $(uname -s) == Linux ]] || die "Stoker runs on Linux and WSL2, not on $(uname -s)"
  local libc
  libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || libc="another C library"
  if [[ ! $libc =~ ^glibc\ ([0-9]+)\.([0-9]+) ]] || ((BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] < 2028)); then
    die "Stoker needs glibc 2.28 or later, and this machine has $libc"
  fi
}

# Prints the home of a JDK 25, or failing that of a later one.
find_jdk() {
  local homes=("${JAVA_HOME:-}") javac home version later=
  while IFS= read -r javac; do
    javac=$(readlink -f -- "$javac")
    homes+=("${javac%/bin/javac}")
  done < <(type -ap javac)
  homes+=(/usr/lib{,64}/jvm/* /usr/java/* /opt/{,java/}*jdk* "${CONDA_PREFIX:-}/lib/jvm"
    "${SDKMAN_DIR:-${HOME:-}/.sdkman}"/candidates/java/*
    "${HOME:-}"/{.jdks,.asdf/installs/java,.local/share/mise/installs/java}/*
    {"${HOME:-}",/opt}/{.conda,conda,miniconda3,anaconda3,miniforge3,micromamba,.local/share/mamba}/{,envs/*/}lib/jvm)
  for home in "${homes[@]}"; do
    [[ -x $home/bin/javac && -r $home/release ]] || continue
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$home/release")
    if [[ $version == 25 ]]; then
      readlink -f -- "$home"
      return
    elif [[ -z $later ]] && ((${version:-0} > 25)); then
      later=$home
    fi
  done
  [[ -n $later ]] && readlink -f -- "$later"
}

require_tools() {
  require_platform
  JAVA_HOME=$(find_jdk) || die "building needs a JDK 25, and none was found. Set JAVA_HOME to one, or get one with
  sudo apt install openjdk-25-jdk-headless                 (Debian 13, Ubuntu)
  conda create -n jdk25 -c conda-forge openjdk=25 maven    (without root; then conda activate jdk25)
  sdk install java 25-tem                                  (SDKMAN)"
  export JAVA_HOME
  type -P mvn >/dev/null || die "building needs Maven 3.8 or later, and mvn is not on the PATH. Get it with
  sudo apt install maven    or    conda install -c conda-forge maven"
}
