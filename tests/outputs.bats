#!/usr/bin/env bats
# What becomes of the file that -o or --report names.
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets $stderr

load helpers

trace() {
    snug trace --backend ptrace "$@"
}

@test "a trace keeps a profile or input that it replaces" {
    profile_of tool true
    cp tool.json profile
    run -0 trace -o tool.json -- true
    contains "$output" "tool.json is not a trace, so it is kept as tool.json.1"
    cmp tool.json.1 profile
    echo data >tool.json
    run -0 trace -o tool.json -- cat tool.json
    same "$(<tool.json.2)" data
    cmp tool.json.1 profile
}

@test "what is kept stays as private as it was, and is never a link's target" {
    local long
    long=$(printf %0255d 0)
    (umask 077 && echo secret | tee private target >"$long")
    trace -o private -- true
    same "$(stat -c %a private.1) $(<private.1)" "600 secret"
    trace -o "$long" -- true
    same "$(<"${long:4}.1")" secret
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

@test "a trace says when its command failed" {
    run -3 trace -- sh -c 'exit 3'
    contains "$output" "the command exited with status 3"
    run -0 trace -- true
    lacks "$output" "the command"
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
    contains "$output" "kept as p.json.1"
    same "$(echo p.json.*)" p.json.1
    snug gen -o p.json p.json.1 t.json
    contains "$(allowed_names p.json)" " sync "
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

@test "gen keeps a profile whose limit on files the new one lacks" {
    trace --access -o files.json -- true
    trace -o calls.json -- true
    snug gen -o p.json files.json
    cp p.json profile
    run -0 snug gen -o p.json calls.json
    contains "$output" "p.json loses your own rules: the limit on files and ports"
    lacks "$output" "no longer grants"
    cmp p.json.1 profile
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

@test "a tool that writes to the report's place does not reach what was kept" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' | tee all.json >r.json
    snug run -p all.json --report r.json -- sh -c 'echo junk >r.json'
    cmp r.json.1 all.json
    cp all.json r.json
    snug run -p all.json --report r.json -- true
    same "$(echo r.json.*)" r.json.1
}

@test "a copy that is kept has the old file's mode and owner" {
    profile_of tool true
    chmod 640 tool.json
    ((EUID)) || chown nobody tool.json
    local before
    before=$(stat -c '%a %u' tool.json)
    snug gen --format c -o tool.json tool.trace.json
    same "$(stat -c '%a %u' tool.json.1)" "$before"
}

@test "a file whose name is cut to itself is kept under the next number" {
    local long
    long=$(printf %0251d 0)
    echo precious >"$long.1"
    trace -o "$long.1" -- true
    same "$(<"$long.2")" precious
}

@test "gen keeps a profile that it cannot read" {
    local format
    profile_of tool true
    for format in docker c; do
        { cat tool.json && echo ,; } | tee broken >"$format"
        run -0 snug gen --format "$format" -o "$format" tool.trace.json
        contains "$output" "kept as $format.1"
        cmp "$format.1" broken
        { echo '// mine' && cat tool.json; } | tee broken >"$format"
        snug gen --format "$format" -o "$format" tool.trace.json
        cmp "$format.2" broken
    done
}

@test "a job that loses the same rule on each run makes one copy" {
    profile_of tool true
    for _ in 1 2 3; do
        snug gen -o p.json tool.trace.json
        snug gen -o p.json --allow sync p.json
    done
    same "$(echo p.json.*)" p.json.1
}

@test "a trace goes where its path leads when the command has ended" {
    mkdir old new plain
    ln -s old current
    run -0 trace -o current/t.json -- ln -sfn new current
    lacks "$output" "not followed"
    [[ -s new/t.json && ! -e old/t.json ]]
    trace -o plain/t.json -- sh -c 'rmdir plain; ln -s old plain'
    [[ -s old/t.json ]]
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
    run -125 trace -o out/t.json -- setpriv --reuid 65534 sh -c 'rmdir out; ln -s old out'
    contains "$output" "cannot write out/t.json: a link"
    [[ ! -e old/t.json ]]
}

@test "a new link is not followed if another user could have put it there" {
    local mode
    need_root
    chmod 755 .
    mkdir -m 700 private
    for mode in 777 1777; do
        mkdir -m "$mode" "$mode"
        mkdir "$mode"/{own,out}
        ln -s "$PWD/private" "$mode/own/link"
        chown nobody "$mode"/{own,out}
        # The link is root's, and stays so when it is moved.
        run -125 trace -o "$mode/out/t.json" -- setpriv --reuid 65534 --regid 65534 --clear-groups \
            sh -c "rmdir $mode/out && mv $mode/own/link $mode/out"
        contains "$output" "cannot write $mode/out/t.json: a link"
    done
    # Nor through a link of root's own that leads there.
    mkdir out
    run -125 trace -o out/t.json -- sh -c 'rmdir out; ln -s 777/out out'
    same "$(ls -A private)" ""
}

@test "a user who is not root has their own new link followed in a shared directory" {
    unshare --map-user=1000 true || skip "needs user namespaces"
    mkdir -m 1777 shared
    mkdir shared/out new
    unshare --map-user=1000 snug trace --backend ptrace -o shared/out/t.json -- \
        sh -c 'rmdir shared/out; ln -s ../new shared/out'
    [[ -s new/t.json ]]
}

@test "a report replaces whatever the tool leaves in its place" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >all.json
    snug run -p all.json --report r.json -- cp all.json r.json
    same "$(echo r.json*) $(jq -r .result r.json)" "r.json exited"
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

@test "an option that takes -- for its value says so" {
    run -0 trace -o t.json --label -- true
    contains "$output" "--label takes -- for its value"
    run -0 trace -o t.json --label=-- -- true
    lacks "$output" "for its value"
}

@test "long work shows progress on a terminal, and clears it" {
    profile_of tool true
    local slow='snug gen -o p.json <(sleep 1; cat tool.json) tool.json'
    run -0 run_terminal bash -c "$slow"
    contains "$output" $'snug: reading file 2\r\e[K'
    run -0 bash -c "$slow"
    lacks "$output" "reading file"
}

@test "data given as a profile is called so" {
    echo '{"a": 1}' >data.json
    run -125 snug run -p data.json -- true
    contains "$output" "this is not a profile"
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

@test "the summary of an AppArmor profile counts its rules, and no syscalls" {
    trace --access -o t.json -- true
    run -0 snug gen --format apparmor -o tool.aa t.json
    [[ ${lines[-1]} == "snug: tool.aa holds "[1-9]*" file and network rules" ]]
}
