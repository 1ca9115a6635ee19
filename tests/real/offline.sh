#!/bin/sh
# Runs a command in a network namespace that holds only loopback, with an empty environment.
set -eu

if [ "${1:-}" = --inside ]; then
    shift
    ip link set lo up
    exec "$@"
fi

if [ "$(id -u)" = 0 ]; then isolate=-n; else isolate=-rn; fi
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
env -i HOME="$home" PATH="$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin:/sbin" \
    unshare "$isolate" sh "$0" --inside "$@"
