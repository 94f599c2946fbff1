#!/bin/sh
# Runs the sandbox's tests as `nobody`, from a copy that such a user can reach.
# Arguments: the test program, then the programs that it starts.
set -eu
if [ "$(id -u)" != 0 ] || ! command -v setpriv >/dev/null; then
  echo "needs root and setpriv; the plain sandbox test has already run as this user"
  exit 77
fi
copy=$(mktemp -d -p /tmp)
trap 'rm -rf "$copy"' EXIT
mkdir -p "$copy/grader/sandbox"
cp "$@" "$copy/grader/sandbox"
echo "$copy" >"$copy/gpulab-source-tree"
chmod -R a+rX "$copy"
cd "$copy"
TMPDIR=/tmp setpriv --reuid=65534 --regid=65534 --clear-groups "grader/sandbox/${1##*/}"
