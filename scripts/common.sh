# shellcheck shell=bash
# Sourced by the other scripts. It sets $root to the checkout.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each line: a program or a library's path, what needs it, and the Debian packages that provide it.
programs='
fusermount3 demo,test,bench fuse3
git         test,bench      git
gcc         test,bench      gcc libc6-dev
ccache      test            ccache
cmake       test            cmake
make        test,bench      make
ninja       test            ninja-build
scons       test            scons
cvs         test            cvs
fossil      test            fossil
hg          test            mercurial
/usr/lib/python3/dist-packages/pygit2 test python3-pygit2
bwrap       test            bubblewrap
getfattr    test            attr
inotifywait test            inotify-tools
ssh         test            openssh-client
msgfmt      test            gettext
node        test            nodejs
patch       test            patch
perl        test            perl
python3     test            python3
rsync       test            rsync
setfacl     test            acl
setpriv     test,bench      util-linux
svn         test            subversion
vim         test            vim
xmllint     test            libxml2-utils
7zz         test,bench      7zip
bsdtar      test,bench      libarchive-tools
bzip2       test,bench      bzip2
compress    test            ncompress
lhasa       test,bench      lhasa
unzip       test,bench      unzip
xz          test,bench      xz-utils
zip         test            zip
zstd        test,bench      zstd
bindfs      test,bench      bindfs
archivemount bench          archivemount
avfsd       bench           avfs
gawk        bench           gawk
fuse-zip    bench           fuse-zip
convmvfs    bench           fuse-convmvfs
npm         bench           npm
pandoc      bench           pandoc
qemu-system-x86_64 vm       qemu-system-x86
busybox     vm              busybox-static
cpio        vm              cpio
modprobe    vm              kmod
mkfs.ext4   vm              e2fsprogs
rg          test,bench      ripgrep
'

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# set_up JOB installs the programs that JOB needs and this machine lacks.
set_up() {
	command -v go >/dev/null || die "Go is not on the PATH; see https://go.dev/doc/install"
	local program jobs packages missing=() wanted=() sudo=()
	while read -r program jobs packages; do
		if [[ ,$jobs, == *,$1,* && ! ( $program == /* && -e $program ) ]] && ! command -v "$program" >/dev/null; then
			missing+=("$program")
			read -ra packages <<<"$packages"
			wanted+=("${packages[@]}")
		fi
	done <<<"$programs"
	((${#missing[@]})) || return 0

	command -v apt-get >/dev/null || die "install these programs first: ${missing[*]}"
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${wanted[*]}"
		sudo=(sudo)
	fi
	echo "Installing ${wanted[*]}" >&2
	"${sudo[@]}" apt-get update -qq >&2
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${wanted[@]}" >&2
}

# build FILE [FLAG...] builds a static utf8fs, for $GOOS and $GOARCH if they are set.
build() {
	CGO_ENABLED=0 go -C "$root" build -o "$1" "${@:2}" ./cmd/utf8fs
}

# go_tool PACKAGE@VERSION prints the path of that program, which is built once and cached.
go_tool() {
	local package=${1%@*}
	local dir=${XDG_CACHE_HOME:-$HOME/.cache}/utf8fs-tools/${1##*/}
	[[ -x $dir/${package##*/} ]] || GOBIN=$dir go install "$1" >&2 || return
	echo "$dir/${package##*/}"
}
