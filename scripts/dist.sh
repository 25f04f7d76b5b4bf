#!/bin/sh
# Writes a release's archive and its checksum into a folder, in place of any earlier one.
# The same commit and toolchain give the same bytes. It needs GNU tar.
set -eu

mkdir -p "$1"
dist=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}
date=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || echo 0)}
arch=$(go env GOARCH)
name=yurt_${version}_linux_$arch

draft=$(mktemp -d)
trap 'rm -rf "$draft"' EXIT
root=$draft/$name

export GOOS=linux
# SQLite needs cgo, which Go would otherwise leave out in silence when it cross-compiles.
CGO_ENABLED=1 go build -trimpath -buildvcs=false -ldflags "-s -w -X main.release=$version" -o "$root/yurt" ./cmd/yurt
for node in amd64 arm64; do
  # With no trace of the commit in it, an agent that has not changed is not stored again.
  CGO_ENABLED=0 GOARCH=$node go build -trimpath -buildvcs=false -ldflags '-s -w' -o "$root/yurt-agent-linux-$node" ./cmd/yurt-agent
done
# A copy, because Nomad unpacks a link as an empty file.
cp "$root/yurt-agent-linux-$arch" "$root/yurt-agent"
cp -R LICENSE README.md CHANGELOG.md deploy docs "$root"
(cd "$root" && sha256sum yurt* >SHA256SUMS)

tar -C "$draft" -cf "$draft/$name.tar" --format=ustar --sort=name --mtime="@$date" \
  --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX "$name"
gzip -n "$draft/$name.tar"
rm -f "$dist"/yurt_*.tar.gz
mv "$draft/$name.tar.gz" "$dist"
cd "$dist"
sha256sum "$name.tar.gz" | tee SHA256SUMS
