#!/usr/bin/env bash
# Installing PgBouncer would start it as a service. So it is merely unpacked, with the libraries that this machine lacks.
set -euo pipefail
files=$PWD/node_modules/.pgbouncer
target=$PWD/node_modules/.bin/pgbouncer
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

apt-get --simulate --no-install-recommends install pgbouncer | awk '$1 == "Inst" { print $2 }' |
  xargs apt-get -qq -o APT::Sandbox::User=root download
for package in ./*.deb; do dpkg-deb --extract "$package" "$files"; done

cat >pgbouncer <<'SCRIPT'
#!/bin/sh
files=$(dirname "$0")/../.pgbouncer
LD_LIBRARY_PATH=$(printf '%s:' "$files"/usr/lib/*-linux-*)/usr/lib exec "$files/usr/sbin/pgbouncer" "$@"
SCRIPT
install pgbouncer "$target"
