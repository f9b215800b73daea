#!/usr/bin/env bats
# What becomes of the file that -o or --report names.
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets $stderr

load ../lib/helpers

trace() {
    snug trace --backend ptrace "$@"
}

@test "a trace keeps a profile or input that it replaces" {
    profile_of tool true
    cp tool.json profile
    run -0 trace -o tool.json -- true
    contains "$output" "tool.json is a profile, so it is kept as tool.json.1"
    cmp tool.json.1 profile
    echo data >input
    trace -o input -- cat input
    trace -o result -- cp input.1 result
    same "$(<input.1) $(<result.1)" "data data"
}

@test "if FILE.1 is taken, the old file gets the next number" {
    profile_of tool true
    echo first >file.1
    echo second >file
    run -0 trace -o file -- true
    contains "$output" "kept as file.2"
    echo third >file
    snug run -p tool.json --report file -- true
    trace -o file -- sh -c 'echo fourth >file'
    same "$(cat file.[1-4] | paste -s -d ' ')" "first second third fourth"
}

@test "what is kept stays as private as it was, and is never a link's target" {
    (umask 077 && echo secret | tee private >target)
    trace -o private -- true
    same "$(stat -c %a private.1) $(<private.1)" "600 secret"
    trace -o link -- ln -s target link
    trace -o pipe -- mkfifo pipe
    [[ -f pipe && ! -L link && ! -e link.1 && $(<target) == secret ]]
}

@test "a trace says how many workloads it replaces, and copies nothing" {
    touch t.json
    run -0 trace -o t.json -- true
    lacks "$output" replaces
    trace -o t.json --append -- true
    run -0 trace -o t.json -- true
    contains "$output" "it replaces 2 workloads; --append"
    run -1 compgen -G 't.json.*'
}

@test "gen keeps a trace that it replaces" {
    profile_of tool true
    cp tool.trace.json other.json
    run -0 snug gen -o other.json tool.json
    contains "$output" "other.json is a trace, so it is kept as other.json.1"
    cmp other.json.1 tool.trace.json
    cmp other.json tool.json
}

@test "gen warns when it replaces a profile and loses the user's rules, and only then" {
    local own=(--allow sync --deny ptrace --deny read:/secret)
    trace --access -o t.json -- true
    snug gen -o p.json "${own[@]}" t.json
    run -0 snug gen -o p.json "${own[@]}" t.json
    lacks "$output" loses
    run -0 snug gen -o p.json p.json t.json
    lacks "$output" loses
    run -0 snug gen -o p.json t.json
    contains "$output" "p.json loses your own rules: allow sync, deny ptrace and deny read:/secret"
    run -1 compgen -G 'p.json.*'
}

@test "gen names the file rules that a profile loses, unless they were denied or widened" {
    local own=(--allow read:/opt/data/in --allow connect:8443)
    trace --access -o t.json -- true
    snug gen -o p.json "${own[@]}" t.json
    run -0 snug gen -o p.json --allow read:/opt/data --deny connect:8443 t.json
    lacks "$output" "no longer"
    snug gen -o q.json "${own[@]}" t.json
    run -0 snug gen -o q.json t.json
    contains "$output" "q.json no longer grants connect:8443 and read:/opt/data/in"
    run -1 compgen -G '[pq].json.*'
}

@test "gen warns when the new profile no longer limits files" {
    trace --access -o files.json -- true
    trace -o calls.json -- true
    snug gen -o p.json files.json
    run -0 snug gen -o p.json calls.json
    contains "$output" "p.json loses your own rules: the limit on files and ports"
    lacks "$output" "no longer grants"
}

@test "a report, or a profile in another form, keeps a profile or trace that it replaces" {
    profile_of tool true
    cp tool.json profile
    cp tool.trace.json trace
    snug run -p profile --report tool.trace.json -- true
    snug run -p profile --report tool.trace.json -- true
    snug gen --format c -o tool.json profile
    snug gen --format c -o tool.json profile
    same "$(echo tool.*.[0-9])" "tool.json.1 tool.trace.json.1"
    cmp tool.json.1 profile
    cmp tool.trace.json.1 trace
}

@test "the new file and the one that is kept have the old mode and owner" {
    profile_of tool true
    chmod 640 tool.json
    ((EUID)) || chown nobody tool.json
    local before
    before=$(stat -c '%a %u' tool.json)
    snug gen --format c -o tool.json tool.trace.json
    same "$(stat -c '%a %u' tool.json.1)" "$before"
    same "$(stat -c '%a %u' tool.json)" "$before"
}

@test "a file whose name has no room for .1 is not replaced" {
    local long
    long=$(printf %0255d 0)
    echo precious >"$long"
    TMPDIR=$PWD run -125 trace -o "$long" -- true
    contains "$output" "File name too long"
    contains "$(traced_names snug-*)" " exit_group "
    same "$(<"$long")" precious
}

@test "gen keeps a profile that it cannot read" {
    local format
    profile_of tool true
    for format in docker c; do
        { cat tool.json && echo ,; } | tee broken >"$format"
        run -0 snug gen --format "$format" -o "$format" tool.trace.json
        contains "$output" "kept as $format.1"
        cmp "$format.1" broken
    done
}

@test "links mean what they did when snug started" {
    mkdir old new
    ln -s old current
    run -0 trace -o current/t.json -- ln -sfn new current
    contains "$output" "the file is in $(pwd -P)/old/t.json"
    [[ -s old/t.json && ! -e new/t.json ]]
    ln -s current/later.json dangling
    run -0 trace -o dangling -- true
    lacks "$output" "not followed"
    [[ -L dangling && -s new/later.json ]]
}

@test "a command with fewer rights does not move its output, and snug says where that is" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    mkdir old new
    ln -s old current
    run -0 snug run -p all.json --report current/r.json -- ln -sfn new current
    contains "$output" "the file is in $(pwd -P)/old/r.json"
    [[ -s old/r.json && ! -e new/r.json ]]
    need_root
    chmod 777 .
    run -0 trace --user nobody -o current/t.json -- ln -sfn old current
    contains "$output" "the file is in $(pwd -P)/new/t.json"
    [[ -s new/t.json && ! -e old/t.json ]]
    mkdir out
    TMPDIR=$PWD run -125 trace -o out/t.json -- setpriv --reuid 65534 sh -c 'rmdir out; ln -s old out'
    contains "$output" "cannot write out/t.json: a link"
    [[ ! -e old/t.json ]]
}

@test "a command run with --user cannot lead root's trace into a private directory" {
    local trick append
    need_root
    chmod 777 .
    mkdir -m 700 private spare
    echo precious >private/t.json
    for append in "" --append; do
        for trick in 'ln -s private out' 'mv private out'; do
            mkdir out
            TMPDIR=spare run -125 trace --user nobody ${append:+"$append"} -o out/t.json -- \
                sh -c "rmdir out && $trick"
            contains "$output" "has taken the place of its directory"
            contains "$output" "this workload is saved in"
            rm out || mv out private
        done
    done
    run -125 trace --user nobody --append -o t.json -- ln -s private/t.json t.json
    same "$(ls -A private) $(<private/t.json)" "t.json precious"
}

@test "nor can it lead the trace there by way of TMPDIR" {
    need_root
    chmod 777 .
    mkdir -m 700 private spare out
    TMPDIR=spare run -125 trace --user nobody -o out/t.json -- \
        sh -c 'rmdir out; mv spare moved; ln -s private spare'
    contains "$output" "this workload is saved in $(pwd -P)/moved/snug-"
    same "$(ls -A private)" ""
}

@test "streams are written where they stand, and never replaced" {
    local name
    profile_of tool true
    for name in - /dev/stdout /dev/stderr /dev/fd/7 /proc/self/fd/7; do
        echo before >log
        snug run -p tool.json --report "$name" -- true >>log 2>&1 7>&1
        same "$(head -n 1 log) $(tail -n +2 log | jq -r .result)" "before exited"
    done
    mkfifo pipe
    snug gen -o pipe tool.json 3>&- &
    cmp pipe tool.json
    wait $!
    [[ -p pipe ]]
}

@test "a result that cannot be printed is a failure" {
    profile_of tool true
    full() { "$@" >/dev/full; }
    run -2 full snug gen tool.json
    run -2 full snug show tool.json
    run -2 full snug diff tool.json tool.json
    run -2 full snug audit tool.json
    run -2 full snug scan "$PROGRAMS/run_call"
    run -125 full snug run -p tool.json --report - -- true
    TMPDIR=$PWD run -125 full snug check -p tool.json -o - -- true
    TMPDIR=$PWD run -125 full trace -o - -- true
}

@test "a report replaces what the tool leaves in its place, and keeps that" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    snug run -p all.json --report r.json -- cp all.json r.json
    same "$(jq -r .result r.json)" exited
    cmp r.json.1 all.json
}

@test "a trace that cannot be saved in its place is saved elsewhere" {
    mkdir out spare
    TMPDIR=spare run -125 trace -o out/t.json -- rmdir out
    local saved=("$PWD"/spare/*)
    contains "$output" "this workload is saved in ${saved[0]}"
    contains "$(traced_names "${saved[0]}")" " exit_group "
    same "$(stat -c %a "${saved[0]}")" 600
}

@test "an output survives its directory being made again, and may lie behind a link" {
    mkdir out
    ln -s out link
    trace -o link/t.json -- sh -c 'rmdir out && mkdir out'
    contains "$(traced_names out/t.json)" " execve "
}

@test "an output in another mount namespace is written there" {
    profile_of tool true
    mkdir place
    unshare -rm mount -t tmpfs none place || skip "needs user namespaces"
    echo precious >place/p.json
    # The descriptor leads to the directory that the mount hides.
    unshare -rm sh -c 'mount -t tmpfs none place && echo inner >place/p.json &&
        snug gen -o /proc/self/fd/7/p.json tool.json && cat place/p.json' 7<place >inner
    same "$(<inner)" inner
    cmp place/p.json tool.json
}

@test "a confined tool cannot lead its report elsewhere with a link" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    mkdir -p out/meta outside
    echo precious >outside/r.json
    run -125 snug run -p all.json --report out/meta/r.json -- sh -c 'rmdir out/meta; ln -s ../outside out/meta'
    contains "$output" "cannot write out/meta/r.json: a link"
    snug run -p all.json --report out/r.json -- ln -s ../outside/r.json out/r.json
    same "$(jq -r .result out/r.json)" exited
    same "$(<outside/r.json)" precious
}

@test "a relative output behind a link needs no way from the root" {
    mkdir -p shut/in/real
    ln -s real shut/in/out
    cd shut/in
    profile_of tool true
    local drop=()
    ((EUID)) || drop=(setpriv --bounding-set "-dac_override,-dac_read_search")
    chmod 0 ..
    run "${drop[@]}" sh -c '! ls "$PWD" && snug gen -o out/p.json tool.json'
    chmod 700 ..
    same "$status" 0
    cmp real/p.json tool.json
}

@test "a form that is not JSON replaces only its own kind" {
    local format
    profile_of tool true
    for format in c bpf kubernetes systemd; do
        cp /bin/true "$format"
        snug gen --format "$format" -o "$format" tool.json
        snug gen --format "$format" -o "$format" --allow sync tool.json
        cmp "$format.1" /bin/true
        [[ ! -e $format.2 ]]
    done
    echo 'apiVersion: security.istio.io/v1' | tee other.yaml >copy.yaml
    snug gen --format kubernetes -o other.yaml tool.json
    cmp other.yaml.1 copy.yaml
}

@test "a mounted file is reported before the workload starts" {
    touch source mounted
    unshare -rm true || skip "needs user namespaces"
    run -125 unshare -rm sh -c 'mount --bind source mounted && snug trace --backend ptrace -o mounted -- touch started'
    contains "$output" "cannot write mounted"
    [[ ! -e started ]]
}
