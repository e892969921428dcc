#!/usr/bin/env bash
# Installing a server would start it as a service. So it is merely unpacked, with the libraries that this machine lacks.
set -euo pipefail
name=$1
files=$PWD/node_modules/.$name
target=$PWD/node_modules/.bin/$name
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

apt-get --simulate --no-install-recommends install "$name" | awk '$1 == "Inst" { print $2 }' |
  xargs apt-get -qq -o APT::Sandbox::User=root download
for package in ./*.deb; do dpkg-deb --extract "$package" "$files"; done

cat >program <<'SCRIPT'
#!/bin/sh
name=$(basename "$0")
files=$(dirname "$0")/../.$name
LD_LIBRARY_PATH=$(printf '%s:' "$files"/usr/lib/*-linux-* "$files"/lib/*-linux-*)/usr/lib exec "$files/usr/sbin/$name" "$@"
SCRIPT
install program "$target"
