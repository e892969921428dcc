#!/usr/bin/env bash
# Installing a server would start it as a service. So it is merely unpacked, with the libraries that this machine lacks.
set -euo pipefail
# The arguments are the package and, unless it is sbin/PACKAGE, its program under /usr.
name=$1
program=${2:-sbin/$name}
files=$PWD/node_modules/.$name
target=$PWD/node_modules/.bin/$(basename "$program")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

apt-get --simulate --no-install-recommends install "$name" | awk '$1 == "Inst" { print $2 }' |
  xargs apt-get -qq -o APT::Sandbox::User=root download
for package in ./*.deb; do dpkg-deb --extract "$package" "$files"; done

printf '#!/bin/sh\nname=%s\nprogram=%s\n' "$name" "$program" >program
cat >>program <<'SCRIPT'
files=$(dirname "$0")/../.$name
LD_LIBRARY_PATH=$(printf '%s:' "$files"/usr/lib/*-linux-* "$files"/lib/*-linux-*)/usr/lib exec "$files/usr/$program" "$@"
SCRIPT
install program "$target"
