# shellcheck shell=bash
# Whether build/current was made from the sources as they are now. Both functions take the project's root.

list_sources() {
  command -p find "$1"/{pom.xml,.mvn,scripts,{core,cli}/{pom.xml,src/main}} ! -type d -printf '%P %s %T@\n' 2>/dev/null
}

is_fresh() {
  local current=$1/build/current
  [[ -x $current/runtime/bin/java && -r $current/sources && $(<"$current/sources") == "$(list_sources "$1")" ]]
}
