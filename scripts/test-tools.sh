#!/bin/sh
# Unpacks the programs that the Docker and network tests need from Debian's
# packages into bin/tools, and provides the oldest supported Nomad beside that.
# It installs nothing, and does nothing a second time.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/bin/tools
packages="docker.io containerd runc containernetworking-plugins iptables busybox-static"

"$(dirname "$0")/nomad.sh" "${tools%/*}/nomad-1.9.7" 1.9.7 ||
  echo "test-tools: the test on Nomad 1.9.7 will be skipped" >&2

[ ! -d "$tools" ] || exit 0
if ! command -v apt-get >/dev/null; then
  echo "test-tools: no apt-get here, so the Docker and network tests will be skipped" >&2
  exit 0
fi

mkdir -p "${tools%/*}"
draft=$(mktemp -d "$tools.XXXXXX")
trap 'rm -rf "$draft"' EXIT
chmod 755 "$draft"
cd "$draft"

# shellcheck disable=SC2086,SC2046 # the lists are meant to split
apt-get -qq -o APT::Sandbox::User="$(id -un)" download $packages \
  $(apt-get -s --no-install-recommends install $packages | awk '$1 == "Inst" && $2 ~ /^lib/ { print $2 }')
for deb in *.deb; do
  dpkg -x "$deb" root
  rm "$deb"
done

find_program() {
  find root -type f -name "$1" -path '*bin/*' | head -n 1 | grep .
}

# wrap NAME PROGRAM [ARGUMENT] makes a command that finds its unpacked libraries.
wrap() {
  program=$(find_program "$2")
  cat >"$1" <<EOF
#!/bin/sh
here=\$(dirname "\$0")
lib=\$here/root/usr/lib/$(uname -m)-linux-gnu
export LD_LIBRARY_PATH="\$lib:\$here/root/lib/$(uname -m)-linux-gnu" XTABLES_LIBDIR="\$lib/xtables"
exec "\$here/$program" ${3:-} "\$@"
EOF
  chmod 755 "$1"
}

for name in dockerd docker-proxy containerd containerd-shim-runc-v2 runc; do
  wrap "$name" "$name"
done
wrap iptables xtables-legacy-multi iptables
wrap ip6tables xtables-legacy-multi ip6tables
ln -s "$(find_program busybox)" busybox
ln -s root/usr/lib/cni cni

mv "$draft" "$tools"
