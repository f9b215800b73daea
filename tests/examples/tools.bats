#!/usr/bin/env bats
# Real tools go through trace, gen and run as a user with no privilege. Each is
# run on other input than it was traced with, and then a stray call is tried.

load ../lib/helpers

WORDS=$ROOT/tests/workloads/run_words.go

setup() {
    # Another user can reach neither bats' directories nor, perhaps, the build.
    WORK=$(mktemp -d /tmp/snug-tools.XXXXXX)
    cd "$WORK" || return
    mkdir bin
    cp "$BUILD/snug" bin
    DROP=()
    if ((EUID == 0)); then
        chown -R 65534:65534 .
        DROP=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    umask 022
    ulimit -c 0
    (($(as_user id -u) != 0))
}

teardown() {
    if [[ -n ${SERVER:-} ]]; then
        kill "$SERVER"
        wait "$SERVER" || true
    fi
    rm -rf "$WORK"
}

as_user() {
    "${DROP[@]}" env -i PATH="$WORK/bin:/usr/bin:/bin" HOME="$WORK" GIT_CONFIG_NOSYSTEM=1 "$@"
}

# Usage: learn COMMAND...   Adds a workload, and generates the profile again.
learn() {
    as_user snug trace --backend ptrace --append -o tool.trace.json -- "$@"
    as_user snug gen -o tool.json tool.trace.json
}

confined() {
    as_user snug run -p tool.json -- "$@"
}

# Serves the working directory at $ADDRESS until the test ends.
serve() {
    python3 "$ROOT/tests/workloads/run_server.py" >port 2>/dev/null 3>&- &
    SERVER=$!
    wait_until test -s port
    ADDRESS=127.0.0.1:$(<port)
}

build_words() {
    GOCACHE=$BATS_FILE_TMPDIR/cache GOPATH=$BATS_FILE_TMPDIR/go CGO_ENABLED=0 \
        go build -o bin/words "$WORDS"
}

@test "jq" {
    echo '{"numbers": [1, 2]}' >small.json
    jq -n '{numbers: [range(100000)]}' >large.json
    learn jq '.numbers | add' small.json
    run -0 confined jq '.numbers | add' large.json
    [[ $output == 4999950000 ]]
    run -159 confined mkdir made
    contains "$output" "blocked "
    [[ ! -e made ]]
}

@test "git" {
    local name
    printf '[user]\nname = Test\nemail = test@example.invalid\n' >.gitconfig
    learn git init -q first
    echo one >first/file
    learn git -C first add file
    learn git -C first commit -q -m first
    learn git -C first log --stat

    confined git init -q second
    for name in a b c; do
        seq -f "$name %g" 5000 >"second/$name"
    done
    confined git -C second add a b c
    confined git -C second commit -q -m second
    run -0 confined git -C second log --stat
    contains "$output" "3 files changed, 15000 insertions(+)"
    as_user git -C second fsck --strict
    serve
    run -159 confined git ls-remote "git://$ADDRESS/repository"
    contains "$output" "blocked socket("
}

@test "curl" {
    echo hello >small
    seq 200000 >large
    serve
    learn curl -fsS "http://$ADDRESS/small"
    confined curl -fsS "http://$ADDRESS/large" >fetched
    cmp large fetched
    run -159 confined curl -fsS -o saved "http://$ADDRESS/small"
    contains "$output" "blocked openat("
    [[ ! -e saved ]]
}

@test "python3, with threads and a subprocess" {
    install -m 644 "$ROOT/tests/workloads/run_workers.py" .
    learn python3 run_workers.py 10
    jq -e '[.workloads[].programs[].path] | any(endswith("/sed"))' tool.trace.json
    run -0 confined python3 run_workers.py 1000
    [[ $output == "total 332833500" ]]
    run -159 confined python3 run_workers.py 10 stray
    contains "$output" "blocked socket(AF_INET"
}

@test "a Go program" {
    build_words
    echo "one two" >small
    seq -f 'line number %g' 50000 >large
    learn words small
    run -0 confined words large
    [[ $output == 150000 ]]
    run -159 confined words small stray
    contains "$output" "blocked socket(AF_INET"
}

@test "a Go program's violation gives its own function, file and line" {
    build_words
    echo "one two" >small
    learn words small
    run -159 confined words small stray
    contains "$output" "main.main (run_words.go:$(grep -n syscall.Socket "$WORDS" | cut -d: -f1))"
}
