# shellcheck shell=bash
# Each build has a folder of its own, because a run may need its files for weeks.

# Prints the ids of the processes that run from a folder, given by its real path.
users_of() {
  { printf '%s\0' /proc/[0-9]*/cmdline | xargs -0 grep -lsxzF "--regexp=-Dstoker.lib=$1/lib" || true; } | cut -d/ -f3
}

# Held until the script ends.
lock_folder() {
  mkdir -p -- "$1" || die "cannot create $1"
  { exec 9>>"$1/.lock"; } || die "cannot write in $1"
  flock 9 || say "cannot lock $1, so start no second build there until this one ends"
}

# publish PARENT [OPTION...] assembles a new folder in PARENT, which must be locked, and points PARENT/current at it.
publish() {
  local parent fresh previous
  parent=$(readlink -f -- "$1")
  fresh=stoker-$(date +%Y%m%d-%H%M%S)-$$
  previous=$(readlink -- "$parent/current") || previous=
  scripts/assemble "${@:2}" "$parent/$fresh" 9>&- || exit 3
  ln -sfn "$fresh" "$parent/.next"
  mv -T "$parent/.next" "$parent/current"

  # Processes of other machines cannot be seen from here.
  case $(stat -f -c %T "$parent") in
    nfs* | lustre | gpfs | fhgfs | ceph | cifs | smb* | fuse* | v9fs | *afs | panfs | gfs* | ocfs2 | UNKNOWN*) return ;;
  esac
  local folder
  for folder in "$parent"/stoker-*; do
    # A launcher may have chosen the previous folder and not yet started its JVM.
    if [[ ${folder##*/} != "$fresh" && ${folder##*/} != "$previous" && -z $(users_of "$folder") ]]; then
      rm -rf -- "$folder"
    fi
  done
}
