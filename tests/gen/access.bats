#!/usr/bin/env bats
# How gen turns uses of files and ports into rules.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

engine_socket() {
    serve "$WORK/engine"
    as_user ln -s engine "$WORK/docker.sock"
    run -0 trace access_do connect "$WORK/docker.sock" connect "$WORK/podman.sock"
    contains "$output" "REACHED FOR $WORK/docker.sock"
    contains "$output" "REACHED FOR $WORK/podman.sock"
    run -0 generate
    contains "$output" "only --allow 'unix:$WORK/docker.sock' grants it"
    lacks "$(rules)" unix:

    need_landlock 9
    [[ $(confined access_do connect "$WORK/docker.sock") == EACCES ]]
    generate --allow "unix:$WORK/docker.sock"
    [[ $(confined access_do connect "$WORK/docker.sock") == ok ]]
    checked access_do connect "$WORK/docker.sock"
    run -0 as_user snug audit "$PROFILE"
    contains "$output" "unix:$WORK/docker.sock"
}

@test "an engine's socket needs --allow, even behind a link: ptrace" {
    engine_socket
}

@test "an engine's socket needs --allow, even behind a link: eBPF" {
    need_ebpf
    BACKEND=ebpf engine_socket
}

@test "gen says that ports are not addresses, and that Docker ignores the rules" {
    trace true
    run -0 generate
    contains "$output" "Docker ignores"
    contains "$output" address
}

@test "gen never grants the root or the home directory unasked" {
    trace access_do list / write ../new read ../secret
    run -0 generate
    contains "$output" "needs list:/, which is too wide"
    contains "$output" 'needs write:$HOME, which is too wide'
    lacks "$(rules)" ':/ '
    lacks "$(rules)" ':$HOME '
    contains "$(rules)" ' read:$HOME/secret '
    generate --allow 'write:~'
    contains "$(rules)" ' write:$HOME '
}

@test "gen grants no directory that holds the home directory" {
    as_user touch "$WORK"/{a,b,c,d}
    learn access_do read "$WORK/a" read "$WORK/b" read "$WORK/c" read "$WORK/d"
    lacks "$(rules)" " read:$WORK "
    SETTINGS+=(TMPDIR="$WORK")
    trace access_do write "$WORK/new"
    run -0 generate
    contains "$output" 'needs write:$TMPDIR, which is too wide'
    lacks "$(rules)" ':$TMPDIR '
}

@test "gen counts the needs that it does not name" {
    as_user touch src/{0..9}
    trace cat src/{0..9}
    run -0 generate --deny read:src
    contains "$output" 'needs read:$PWD/src/7, which is denied'
    contains "$output" "needs 2 more"
}

@test "gen warns that one abstract socket allows all" {
    serve "@$WORK"
    trace access_do connect "@$WORK"
    run -0 generate
    contains "$output" "unix:@$WORK allows every abstract socket"
}

@test "siblings merge, but not where keys are kept" {
    as_user mkdir ../.tool ../.aws
    as_user touch ../.{tool,aws}/{a,b,c,d}
    learn cat ../.{tool,aws}/{a,b,c,d}
    contains "$(rules)" ' read:$HOME/.aws/d read:$HOME/.tool '
}

@test "a cache made on the first run gets a rule of its own" {
    learn sh -c 'mkdir -p ~/.cache/tool; echo >~/.cache/tool/a; cat ~/.cache/tool/a'
    contains "$(rules)" ' read:$HOME/.cache/tool '
    lacks "$(rules)" ':$HOME/.cache '
}

@test "--deny holds however the path is spelt, and in later runs of gen" {
    need_landlock 1
    as_user ln -s home "$WORK/link"
    as_user cp ../secret src/key
    trace access_do read ../secret read src/a read src/key
    generate --deny "read:$WORK/link/secret" --deny "read:$PWD/src/key"
    [[ $(confined access_do read ../secret read src/key read src/a) == "EACCES EACCES first" ]]
    generate "$PROFILE"
    [[ $(confined access_do read ../secret read src/key read src/a) == "EACCES EACCES first" ]]
    run -2 generate --allow exec:src --deny exec:src/key
    contains "$output" "only read: and write: can be exceptions"
}

@test "--deny read: stops execution, and --deny exec: leaves reading" {
    trace access_do read src/a
    generate --deny exec:. --deny "read:$WORK/bin"
    contains "$(rules)" ' read:$PWD '
    lacks "$(rules)" access_do
}

@test "a bad rule is refused" {
    local rule
    trace true
    for rule in connect:65536 connect:9-1 connect:1- connect:1-65536 bind:1-2-3 move:/a connect:127.0.0.1:80/udp bind:53/sctp read: read:../x 'read:$OTHER' create:x; do
        run -2 generate --allow "$rule"
        [[ ! -e $PROFILE ]]
    done
}

@test "an odd name survives the profile" {
    need_landlock 1
    local name=$'../a b"\\x41\n\xff'
    echo odd >"$name"
    learn access_do read "$name"
    [[ $(confined access_do read "$name" read ../secret) == "odd EACCES" ]]
}
