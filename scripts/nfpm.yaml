# Read by scripts/package, from the folder in which it has laid out usr/.
name: utf8fs
arch: ${GOARCH}
version: ${VERSION}
version_schema: none
section: utils
maintainer: The utf8fs authors
license: MIT
description: |-
  mount a legacy-encoded tree as UTF-8
  utf8fs shows files in GBK, Shift_JIS, Windows-1252 and other encodings as
  UTF-8, and stores each edit in the encoding and line ending of its file.
# fuse3 has fusermount3, and mount.fuse, which runs utf8fs for fstab and `mount -t fuse.utf8fs`.
depends:
  - fuse3
contents:
  - src: usr
    dst: /usr
    type: tree
