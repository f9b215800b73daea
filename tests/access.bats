#!/usr/bin/env bats
# File and network rules: learned, generalised, and enforced without privilege.
# shellcheck disable=SC2016,SC2094,SC2030,SC2031

load helpers
load account

setup() {
    make_account /tmp
}

# Usage: [BACKEND=ebpf] trace COMMAND...
trace() {
    local drop=("${DROP[@]}")
    [[ ${BACKEND:-} != ebpf ]] || drop=()
    "${drop[@]}" "${SETTINGS[@]}" snug trace --access --backend "${BACKEND:-ptrace}" \
        -o "$WORK/trace.json" -- "$@"
    [[ ${BACKEND:-} != ebpf ]] || chown -R 65534:65534 "$WORK"
}

generate() {
    as_user snug gen -o "$PROFILE" "$@" "$WORK/trace.json"
}

learn() {
    trace "$@"
    generate
}

# With a space around each.
rules() {
    jq -r '.["x-snug"].access | " \(join(" ")) "' "$PROFILE"
}

uses() {
    jq -r '" \([.workloads[] | .. | strings] | join(" ")) "' "$WORK/trace.json"
}

# Usage: grant RULE...   Writes a profile that allows every syscall.
grant() {
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", "x-snug": {version: 1, access: $ARGS.positional}}' \
        --args exec:/usr exec:/lib "exec:$WORK/bin" read:/etc/ld.so.cache "$@" >"$PROFILE"
}

confined() {
    as_user snug run -p "$PROFILE" -- "$@"
}

checked() {
    as_user snug check -p "$PROFILE" -- "$@"
}

# Usage: fits COMMAND...   It is learned on one project, and run on the other.
fits() {
    need_landlock 1
    learn "$@"
    (($(rules | wc -w) <= 25))
    cd ../two || return
    confined "$@"
}

second_project() {
    need_landlock 9
    serve 0
    local other=$PORT
    serve "$WORK/tool.sock"
    serve "$WORK/docker.sock"
    serve 0
    learn access_do read src/a write out/a connect "$PORT" connect "$WORK/tool.sock"
    cd ../two || return

    local stray=(read ../secret write src/b write ../new connect "$other" connect "$WORK/docker.sock")
    run -0 confined access_do read src/b write out/b connect "$PORT" connect "$WORK/tool.sock"
    [[ $output == "second ok ok ok" && $(<out/b) == written ]]
    run -0 confined access_do "${stray[@]}"
    [[ $output == "EACCES EACCES EACCES EACCES EACCES" ]]
    [[ $(<src/b) == second && ! -e ../new ]]
    run -0 as_user access_do "${stray[@]}"
    [[ $output == "secret ok ok ok ok" ]]
}

every_use() {
    serve "$WORK/tool.sock"
    serve 0
    as_user ln -s ../secret link
    as_user touch out/old out/cut
    as_user sh -c 'printf "#!/bin/sh\nmv ../out/a ../b\n" >src/script; chmod +x src/script'
    trace sh -c 'access_do "$@" && cd src && ./script' sh read link read missing list src write out/a \
        remove out/old truncate out/cut mkdir out/new connect "$PORT" send "$PORT" bind 0 \
        connect "$WORK/tool.sock" exec /proc/self/exe

    local use seen
    seen=$(uses)
    for use in "read:$WORK/home/secret" "list:$PWD/src" "write:$PWD/out/a" "create:$PWD/out/a" \
        "remove:$PWD/out/old" "write:$PWD/out/cut" "create:$PWD/out/new" "remove:$PWD/out/a" \
        "create:$PWD/b" "connect:$PORT" "connect:$PORT/udp" bind:0 "unix:$WORK/tool.sock" \
        "exec:$PWD/src/script" "exec:$(realpath /bin/sh)"; do
        contains "$seen" " $use "
    done
    [[ $seen =~ exec:[^\ ]*/ld-linux ]]
    lacks "$seen" "$PWD/missing"
    lacks "$seen" "exec:$WORK/bin/snug"
}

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

@test "a tool works on a second project, and reaches nothing else: ptrace" {
    second_project
}

@test "a tool works on a second project, and reaches nothing else: eBPF" {
    need_ebpf
    BACKEND=ebpf second_project
}

@test "every kind of use is recorded, resolved: ptrace" {
    every_use
}

@test "every kind of use is recorded, resolved: eBPF" {
    need_ebpf
    BACKEND=ebpf every_use
}

@test "an engine's socket needs --allow, even behind a link: ptrace" {
    engine_socket
}

@test "an engine's socket needs --allow, even behind a link: eBPF" {
    need_ebpf
    BACKEND=ebpf engine_socket
}

@test "a path that cannot be followed marks the trace" {
    run trace access_do mkdir /proc/self/cwd/out/new
    contains "$(uses)" "a path that it used could not be read"
}

@test "git" {
    as_user git init -q .
    as_user git init -q ../two
    fits git add src
    [[ $(as_user git ls-files) == src/b ]]
}

@test "tar" {
    fits tar czf out/src.tgz src
    [[ $(tar xzOf out/src.tgz) == second ]]
}

@test "sqlite3" {
    fits sqlite3 out/db 'create table t(a); insert into t values(7)'
    [[ $(sqlite3 out/db 'select a from t') == 7 ]]
}

@test "python3" {
    fits python3 -c 'import os, tempfile
file, name = tempfile.mkstemp()
os.write(file, os.listdir("src")[0].encode())
os.replace(name, "out/names")'
    [[ $(<out/names) == b ]]
}

@test "curl" {
    need_landlock 4
    python3 "$ROOT/tests/fixtures/run_server.py" >"$WORK/port" 2>/dev/null 3>&- &
    STARTED+=($!)
    wait_until test -s "$WORK/port"
    fits curl -s -o out/page "http://127.0.0.1:$(<"$WORK/port")/src/a"
    [[ $(<out/page) == first ]]
    serve 0
    run -7 confined curl -s -m 5 "http://127.0.0.1:$PORT/"
}

@test "a shell script's temporary names become their directory" {
    fits sh -c 'd=$(mktemp -d); cat src/* >"$d/all"; sort "$d/all" >out/all; rm -r "$d"'
    [[ $(<out/all) == second ]]
    contains "$(rules)" ' write:$PWD/out write:$TMPDIR '
    lacks "$(rules)" /tmp.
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

@test "--deny holds however the path is spelt, and in later runs of gen" {
    need_landlock 1
    as_user ln -s home "$WORK/link"
    as_user cp ../secret src/key
    trace access_do read ../secret read src/a read src/key
    generate --deny "read:$WORK/link/secret" --deny "read:$PWD/src/key"
    [[ $(confined access_do read ../secret read src/key read src/a) == "EACCES EACCES first" ]]
    generate "$PROFILE"
    [[ $(confined access_do read ../secret read src/key read src/a) == "EACCES EACCES first" ]]
    run -2 generate --allow read:src --deny read:src/key
    contains "$output" "cannot make exceptions"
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
    for rule in connect:65536 connect:127.0.0.1:80 bind:53/sctp read: read:../x 'read:$OTHER' create:x; do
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

@test "each kind of file rule allows only its own use" {
    need_landlock 1
    as_user cp /usr/bin/true src
    grant 'read:$PWD/src' 'write:$PWD/out' 'list:$HOME'
    run -0 confined access_do read src/a truncate src/a remove src/a exec src/true \
        write out/a read out/a remove out/a list .. read ../secret
    [[ $output == "first EACCES EACCES EACCES ok EACCES ok ok EACCES" ]]
}

@test "ports are limited by protocol and direction, with no way around" {
    need_landlock 10
    serve "@$WORK"
    serve 0
    grant "connect:$PORT/udp"
    run -0 confined access_do send "$PORT" connect "$PORT" mptcp "$PORT" fastopen "$PORT" bind 0 connect "@$WORK"
    [[ $output == "ok EACCES EPROTONOSUPPORT EOPNOTSUPP EACCES EPERM" ]]
    grant "connect:$PORT" bind:0
    [[ $(confined access_do send "$PORT" connect "$PORT" bind 0) == "EACCES ok ok" ]]
}

@test "run --allow grants a file for one call, with or without a supervisor" {
    need_landlock 1
    grant
    run -0 as_user snug run -p "$PROFILE" --allow read:src/a --allow getpid -- access_do read src/a read ../secret
    [[ $output == "first EACCES" ]]
    [[ $(as_user snug run -p "$PROFILE" --no-supervise -- access_do read src/a) == EACCES ]]
}

@test "a command that the rules keep from starting is given the exec: rules that it lacks" {
    need_landlock 1
    local mode
    printf '#!/bin/sh\necho ran\n' >src/script
    chmod 755 src/script
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 1, "access": ["read:/"]}}' >"$PROFILE"
    for mode in --report=/dev/null --no-supervise; do
        run -126 as_user snug run -p "$PROFILE" "$mode" -- src/script
        same "${lines[0]}" "snug: cannot execute src/script: Permission denied"
        contains "${lines[1]}" "--allow 'exec:\$PWD/src/script'"
        eval "set -- ${lines[1]#*snug run}"
        (($# == 6))
        [[ $(as_user snug run -p "$PROFILE" "$mode" "$@" -- src/script) == ran ]]
        run -126 as_user snug run -p "$PROFILE" "$mode" -- src/a
        lacks "$output" exec:
    done
    echo 'echo bare' >src/script
    run -126 as_user snug run -p "$PROFILE" -- src/script
    eval "set -- ${lines[1]#*snug run}"
    same "$(as_user snug run -p "$PROFILE" "$@" -- src/script)" bare
}

@test "run --allow of a file is refused where no file is limited" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
    run -125 as_user snug run -p "$PROFILE" --allow read:src -- true
    contains "$output" "limits no files"
}

@test "run refuses a variable that would grant all of the home directory" {
    need_landlock 1
    grant 'read:$PWD' 'write:$TMPDIR'
    run -125 as_user TMPDIR="$WORK" snug run -p "$PROFILE" -- true
    contains "$output" 'write:$TMPDIR would grant all of the home directory'
    cd ..
    run -125 confined true
    contains "$output" 'read:$PWD would grant all of the home directory'
    [[ $(as_user snug run -p "$PROFILE" --allow 'read:~' -- access_do read secret) == secret ]]
}

@test "a link out of the project, or a missing path, grants nothing: run and check say so" {
    need_landlock 1
    as_user ln -s ../.. src/up
    grant 'read:$PWD/src/up/secret' 'write:$PWD/new'
    run -0 confined access_do read ../secret write new
    contains "$output" "is a link that leaves the working directory"
    contains "$output" 'write:$PWD/new does not exist'
    [[ ${lines[-1]} == "EACCES EACCES" ]]
    run -159 checked access_do read ../secret write new
    contains "$output" 'outside the profile: read:$HOME/secret'
    contains "$output" 'outside the profile: write:$PWD/new'
}

@test "a link that stays in the project is followed, however it is written: run and check agree" {
    need_landlock 1
    local target
    for target in src "$PWD/src" ../one/src; do
        as_user ln -sfn "$target" link
        grant 'read:$PWD/link'
        run -0 confined access_do read link/a read ../secret
        same "$output" "first EACCES"
        checked access_do read link/a
    done
    as_user ln -sfn "$PWD/absent" link
    grant 'write:$PWD/link'
    run -0 confined true
    contains "$output" 'write:$PWD/link is a link that leaves the working directory or leads nowhere'
}

@test "a tool may open its own output stream, and nothing beside it" {
    need_landlock 1
    as_user touch out/log
    learn access_do write /dev/stderr 2>out/log
    lacks "$(rules)" ' write:$PWD/out '
    grant
    [[ $(confined access_do write /dev/stderr read out/log write out/b 2>out/log) == "ok EACCES EACCES" ]]
    checked access_do write /dev/stderr 2>out/log
}

@test "check names what run would deny, and its trace mends the profile" {
    need_landlock 4
    serve 0
    grant 'write:$PWD/src/a'
    checked access_do write src/a
    rm "$PROFILE"
    learn access_do read src/a
    run -159 as_user snug check -p "$PROFILE" -o "$WORK/trace.json" -- access_do read ../secret connect "$PORT"
    contains "$output" 'outside the profile: read:$HOME/secret'
    contains "$output" "outside the profile: connect:$PORT"
    generate "$PROFILE"
    [[ $(confined access_do read ../secret connect "$PORT") == "secret ok" ]]
}

@test "check refuses what run does under file rules, and warns without failing" {
    need_landlock 1
    local call
    cp "$PROGRAMS/run_call" "$WORK/bin"
    for call in 'socket AF_INET SOCK_RAW IPPROTO_ICMP' 'socket AF_INET6 SOCK_STREAM 262' \
        'sendto -1 0 0 MSG_FASTOPEN' 'ioctl -1 TIOCSTI'; do
        # shellcheck disable=SC2086 # The call is meant to split.
        set -- run_call $call
        grant
        [[ $(confined "$@") =~ ^(EPROTONOSUPPORT|EOPNOTSUPP|EPERM)$ ]]
        run -0 checked "$@"
        same "${lines[0]}" "$(confined "$@")"
        contains "${lines[1]}" "snug: warning: $2("
        contains "${lines[1]}" "snug run refuses"
        echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
        run -0 checked "$@"
        lacks "$output" warning
    done
}

@test "check answers ENOSYS where run does, so that it judges the fall-back" {
    need_landlock 1
    cp "$PROGRAMS/run_call" "$WORK/bin"
    grant
    [[ $(confined run_call io_uring_setup 0 0) == ENOSYS ]]
    run -0 checked run_call io_uring_setup 0 0
    same "${lines[0]}" ENOSYS
}

@test "check warns where run would not start" {
    grant 'read:$PWD'
    cd ..
    run -0 checked true
    contains "$output" 'snug run would not start: here the rule read:$PWD would grant all of the home'
}

@test "show, diff and audit cover the rules" {
    learn access_do read src/a
    cp "$PROFILE" "$WORK/before.json"
    generate --allow 'read:~' --allow connect:443
    run -0 as_user snug show "$PROFILE"
    [[ $output =~ connect\ +443 ]]
    run -1 as_user snug diff "$WORK/before.json" "$PROFILE"
    contains "$output" connect:443
    run -0 as_user snug audit "$PROFILE"
    contains "$output" 'read:$HOME'
}

@test "without Landlock, run refuses, and --best-effort says what it drops" {
    grant
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["landlock_create_ruleset"],
           "action": "SCMP_ACT_ERRNO", "errnoRet": 38}]}' >"$WORK/old.json"
    local old=(as_user snug run --no-supervise -p "$WORK/old.json" -- snug run -p "$PROFILE")
    run -125 "${old[@]}" -- access_do write out/a
    contains "$output" "cannot limit files"
    [[ ! -e out/a ]]
    run -0 "${old[@]}" --best-effort -- access_do write out/a
    contains "$output" "so those rules are dropped"
    [[ -e out/a ]]
}

@test "the AppArmor form parses, with its paths escaped" {
    grant 'read:$PWD' 'write:/srv/a b"*{c,d}[\x0a' list:/srv connect:443 unix:/srv/tool.sock
    run -0 as_user snug gen --format apparmor -o "$WORK/tool.aa" "$PROFILE"
    contains "$output" "cannot tell one port"
    contains "$(<"$WORK/tool.aa")" "\"$PWD{,/,/**}\" mrk,"
    contains "$(<"$WORK/tool.aa")" '"/srv/a b\042\052\173c\054d\175\133\012{,/,/**}" wkl,'
    contains "$(<"$WORK/tool.aa")" "network inet stream,"
    lacks "$(<"$WORK/tool.aa")" "network inet dgram,"
    command -v apparmor_parser >/dev/null || skip "needs apparmor_parser"
    apparmor_parser -Q -K "$WORK/tool.aa"
}

@test "the AppArmor form does not fix the working directory at home" {
    grant 'read:$PWD'
    cd ..
    run -2 as_user snug gen --format apparmor "$PROFILE"
    contains "$output" "would grant all of the home directory"
}
