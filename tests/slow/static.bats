#!/usr/bin/env bats
# The static snug inside real containers, and what it takes from their images.
# shellcheck disable=SC2016,SC2154 # Inner shells expand their own; run sets $stderr.
# shellcheck disable=SC2030,SC2031 # Each test has its own OPTIONS.

load ../lib/helpers
load engines
load podman
load static

setup_file() {
    ((EUID == 0)) || return 0
    need_static
    need_package musl-tools tini
    cd "$BATS_FILE_TMPDIR" || return
    start_docker
    start_podman run_stray stage_work
    mkdir -p "$PODMAN_ROOTFS"/{out,work} bare musl/lib
    touch "$PODMAN_ROOTFS/snug"
    echo open >"$PODMAN_ROOTFS/work/open"
    echo secret >"$PODMAN_ROOTFS/etc/secret"
    tar -C "$PODMAN_ROOTFS" -c . | docker import - snug/busybox
    cc -g -static -o bare/run_stray "$ROOT/tests/workloads/run_stray.c"
    musl-gcc -g -o musl/run_stray "$ROOT/tests/workloads/run_stray.c"
    cp -L /lib/ld-musl-*.so.1 musl/lib
    tar -C bare -c . | docker import - snug/bare
    tar -C musl -c . | docker import - snug/musl
}

teardown_file() {
    stop_docker
    unset DOCKER_CONFIG
    stop_podman
}

setup() {
    need_root
    cd "$BATS_TEST_TMPDIR" || return
    chmod 777 .
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >any.json
    OPTIONS=("${LOCKED[@]}" -v "$STATIC:/snug:ro" -v "$PWD:/out" -w /out)
}

teardown() {
    ((EUID != 0)) || remove_containers
}

# Usage: [IMAGE=...] in_docker SNUG-ARGUMENT...
in_docker() {
    docker run --rm "${OPTIONS[@]}" "snug/${IMAGE:-busybox}" /snug "$@"
}

in_podman() {
    env -u DOCKER_CONFIG podman run --rm "${OPTIONS[@]}" --rootfs "$PODMAN_ROOTFS" /snug "$@"
}

# Usage: start OPTIONS SNUG-ARGUMENT...   Returns once the tool has made "ready".
start() {
    rm -f ready
    # shellcheck disable=SC2086 # The options are meant to split.
    CONTAINER=$(docker run -d "${OPTIONS[@]}" $1 snug/busybox /snug "${@:2}")
    wait_until test -e ready
}

# Usage: explains_stray ENGINE PROGRAM
explains_stray() {
    "$1" trace -o stray.trace.json -- "$2"
    same "$(jq .importsWhole stray.trace.json)" true
    "$1" gen -o stray.json stray.trace.json
    same "$("$1" run -p stray.json -- "$2")" "done"
    run -159 "$1" run -p stray.json -- "$2" inet
    contains "$output" "blocked socket(AF_INET, SOCK_STREAM, 0) in run_stray"
    contains "$output" "main (run_stray.c:"
    lacks "$output" strayed
}

keeps_file_rules() {
    run -0 "$1" run -p any.json -- cat /etc/secret /proc/1/status
    for line in secret $'Uid:\t65534' $'CapBnd:\t0000000000000000' $'Seccomp:\t2'; do
        contains "$output" "$line"
    done
    "$1" trace --access -o cat.trace.json -- cat /work/open
    "$1" gen -o cat.json cat.trace.json
    run -1 --separate-stderr "$1" run -p cat.json -- cat /work/open /etc/secret
    same "$output" open
    contains "$stderr" "'/etc/secret': Permission denied"
}

has_no_zombie() {
    [[ $(docker exec "$CONTAINER" ps -o stat) != *Z* ]]
}

@test "it is one position-independent file of under 4 MB" {
    (($(stat -c %s "$STATIC") < 4000000))
    run -0 readelf -hld "$STATIC"
    contains "$output" "DYN ("
    lacks "$output" INTERP
    lacks "$output" NEEDED
}

@test "in Docker it traces a tool, keeps its file rules and explains a violation" {
    explains_stray in_docker run_stray
    keeps_file_rules in_docker
}

@test "in a container it switches a server that has closed its memory" {
    local engine
    for engine in in_docker in_podman; do
        "$engine" trace -o life.trace.json -- stage_work close listen fork wait end reap
        "$engine" gen --stages -o life.json life.trace.json
        "$engine" run -p life.json -- stage_work close listen socket fork wait end reap
        run -159 "$engine" run -p life.json -- stage_work close listen fork wait socket end reap
        contains "$output" "was allowed only at start-up"
    done
}

@test "in Podman it traces a tool, keeps its file rules and explains a violation" {
    explains_stray in_podman run_stray
    keeps_file_rules in_podman
}

@test "it works in an image that holds only the tool" {
    IMAGE=bare explains_stray in_docker /run_stray
}

@test "it works with a tool that is linked to musl" {
    IMAGE=musl explains_stray in_docker /run_stray
}

@test "a Go tool gets the profile that the ordinary build gives it" {
    cp "$ROOT/tests/workloads/jobs/count.go" .
    CGO_ENABLED=0 GOCACHE=$PWD/cache go build -o count count.go
    snug trace --backend ptrace -o ordinary.json -- ./count count.go
    IMAGE=bare in_docker trace -o static.json -- ./count count.go
    same "$(jq -c '[.importsWhole, .imports]' static.json)" "$(jq -c '[true, .imports]' ordinary.json)"
    diff <(snug scan --format json count) <("$STATIC" scan --format json count)
}

@test "it opens no library, module or configuration of the system's" {
    watched() {
        env -u HOME strace -A -o opened -e trace=open,openat "$@" >/dev/null
    }
    profile_of stray run_stray
    iconv -t UTF-16 stray.json >wide.json
    for program in "$BUILD/snug" "$STATIC"; do
        : >opened
        watched "$program" trace --backend ptrace --access --user nobody -o t.json -- /bin/busybox true
        run -125 watched "$program" trace --user no-such-user -- true
        run watched "$program" show wide.json
        sed -En '/\.so|nsswitch|gconv/p' opened >"${program##*/}.opened"
    done
    grep -q 'gconv.*UTF-16' snug.opened
    same "$(<snug-static.opened)" ""
}

@test "it does not load a debuginfod client to explain a violation" {
    echo 'void __attribute__((constructor)) loaded(void) { write(2, "LOADED", 6); }' |
        cc -w -shared -fPIC -x c -o libdebuginfod.so.1 -
    cc -s -o run_stray "$ROOT/tests/workloads/run_stray.c"
    profile_of stray ./run_stray
    LD_LIBRARY_PATH=$PWD run -0 env LD_PRELOAD=libdebuginfod.so.1 true
    contains "$output" LOADED
    LD_LIBRARY_PATH=$PWD run -159 "$STATIC" run -p stray.json -- ./run_stray inet
    lacks "$output" LOADED
}

@test "it says that it cannot write the SELinux form" {
    run -2 "$STATIC" gen --format selinux any.json
    contains "$output" "cannot look up SELinux types"
}

@test "it says that it cannot read UTF-16" {
    iconv -t UTF-16 any.json >wide.json
    run -2 "$STATIC" show wide.json
    contains "$output" "wide.json looks like UTF-16"
    contains "$output" "save it as UTF-8"
}

@test "--user and \$HOME come from the image's passwd and group" {
    printf '%s\n' root:x:0:0::/work:/bin/sh ann:x:1000:1001::/tmp:/bin/sh >passwd
    printf '%s\n' one:x:7:bob,ann two:x:8:bob ann:x:1001:ann >group
    OPTIONS=(--network none -v "$STATIC:/snug:ro" -v "$PWD:/out" -w /out
        -v "$PWD/passwd:/etc/passwd" -v "$PWD/group:/etc/group")
    for user in ann 1000; do
        same "$(in_docker trace -o t.json --user "$user" -- sh -c 'echo $HOME $(id -u) $(id -G)')" "/tmp 1000 1001 7"
    done
    run -125 in_docker trace --user bob -- true
    contains "$output" "reads only /etc/passwd"
    docker run --rm "${OPTIONS[@]}" snug/busybox env -u HOME /snug trace --access -o t.json -- cat /work/open
    same "$(jq -r '.workloads[0].directories.HOME' t.json)" /work
}

@test "a tool that changes user is named when it strays, and --access needs CAP_SYS_PTRACE" {
    OPTIONS=(--network none -v "$STATIC:/snug:ro" -v "$PWD:/out" -w /out -v "$PWD/passwd:/etc/passwd")
    echo ann:x:1000:1000::/tmp:/bin/sh >passwd
    in_docker trace -o su.trace.json -- su ann -c 'exec /usr/local/bin/run_stray'
    snug gen -o su.json su.trace.json
    run -159 in_docker run -p su.json -- su ann -c 'exec /usr/local/bin/run_stray inet'
    contains "$output" "blocked socket(AF_INET, SOCK_STREAM, 0) in run_stray"
    run -125 in_docker trace --access -o t.json -- su ann -c 'cat /work/open'
    contains "$output" incomplete
    OPTIONS+=(--cap-add SYS_PTRACE)
    in_docker trace --access -o t.json -- su ann -c 'cat /work/open'
    contains "$(snug gen t.json)" /work/open
}

@test "without CAP_KILL a violation still ends a tool that changed user" {
    OPTIONS=(--network none --cap-drop ALL --cap-add SETUID --cap-add SETGID
        -v "$STATIC:/snug:ro" -v "$PWD:/out" -w /out -v "$PWD/passwd:/etc/passwd")
    echo ann:x:1000:1000::/tmp:/bin/sh >passwd
    jq '.syscalls = [{names: ["mkdir", "mkdirat"], action: "SCMP_ACT_KILL_PROCESS"}]' any.json >most.json
    start "" run -p most.json -- su ann -c ': >ready; until test -e go; do sleep 0.05; done; /bin/mkdir made; sleep 100'
    docker kill -s TERM "$CONTAINER"
    touch go
    same "$(timeout 20 docker wait "$CONTAINER")" 159
    run -0 docker logs "$CONTAINER"
    contains "$output" "snug lacks CAP_KILL"
    contains "$output" "blocked mkdir"
}

@test "it says what it cannot do" {
    for option in "--backend ebpf" --container; do
        # shellcheck disable=SC2086
        run -125 "$STATIC" trace $option -- touch ran
        contains "$output" "use the ordinary build"
    done
    [[ ! -e ran ]]
    echo 'package main; func main() {}' >empty.go
    GOARCH=$([[ $(uname -m) == x86_64 ]] && echo arm64 || echo amd64) GOCACHE=$PWD/cache go build empty.go
    run -2 "$STATIC" scan empty
    contains "$output" "use the ordinary build"
    run -125 in_docker run -p any.json --ephemeral -- true
    contains "$output" "a sandbox needs user namespaces"
}

@test "docker stop ends run, trace and check with the tool's status" {
    for options in "" -t --init "--init -t"; do
        for way in "run -p any.json" "check -p any.json" "trace -o t.json"; do
            echo "$options: $way"
            # shellcheck disable=SC2086
            start "$options" $way -- sh -c ': >ready; exec sleep 100'
            stops_with 143 "$CONTAINER"
        done
        contains "$(traced_names t.json)" nanosleep
        rm t.json
    done
}

@test "docker stop does not wait for the tool's children" {
    start "" run -p any.json -- sh -c 'trap "exit 5" TERM; sleep 100 & : >ready; wait'
    stops_with 5 "$CONTAINER"
    start --init run -p any.json --linger 0 -- sh -c 'sleep 100 & : >ready; wait'
    stops_with 143 "$CONTAINER"
}

@test "orphans of docker exec are reaped, and do not keep the container" {
    start "" run -p any.json -- sh -c ': >ready; until test -e end; do sleep 0.05; done; exit 6'
    docker exec "$CONTAINER" sh -c '(sleep 0.1; : >gone) >/dev/null 2>&1 & sleep 100 >/dev/null 2>&1 &'
    wait_until test -e gone
    wait_until has_no_zombie
    touch end
    same "$(timeout 20 docker wait "$CONTAINER")" 6
}

@test "neither the tool nor docker exec can open, stop or kill snug" {
    local script='for file in mem environ fd/2; do (: </proc/1/$file) 2>/dev/null && echo $file; done
        kill -STOP 1; kill -KILL 1; echo tried'
    start "" run -p any.json -- sh -c "($script) >tool; : >ready; exec sleep 100"
    same "$(<tool)" tried
    same "$(docker exec "$CONTAINER" sh -c "$script")" tried
    stops_with 143 "$CONTAINER"
}

@test "file rules keep the tool out of a process from docker exec" {
    local script=': >ready; until test -s pid; do sleep 0.05; done; exec cat /proc/$(cat pid)/environ'
    visit() {
        rm -f pid
        start "" "${@:2}" -- sh -c "$script"
        docker exec -d "$CONTAINER" sh -c 'echo $$ >pid; exec sleep 100'
        same "$(timeout 20 docker wait "$CONTAINER")" "$1"
    }
    visit 0 run -p any.json
    in_docker trace --access -o t.json -- true
    snug gen --allow read:/ --allow write:/out -o files.json t.json any.json
    visit 1 run -p files.json
    contains "$(docker logs "$CONTAINER" 2>&1)" "environ': Permission denied"
}

@test "with --no-supervise the tool is process 1, and a violation gives only 159" {
    same "$(in_docker run -p any.json --no-supervise -- sh -c 'echo $$')" 1
    profile_of stray run_stray
    run -159 in_docker run -p stray.json --no-supervise -- run_stray inet
    same "$output" ""
}

@test "a profile for the engine narrows docker exec and health checks, and snug still explains" {
    need_ebpf
    local script=': >ready; exec sleep 100'
    start "" trace -o tool.trace.json -- sh -c "$script"
    stops_with 143 "$CONTAINER"
    snug gen -o tool.json tool.trace.json
    rm ready
    OPTIONS+=(--health-cmd 'ls /out' --health-interval 1s)
    snug trace --container -o engine.trace.json -- docker run --name recorded "${OPTIONS[@]}" \
        snug/busybox /snug run -p tool.json -- sh -c "$script" 3>&- &
    wait_until test -e ready
    wait_until state_is recorded Health.Status healthy
    stops_with 143 recorded
    wait $! || same $? 143
    run -159 snug trace --container --append -o engine.trace.json -- docker run --rm "${OPTIONS[@]}" \
        snug/busybox /snug run -p tool.json -- mkdir made
    snug gen --on-violation errno -o engine.json engine.trace.json

    start "--security-opt seccomp=engine.json" run -p tool.json -- sh -c "$script"
    wait_until state_is "$CONTAINER" Health.Status healthy
    run -1 docker exec "$CONTAINER" ln -s target link
    contains "$output" "Operation not permitted"
    stops_with 143 "$CONTAINER"
    OPTIONS+=(--security-opt seccomp=engine.json)
    OPTIONS+=(--health-cmd 'ln -s target link' --health-retries 1)
    start "" run -p tool.json -- sh -c "$script"
    wait_until state_is "$CONTAINER" Health.Status unhealthy
    [[ ! -L link ]]
    run -159 in_docker run -p tool.json -- ln -s target link
    contains "$output" 'blocked symlink'
    contains "$output" "at busybox+"
}
