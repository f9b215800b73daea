#!/usr/bin/env bats
# The ways in which snug reaches a user's machine. They use the last commit.

load ../lib/helpers
load engines

# Usage: main_job SNUG
main_job() {
    echo '{"a": 1}' >data.json
    "$1" trace -o jq.trace.json -- jq .a data.json
    "$1" gen -o jq.json jq.trace.json
    [[ $("$1" run -p jq.json -- jq .a data.json) == 1 ]]
    run -159 "$1" run -p jq.json -- mkdir stray
    run -0 "$1" scan jq
}

@test "the Debian package is lintian-clean, and its snug does the main job" {
    need_package debhelper lintian zsh fish
    make -s -C "$ROOT" BUILD="$PWD/out" deb >log 2>&1 || cat log
    lintian --allow-root --fail-on error,warning out/snug_*.deb
    dpkg -x out/snug_*.deb root
    main_job root/usr/bin/snug
    [[ -s root/usr/share/man/man1/snug.1.gz ]]
    cmp root/usr/share/snug/profiles/shell.json "$ROOT/profiles/shell.json"
    cmp root/usr/share/bash-completion/completions/snug "$ROOT/packaging/completions/snug.bash"
    apt-get install --simulate "$PWD"/out/snug_*.deb
    [[ -x $(echo out/deb/snug-*/build/snug-linked) ]]
    for library in $(objdump -p root/usr/bin/snug out/deb/snug-*/build/snug-linked | awk '$1 == "NEEDED" {print $2}'); do
        contains "$(dpkg -f out/snug_*.deb Depends | tr , ' ') " "$(dpkg -S "*/$(uname -m)-linux-gnu/$library" | sed -n '1s/:.*//p') "
    done
    zsh -n root/usr/share/zsh/vendor-completions/_snug
    run -0 fish --no-config -c \
        'source root/usr/share/fish/vendor_completions.d/snug.fish; complete -C "snug gen --fit p"'
    contains "$output" portable
}

@test "make install from a clone works once the clone is gone" {
    git clone -q "file://$ROOT" clone
    env -u BUILD -u MAKEFLAGS make -s -C clone -j"$(nproc)" CFLAGS=-O0 PREFIX="$PWD/prefix" install
    rm -rf clone
    main_job prefix/bin/snug
}
