#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets $stderr

load ../lib/helpers

FORMATS=$ROOT/tests/fixtures/formats
# Each line would do something if it left the string or comment that holds it.
HOSTILE=$'a"\'\\*/ \e[31m\xff\xc2\x9b\xe2\x80\xae??/\n#error INJECTED\rINJECTED: 1\nINJECTED=%n\\'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of call run_call
    export CALL=$PWD/call.json TRACE=$PWD/call.trace.json
    ulimit -c 0
}

is_sanitized() {
    [[ $(ldd "$BUILD/snug") == *libasan* ]]
}

need_landlock() {
    (($(access_abi) >= $1)) || skip "needs version $1 of Landlock"
}

need_user_namespaces() {
    unshare -rmpf --mount-proc true || skip "needs user namespaces"
}

# Usage: at_each_step fail|kill CHECK COMMAND...
# Spoils each call that the command makes, one a run, and calls CHECK after each
# with $status set and the streams in the files out and err.
at_each_step() {
    local how=$1 check=$2 step status
    shift 2
    # A sanitizer whose own call fails can spin for ever.
    ! is_sanitized || skip "would spoil the sanitizers' own calls"
    for ((step = 1; ; step++)); do
        status=0
        fault_inject "$how" "$step" spoiled "$@" >out 2>err || status=$?
        "$check" || {
            echo "step $step, syscall $(<spoiled): status $status"
            cat out err
            return 1
        }
        [[ -s spoiled ]] || break
    done
    ((step > 10 && status == 0))
}

# The command either is as confined as ever, or was kept back with a message.
is_confined_or_refused() {
    if [[ -s out ]]; then
        [[ $(<out) == "$confined" || $(<err) == *"warning: this kernel cannot"* ]]
    else
        ((status >= 125 && status <= 127)) && [[ $(<err) == "snug: "* ]]
    fi
}

# Usage: fails_closed RULES LOST OPTION...
# RULES is a JSON array, or null. LOST are the probe's words that must be gone.
fails_closed() {
    local confined word
    echo secret >secret
    cp "$PROGRAMS/fault_probe" .
    jq -n --argjson rules "$1" '{defaultAction: "SCMP_ACT_ALLOW",
        syscalls: [{names: ["getsid"], action: "SCMP_ACT_ERRNO"}],
        "x-snug": {version: 1, access: $rules}}' >profile.json
    run -0 --separate-stderr snug run -p profile.json "${@:3}" -- ./fault_probe secret 9</dev/null
    confined=$output
    contains "$confined" able:
    for word in $2; do
        lacks "$confined" "$word"
    done
    at_each_step fail is_confined_or_refused \
        snug run -p profile.json "${@:3}" -- ./fault_probe secret 9</dev/null
}

has_kept_old() {
    { cmp -s file old || cmp -s file.1 old; } && rm -f file.1
}

is_old_or_new() {
    has_kept_old || return
    cmp -s file old || { [[ $(jq -c "$shape" file) == "$new" ]] && cp old file; }
}

is_old_and_refused_or_new() {
    has_kept_old || return
    if ((status == 0)); then
        [[ $(jq -c "$shape" file) == "$new" ]] && cp old file
    else
        cmp -s file old && [[ -s err ]]
    fi
}

# Usage: capped COMMAND...
capped() {
    # The sanitizers reserve terabytes.
    is_sanitized || ulimit -v 1000000
    timeout 20 "$@"
}

# Usage: past_limit FILE WORDS
past_limit() {
    run -2 --separate-stderr capped snug gen "$1"
    [[ -z $output ]]
    contains "$stderr" "$1"
    contains "$stderr" "$2"
}

# Usage: repeat COUNT TEXT
repeat() {
    yes "$2" | head -n "$1" | tr -d '\n'
}

# Usage: is_plain FILE   It is UTF-8, with no control but tab and newline.
is_plain() {
    iconv -f UTF-8 -t UTF-8 "$1" >/dev/null
    run -1 grep -aP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80[\xa8-\xae]|^(#error )?INJECTED' "$1"
}

# Writes hostile.trace.json and hostile.json.
make_hostile() {
    program=./${HOSTILE//\//}
    cp "$PROGRAMS/run_call" "$program"
    snug trace --backend ptrace --label "$HOSTILE" -o hostile.trace.json -- "$program" unshare 0 2>said
    snug gen hostile.trace.json 2>>said |
        jq --arg text "$HOSTILE" '.syscalls[] |= (.comment = $text |
            if .["x-origin"] == "observed" then .["x-origin"] = "user" else . end)' >hostile.json
}

@test "whichever step of a supervised start fails, the command is never less confined" {
    fails_closed null "getsid memory ptrace"
}

@test "whichever step of applying file rules fails, the command is never less confined" {
    need_landlock 1
    fails_closed '["exec:/usr", "exec:/lib", "exec:/lib64", "exec:fault_probe"]' \
        "getsid read bind type" --no-supervise
}

@test "whichever step of making a sandbox fails, the command is never less confined" {
    need_user_namespaces
    need_landlock 9
    fails_closed null "getsid type memory admin system descriptor" --ephemeral
}

@test "a sandbox that cannot hide the host's sockets says so" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    jq '.syscalls = [{names: ["landlock_create_ruleset"], action: "SCMP_ACT_ERRNO", errnoRet: 38}]' \
        all.json >outer.json
    need_user_namespaces
    ASAN_OPTIONS=detect_leaks=0 run snug run --no-supervise -p outer.json -- \
        snug run --ephemeral -p all.json -- true
    contains "$output" "this kernel cannot"
    contains "$output" "Unix sockets"
}

@test "killed at any step, gen leaves the old profile or the whole new one" {
    local shape=. new
    new=$(jq -c . "$CALL")
    echo old | tee old >file
    at_each_step kill is_old_or_new snug gen -o file "$TRACE"
}

@test "whichever step of gen fails, it writes the whole profile or says why not" {
    local shape=. new
    new=$(jq -c . "$CALL")
    echo old | tee old >file
    at_each_step fail is_old_and_refused_or_new snug gen -o file "$TRACE"
    # A file is left only by the run whose unlink failed, and it is empty.
    same "$(find . -name '.snug-*' -size +0)" ""
}

@test "killed as it saves, trace --append leaves the old trace" {
    local call
    for call in flock fsync rename,renameat,renameat2; do
        cp "$TRACE" file
        jq -n --arg call "$call" '{defaultAction: "SCMP_ACT_ALLOW",
            syscalls: [{names: ($call / ","), action: "SCMP_ACT_KILL_PROCESS"}]}' >outer.json
        run -159 snug run --no-supervise -p outer.json -- \
            snug trace --backend ptrace --append -o file -- true
        cmp file "$TRACE"
    done
}

@test "past a limit on file size, the old file stays" {
    limited() { ulimit -c 0 -f 1 && "$@"; }
    cp "$CALL" file
    run ! limited snug gen -o file "$TRACE"
    cmp file "$CALL"
    cp "$TRACE" file
    TMPDIR=$PWD run ! limited snug trace --backend ptrace -o file -- true
    TMPDIR=$PWD run ! limited snug trace --backend ptrace --append -o file -- true
    cmp file "$TRACE"
}

@test "a disk that fills up is reported, and the old files stay" {
    mkdir disk
    need_user_namespaces
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    TMPDIR=$PWD run -0 --separate-stderr unshare -rm bash -c '
        mount -t tmpfs -o size=512k none disk && cp "$TRACE" disk/file
        fill="cat /dev/zero >disk/rest 2>/dev/null; true"
        snug trace --backend ptrace --append -o disk/file -- sh -c "$fill"; echo $?
        rm disk/rest
        snug run -p all.json --report disk/file -- sh -c "$fill"; echo $?
        snug gen -o disk/file "$TRACE"; echo $?
        cmp disk/file "$TRACE" && ls -A disk'
    [[ ${lines[*]} == "125 125 2 file rest" ]]
    (($(grep -c "cannot write disk/file: No space left" <<<"$stderr") == 3))
}

@test "a closed pipe or a full device is never taken for success" {
    mkfifo pipe
    # shellcheck disable=SC2094 # the reader only lets the writer open it
    into_closed_pipe() { "$@" 8<>pipe >pipe 8<&-; }
    TMPDIR=$PWD run -125 into_closed_pipe snug trace --backend ptrace -o - -- true
    contains "$output" "Broken pipe"
    run ! into_closed_pipe snug gen "$TRACE"
    run -2 snug gen -o /dev/full "$TRACE"
    contains "$output" "cannot write /dev/full: No space left"
}

@test "an output that cannot be written is reported before the workload starts" {
    local path paths=(missing/file plain/file directory loop "$(repeat 300 x)"
        /proc/file /sys/file /dev/fd/8 /dev/fd/9)
    touch plain
    mkdir directory
    mkdir -m 555 locked
    ln -s loop loop
    [[ -w locked ]] || paths+=(locked/file)
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    for path in "${paths[@]}"; do
        run -125 snug trace --backend ptrace -o "$path" -- touch started 8<plain 9>&-
        contains "$output" "cannot write $path"
        run -125 snug run -p all.json --report "$path" -- touch started 8<plain 9>&-
        contains "$output" "cannot write $path"
        [[ ! -e started ]]
    done
}

@test "a trace whose file is mounted over meanwhile is saved beside it" {
    need_user_namespaces
    touch mounted
    run -125 unshare -rm snug trace --backend ptrace -o mounted -- mount --bind mounted mounted
    contains "$output" "cannot write mounted"
    contains "$(traced_names mounted.1)" " exit_group "
}

@test "hostile names, labels and comments stay text in C, YAML and unit files" {
    local format name
    make_hostile
    name=${program#./}.json
    cp hostile.json "$name"
    for format in c kubernetes systemd; do
        snug gen --format "$format" "$name" >"out.$format" 2>>said
        is_plain "out.$format"
    done
    is_plain said
    grep -q INJECTED out.c
    grep -q INJECTED out.kubernetes
    cc -std=c11 -Wall -Wextra -Werror -fsyntax-only out.c
    lacks "$(cc -std=c11 -E -P out.c)" INJECTED
    python3 -c 'import sys, yaml
assert set(yaml.safe_load(sys.stdin)) == {"apiVersion", "kind", "metadata", "spec"}' <out.kubernetes
    run -1 grep -E '^[^#].*INJECTED|\\$' out.systemd
}

@test "hostile names, labels and comments stay text in JSON and on the terminal" {
    local file format
    make_hostile
    run -159 snug run -p "$CALL" --report report.json -- "$program" unshare 0
    echo "$output" >>said
    run -127 snug run -p "$CALL" -- "$HOSTILE"
    echo "$output" >>said
    run -2 snug show "$HOSTILE"
    echo "$output" >>said
    for format in text markdown; do
        for file in hostile.json hostile.trace.json; do
            snug show --format "$format" "$file"
            snug show --format "$format" "$file" unshare
        done
    done >>said
    contains "$(<said)" 'INJECTED'
    is_plain said
    snug gen -o again.json hostile.json
    for file in hostile.trace.json report.json again.json; do
        python3 -c 'import json, sys; json.loads(sys.stdin.buffer.read().decode())' <"$file"
    done
    [[ $(jq -r '.workloads[0].label' hostile.trace.json) == "${HOSTILE/$'\xff'/\\xff}" ]]
}

@test "a file past the limit on size, nesting or keys is refused" {
    past_limit /dev/zero "larger than the limit of 64 MiB"
    repeat 100000 '{"a":[' >deep.json
    past_limit deep.json "nesting too deep"
    jq -n '[range(100000) | {key: tostring, value: 1}] | from_entries' >keys.json
    past_limit keys.json "too many keys"
}

@test "a file of a great many small values is refused before it fills memory" {
    { echo '{"syscalls": [' && repeat 500000 '{},{},{},{},{},{},{},{},' && echo '{}]}'; } >small.json
    past_limit small.json "too many values"
}

@test "a profile past the limit on rules is refused" {
    profile() { jq -nc "{defaultAction: \"SCMP_ACT_KILL\"} + $1"; }
    conditions() {
        profile "{syscalls: [range($1) | {names: [\"ioctl\"], action: \"SCMP_ACT_ALLOW\",
            args: [{index: 1, value: ., op: \"SCMP_CMP_EQ\"}]}]}"
    }
    profile '{syscalls: [range(65537) | {}]}' >entries.json
    past_limit entries.json "syscalls: more than 65536"
    profile '{"x-snug": {version: 1, access: [range(4097) | "read:/\(.)"]}}' >paths.json
    past_limit paths.json "access: more than 4096"
    profile '{"x-snug": {version: 1, access: ["read:" + "/a" * 2048]}}' >long.json
    past_limit long.json "too long"
    conditions 2049 >many.json
    run -125 capped snug run -p many.json -- touch started
    contains "$output" "many.json: ioctl has over 2048 entries"
    conditions 2000 >large.json
    run -125 capped snug run -p large.json -- touch started
    contains "$output" "ioctl has 2000"
    [[ ! -e started ]]
}

@test "workloads are taken up to the limit, in one file or several, and refused past it" {
    workloads() {
        jq -c ".workloads = [range($1) | {label: \"job \\(.)\", backend: \"ptrace\", calls: 1}] |
            .calls = [{abi: .architecture, number: (.calls[] | select(.name == \"unshare\").number),
                       workloads: [range($1)]}]" one.trace.json
    }
    snug trace --backend ptrace -o one.trace.json -- run_call unshare 0
    workloads 65536 >full.json
    run -0 capped snug gen -o out.json --deny unshare full.json
    contains "$output" "65533 more"
    run -2 capped snug gen one.trace.json full.json
    contains "$output" "full.json: more than 65536 workloads"
    jq -c '.workloads = [range(65537) | {}]' one.trace.json >over.json
    past_limit over.json "workloads: more than 65536"
}

@test "a long comment is not copied to each of many rules" {
    jq -nc '{defaultAction: "SCMP_ACT_KILL", syscalls: [{names: [range(60000) | "read"],
        action: "SCMP_ACT_ALLOW", comment: ("x" * 50000)}]}' >wordy.json
    past_limit wordy.json "syscalls[0].comment: longer than 4096 bytes"
}

@test "a condition that has lost its mask, and so always holds, draws a warning" {
    jq 'del(.syscalls[1].args[0].value)' "$FORMATS/v1.json" >loose.json
    run -0 --separate-stderr snug run -p loose.json -- run_call socket AF_INET SOCK_STREAM 0
    contains "$stderr" "loose.json: syscalls[1].args[0]: valueTwo has bits outside the mask"
    jq 'del(.syscalls[1].args[0] | .value, .valueTwo)' "$FORMATS/v1.json" >loose.json
    run -0 --separate-stderr snug run -p loose.json -- run_call socket AF_INET SOCK_STREAM 0
    contains "$stderr" "loose.json: syscalls[1].args[0]: the mask is zero"
}

@test "a key cannot be given twice by spelling it with an escape" {
    printf '%s\n' '{"defaultAction": "SCMP_ACT_KILL", "default\u0041ction": "SCMP_ACT_ALLOW"}' >twice.json
    run -125 snug run -p twice.json -- touch started
    contains "$output" "twice.json:1:36: "
    [[ ! -e started ]]
}
