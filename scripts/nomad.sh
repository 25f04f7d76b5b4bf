#!/bin/sh
# Provides the nomad program at DEST: from PATH, else from conda-forge, else from
# HashiCorp's releases. NOMAD_RELEASES_URL names a mirror of those. With a VERSION it
# provides exactly that one, and so does not look on PATH.
set -eu

version=${2:-1.11.3}
releases=${NOMAD_RELEASES_URL:-https://releases.hashicorp.com/nomad}

say() { echo "nomad.sh: $*" >&2; }
fail() {
  say "$@"
  exit 1
}
have() { command -v "$1" >/dev/null; }

[ $# -eq 1 ] || [ $# -eq 2 ] || fail "usage: nomad.sh DEST [VERSION]"
[ ! -d "$1" ] || fail "$1 is a folder; give the path of the program"
[ ! -x "$1" ] || exit 0
mkdir -p "$(dirname "$1")"
dest=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")

if [ $# -eq 1 ] && have nomad; then
  found=$(command -v nomad)
  ln -sf "$(cd "$(dirname "$found")" && pwd)/nomad" "$dest"
  say "using $found"
  exit 0
fi

# Beside DEST, so that the finished program arrives in one rename.
work=$(mktemp -d "$dest.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

from_conda() {
  for tool in micromamba mamba conda; do
    have $tool || continue
    say "installing Nomad $version from conda-forge with $tool"
    $tool create --yes --quiet --prefix "$work/$tool" --override-channels --channel conda-forge "nomad=$version" >&2 &&
      cp "$work/$tool/bin/nomad" "$work/nomad" && return
    say "$tool could not provide it"
  done
  return 1
}

fetch() {
  curl --fail --silent --show-error --location --output "$work/$1" "$releases/$version/$1" ||
    fail "could not download $1; put nomad on PATH, or set NOMAD_RELEASES_URL to a mirror"
}

from_release() {
  for tool in curl unzip; do
    have $tool || fail "downloading Nomad needs $tool"
  done
  case $(uname -m) in
  x86_64 | amd64) arch=amd64 ;;
  aarch64 | arm64) arch=arm64 ;;
  *) fail "Nomad has no release for $(uname -m); put nomad on PATH" ;;
  esac
  archive=nomad_${version}_$(uname -s | tr '[:upper:]' '[:lower:]')_$arch.zip
  sums=nomad_${version}_SHA256SUMS
  say "downloading $releases/$version/$archive"
  fetch "$sums"
  fetch "$archive"

  want=$(awk -v name="$archive" '$2 == name { print $1 }' "$work/$sums")
  if have sha256sum; then got=$(sha256sum <"$work/$archive"); else got=$(shasum -a 256 <"$work/$archive"); fi
  [ -n "$want" ] || fail "$sums does not list $archive"
  [ "${got%% *}" = "$want" ] || fail "the checksum of $archive is ${got%% *}, but $sums says $want"
  unzip -q "$work/$archive" nomad -d "$work"
}

from_conda || from_release
chmod 755 "$work/nomad"
mv -f "$work/nomad" "$dest"
