#!/usr/bin/env bats
# Each tool does its whole workload under its ready-made profile, and then
# tries one thing that the workload never did.

load ../lib/helpers
load ../lib/profiles

# Usage: does_its_workload TOOL
does_its_workload() {
    use_profile "$1"
    as_user "examples/$1/workload.sh" snug run -p "$PROFILE" --
}

# Usage: reported RULE PROCESS
reported() {
    run -0 jq -r '.violations[] | "\(.call.rule) in \(.process)"' report.json
    [[ $output == "$1 in $2" ]]
}

# Usage: harness [OPTION...] <CALLS
harness() {
    as_user examples/agent/harness.py --profiles profiles "$@" >results
}

@test "every workload has a profile, which names its build and kills by default" {
    local tool
    for tool in jq ripgrep curl git sqlite3 tar python node nginx redis; do
        jq -e --arg tool "$tool" '.defaultAction == "SCMP_ACT_KILL_PROCESS" and (.comment
            | test("^Traced from .+ with libc6 .+, by examples/\($tool)/workload.sh$"))' "$ROOT/profiles/$tool.json"
    done
}

@test "of the traced profiles, only the network tools may open a socket, and only tar may exec" {
    local file sockets='' execs=''
    for file in "$ROOT"/profiles/*.json; do
        [[ $file != */shell.json ]] || continue
        [[ $(allowed_names "$file") != *" socket "* ]] || sockets+=" ${file##*/}"
        [[ $(allowed_names "$file") != *" execve "* ]] || execs+=" ${file##*/}"
    done
    [[ $sockets == " curl.json nginx.json redis.json" && $execs == " tar.json" ]]
}

@test "profile.sh adds the build to what gen writes, and changes nothing else" {
    use_profile jq
    examples/profile.sh bin/snug jq made.json
    contains "$(jq -r .comment made.json)" "jq $(dpkg-query -W -f '${Version}' jq) with"
    snug gen made.json | cmp - <(sed 2d made.json)
}

@test "a workload fails when its tool is stopped" {
    use_profile jq
    run -1 as_user examples/tar/workload.sh snug run -p "$PROFILE" --
    contains "$output" "status 159, not 0, from: tar"
}

@test "jq: a library that it loads cannot make a file" {
    does_its_workload jq
    cc -D_GNU_SOURCE -shared -fPIC -x c -o planted.so - <<'END'
#include <errno.h>
#include <stdio.h>
#include <string.h>
__attribute__((constructor)) static void plant(void)
{
    if (strcmp(program_invocation_short_name, "jq") == 0) {
        fopen("planted", "w");
    }
}
END
    # A sanitized snug wants its own library loaded first.
    run -159 as_user env ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=./planted.so \
        snug run -p "$PROFILE" --report report.json -- jq -n 1
    reported 'openat(O_WRONLY|O_CREAT|O_TRUNC)' jq
    [[ ! -e planted ]]
}

@test "ripgrep: --pre cannot start a program" {
    does_its_workload ripgrep
    as_user touch text
    run -159 confined rg --pre rm needle text
    reported 'clone(0)' rg
    [[ -e text ]]
}

@test "curl: it cannot write a file" {
    need_private_network
    does_its_workload curl
    echo text >source
    run -159 confined curl -sS -o saved "file://$WORK/source"
    reported 'openat(O_WRONLY|O_CREAT|O_TRUNC)' curl
    [[ ! -e saved ]]
}

@test "git: it cannot add to the index" {
    does_its_workload git
    as_user git init -q
    echo text >new
    run -159 confined git add new
    reported 'openat(O_RDWR|O_CREAT)' git
    [[ ! -e .git/index && ! -e .git/index.lock ]]
}

@test "sqlite3: .shell cannot start a program" {
    does_its_workload sqlite3
    run -159 confined sqlite3 :memory: '.shell touch planted'
    [[ $(jq -r '.violations[].process' report.json) == sqlite3 && ! -e planted ]]
}

@test "tar: an archive cannot plant a special file" {
    does_its_workload tar
    mkfifo special
    tar -cf special.tar --remove-files special
    run -159 confined tar -xf special.tar
    reported 'mknodat(S_IFIFO)' tar
    [[ ! -e special ]]
}

@test "python: a script cannot open a socket" {
    does_its_workload python
    run -159 confined python3 -c 'import _socket; _socket.socket()'
    reported 'socket(AF_INET, SOCK_STREAM, 0)' python3
}

@test "node: a script cannot start a program" {
    does_its_workload node
    run -159 confined node -e 'require("child_process").execSync("touch planted", {stdio: "inherit"})'
    reported 'clone(0)' node
    [[ ! -e planted ]]
}

@test "nginx: it cannot leave its session as a daemon" {
    need_private_network
    does_its_workload nginx
    echo 'pid nginx.pid; events {}' >nginx.conf
    run -159 as_user timeout 20 snug run -p "$PROFILE" --report report.json -- \
        nginx -p "$WORK" -c nginx.conf -e stderr
    reported setsid nginx
}

@test "redis: it cannot connect to another server" {
    need_private_network
    does_its_workload redis
    run -159 as_user bwrap --dev-bind / / --unshare-net \
        snug run -p "$PROFILE" --report report.json -- redis-server --replicaof 127.0.0.1 6380
    [[ $(jq -r '.violations[].call.name' report.json) == @(socket|connect) ]]
}

@test "the harness hands back output, a tool's own error, and a violation's report" {
    use_profile jq
    use_profile git
    as_user git init -q
    harness <<'END'
{"tool": "jq", "arguments": [".n + 1"], "input": "{\"n\": 41}"}
{"tool": "jq", "arguments": ["-n", "\"no\" | halt_error(159)"]}
{"tool": "git", "arguments": ["config", "user.name", "Planted"]}
{"tool": "git", "arguments": ["rev-parse", "--git-dir"]}
END
    jq -e -s '.[0] == {is_error: false, output: "42\n"}
        and (.[1] | .error.message |= sub("^snug: with no cgroup.*\n"; ""))
            == {is_error: true, error: {status: 159, output: "", message: "no"}}
        and .[3] == {is_error: false, output: ".git\n"}
        and (.[2] | .is_error and .error.format == "snug-report" and .error.result == "violation"
            and .error.violations[0].call.rule == "openat(O_RDWR|O_CREAT)")' results
    lacks "$(<.git/config)" Planted
}

@test "the harness runs a shell by name, with the options that it is given" {
    need_private_network
    as_user mkdir project
    cd project
    as_user sh -c 'echo KEY >.env'
    as_user ../examples/agent/harness.py --memory 100M --deny read:.env >../results <<'END'
{"tool": "shell", "arguments": ["cat >shell; wc -c <shell"], "input": "{\"defaultAction\": \"SCMP_ACT_ALLOW\"}"}
{"tool": "shell", "arguments": ["cat .env"]}
{"tool": "shell", "arguments": ["touch ../outside"]}
{"tool": "shell", "arguments": ["tail /dev/zero"]}
END
    jq -e -s '.[0].output == "35\n" and (.[1].error.message | contains("Permission denied"))
        and .[3].error.cause == "memory"' ../results
    [[ ! -e ../outside ]]
}

@test "the harness runs ripgrep, which was traced with HOME, without it" {
    use_profile ripgrep
    echo '{"tool": "ripgrep", "arguments": ["b"], "input": "abc"}' |
        as_user env -u HOME examples/agent/harness.py --profiles profiles >results
    same "$(jq -r .output results)" abc
}

@test "the harness keeps its environment from the tool" {
    use_profile jq
    AS_USER+=(API_KEY=secret LC_ALL=C.UTF-8)
    echo '{"tool": "jq", "arguments": ["-nc", "env | keys"]}' | harness
    [[ $(jq -r .output results) == '["HOME","LC_ALL","PATH"]' ]]
}

@test "the harness answers a bad call, a missing profile and an endless tool with errors" {
    use_profile jq
    harness --timeout 1 <<'END'
not JSON
{"tool": "sh", "arguments": []}
{"tool": "jq", "arguments": "."}
{"tool": "ripgrep", "arguments": ["needle"]}
{"tool": "jq", "arguments": ["-n", "last(repeat(1))"]}
END
    jq -e -s 'length == 5 and all(.is_error) and (.[1].error | contains("git, jq, ripgrep, shell"))
        and .[2] == .[1] and .[3].error.result == "failed"
        and .[4].error.cause == "timeout"' results
}

# Usage: audit_column PROFILE WHERE ENTRY_POINT_KEY ABILITIES
audit_column() {
    snug show --format json "$1" | jq "[($4)[].calls[] | sub(\"[(].*\"; \"\")] | unique | length"
    snug audit --format json "$1" | jq --arg where "$2" --arg key "$3" '
        ([.findings[] | select(.level != "low" and (.where | index($where)))] | length),
        ([.entryPoints[] | select(.[$key] == "open")] | length)'
}

# Usage: readme_column NUMBER
readme_column() {
    grep -E '^\| (Syscalls allowed|High and medium|Entry points of)' "$ROOT/README.md" |
        cut -d '|' -f "$(($1 + 2))" | tr -d ' '
}

@test "the README's table is what audit says of curl's profile" {
    same "$(readme_column 2)" "$(audit_column "$ROOT/profiles/curl.json" container container '.abilities + .containerAbilities')"
    same "$(readme_column 3)" "$(audit_column "$ROOT/profiles/curl.json" "snug run" snugRun .abilities)"
}
