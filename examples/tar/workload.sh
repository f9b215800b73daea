#!/bin/bash
# Packs, lists and unpacks files, directories and links, plain and through gzip.
# shellcheck source=examples/library.sh
source "$(dirname "$0")/../library.sh"

mkdir -p tree/deep out
seq 100000 >tree/deep/large
truncate -s 1M tree/sparse
ln -s deep/large tree/relative
ln -s /absent tree/absolute
ln tree/deep/large tree/hard
chmod 1777 tree/deep
chmod 4755 tree/sparse

expect 0 tree/deep/large tar -cvf plain.tar --sparse tree
expect 0 '' tar -czf packed.tgz -C tree .
expect 0 '' tar -cf - --sort=name --exclude=hard tree
expect 0 '' tar -rf plain.tar packed.tgz
expect 0 'link to' tar -tvf packed.tgz
expect 0 '' tar -xf plain.tar -C out
expect 0 '' tar -xpf plain.tar -C out
expect 0 '' tar -xzf - -C out < <(cat packed.tgz)
expect 0 100000 tar -xOf plain.tar
expect 0 '' tar -df plain.tar
expect 2 'No such file' tar -cf other.tar absent
expect 2 'Not found in archive' tar -xf plain.tar absent
expect 2 'not in gzip format' tar -xzf - <plain.tar
