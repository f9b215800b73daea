#!/usr/bin/env bats
# The bpf, kubernetes and systemd forms. tests/slow/conformance.bats gives them
# to their real enforcers.
# shellcheck disable=SC2154

load ../lib/helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    snug trace --backend ptrace -o forking.trace -- probe_call --fork getppid thread:getppid socket,1,1
    snug trace --backend ptrace -o plain.trace -- probe_call getppid
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/*.trace .
}

# Usage: [MEMBERS=...] write_profile ENTRY   Writes p.json.
write_profile() {
    echo "{${MEMBERS:-\"defaultAction\": \"SCMP_ACT_KILL_PROCESS\"}, \"syscalls\": [$1]}" >p.json
}

# Usage: grant NAME OPERATOR VALUE [VALUE_TWO]
grant() {
    echo "{\"name\": \"$1\", \"action\": \"SCMP_ACT_ALLOW\",
        \"args\": [{\"index\": 0, \"op\": \"SCMP_CMP_$2\", \"value\": $3, \"valueTwo\": ${4:-0}}]}"
}

# Usage: gen FORMAT ARGUMENT...
gen() {
    run -0 --separate-stderr snug gen --format "$@"
}

# Usage: warns PART...   All in one warning.
warns() {
    local part found
    found=$(grep '^snug: warning: ' <<<"$stderr" | grep -F -- "$1") || {
        echo "no warning with '$1' in: $stderr"
        return 1
    }
    for part in "${@:2}"; do
        contains "$found" "$part"
    done
}

need_bwrap() {
    command -v bwrap
    bwrap --ro-bind / / true || skip "this user may not make namespaces"
}

in_bwrap() {
    bwrap --ro-bind / / --seccomp 9 "$@" 9<filter.bpf
}

# Usage: resource JQ-FILTER   Reads the YAML in $output.
resource() {
    python3 -c 'import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)' \
        <<<"$output" | jq -cr "$1"
}

# Usage: setting START   The words of all such lines in $output, with spaces around each.
setting() {
    echo " $(sed -n "s/^$1\([^~]\)/\1/p" <<<"$output" | xargs) "
}

@test "bpf: bwrap enforces the filter, arguments and threads included" {
    need_bwrap
    snug gen --format bpf -o filter.bpf forking.trace
    run -0 in_bwrap probe_call --fork getppid socket,1,1 socket,2,1 clone3 1000 thread:getsid getcwd
    [[ ${lines[*]} == "ok ok killed ENOSYS ENOSYS killed killed" ]]
    run -159 in_bwrap probe_call getsid
    snug gen --format bpf --on-violation errno -o filter.bpf forking.trace
    run -0 in_bwrap probe_call getsid socket,2,1 getppid
    [[ ${lines[*]} == "EPERM EPERM ok" ]]
}

@test "bpf: bwrap's own first process needs wait4" {
    need_bwrap
    snug gen --format bpf -o filter.bpf plain.trace
    run -159 in_bwrap --unshare-all probe_call getppid
    run -0 in_bwrap --unshare-all --as-pid-1 probe_call getppid
    snug gen --format bpf --allow wait4 -o filter.bpf plain.trace
    run -0 in_bwrap --unshare-all probe_call getppid
    [[ $output == ok ]]
}

@test "bpf: standard output gets the same bytes as a file, and a terminal gets none" {
    snug gen --format bpf -o filter.bpf plain.trace
    snug gen --format bpf plain.trace | cmp - filter.bpf
    run -2 python3 -c 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' \
        snug gen --format bpf plain.trace </dev/null
    contains "$output" "binary; give -o FILE"
}

@test "bpf: gen says that it adds execve, unless that was allowed" {
    gen bpf -o filter.bpf plain.trace
    warns "also allows execve"
    gen bpf -o filter.bpf --allow execve plain.trace
    lacks "$stderr" warning
}

@test "bpf: gen says that it drops a condition on execve" {
    write_profile "$(grant execve EQ 0)"
    gen bpf -o filter.bpf p.json
    warns execve
}

@test "kubernetes: the resource holds the Docker form's rules, and no other field" {
    gen kubernetes forking.trace
    lacks "$stderr" warning
    [[ $(resource '[.apiVersion, .kind] | join(" ")') == "security-profiles-operator.x-k8s.io/v1beta1 SeccompProfile" ]]
    diff <(resource .spec | jq -S .) <(snug gen forking.trace |
        jq -S 'del(.["x-snug"], .syscalls[]["x-origin", "comment"])')
    contains "$output" "# observed: socket(AF_UNIX"
}

@test "kubernetes: the name is a DNS label made from the file's" {
    local file name
    while read -r file name; do
        snug gen --format kubernetes -o "./$file" plain.trace
        output=$(<"./$file")
        [[ $(resource '.metadata.name | strings') == "$name" ]]
    done <<END
My_Tool.seccomp.yaml  my-tool
-a--b_.yaml           a-b
123.yaml              123
___.yaml              snug-profile
END
}

@test "kubernetes: a comment cannot add to the YAML" {
    write_profile '{"name": "getppid", "action": "SCMP_ACT_ALLOW",
        "comment": "a\n    - {action: SCMP_ACT_ALLOW, names: [bpf]}\u2028    - b"}'
    gen kubernetes --runtime none p.json
    [[ $(resource .spec.syscalls) == '[{"action":"SCMP_ACT_ALLOW","names":["getppid"]}]' ]]
}

@test "kubernetes: gen names what the schema cannot hold" {
    write_profile "$(grant getppid EQ 18446744073709551516), $(grant getsid EQ 9223372036854775807)"
    gen kubernetes --runtime none p.json
    warns "top bit" getppid
    lacks "$stderr" getsid
    [[ $(resource '[.spec.syscalls[].names[]]') == '["getsid"]' ]]
    contains "$output" "value: 9223372036854775807}"
    MEMBERS='"defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 38' \
        write_profile '{"name": "getppid", "action": "SCMP_ACT_ERRNO", "errnoRet": 0}'
    gen kubernetes --runtime none p.json
    warns "no default errno" EPERM
    warns "errno 0" getppid
}

@test "systemd: the drop-in allows the profile's names and execve, and nothing else" {
    snug gen --runtime none --allow execve -o p.json forking.trace
    gen systemd forking.trace
    same "$(setting SystemCallFilter=)" " execve$(allowed_names p.json)"
    contains "$(setting 'SystemCallFilter=~')" " @known:kill "
    contains "$(setting 'SystemCallFilter=~')" " clone3 "
    lacks "$output" :ENOSYS
    [[ $(setting NoNewPrivileges=) == " yes " ]]
    [[ $(setting SystemCallArchitectures=) == " native " ]]
    [[ $(setting SystemCallErrorNumber=) == " ENOSYS " ]]
    gen systemd --on-violation errno forking.trace
    contains "$(setting 'SystemCallFilter=~')" " @known:EPERM "
}

@test "systemd: the drop-in is not taken for a profile" {
    local mode
    for mode in kill errno log; do
        gen systemd --on-violation "$mode" -o seccomp.conf plain.trace
        run -2 snug show seccomp.conf
        contains "$output" "a systemd unit or drop-in"
    done
}

@test "systemd: other settings stand in for argument rules, only where the profile has them" {
    gen systemd forking.trace
    [[ $(setting RestrictAddressFamilies=) == " AF_UNIX " ]]
    contains "$output" RestrictNamespaces=yes
    contains "$output" MemoryDenyWriteExecute=yes
    gen systemd --allow 'socket(AF_INET6)' forking.trace
    [[ $(setting RestrictAddressFamilies=) == " AF_INET6 AF_UNIX " ]]
    gen systemd --allow socket --allow unshare --allow mprotect forking.trace
    lacks "$output" Restrict
    lacks "$output" MemoryDeny
}

@test "systemd: gen names the calls that became wider and those that it added" {
    gen systemd forking.trace
    warns "no argument rules" socket clone openat
    warns "also needs" execve
    gen systemd --on-violation log forking.trace
    warns "systemd will only log"
    contains "$(setting 'SystemCallLog=~')" " getppid "
    lacks "$output" SystemCallFilter
}

@test "gvisor: gen says how the meaning changes, and refuses to log" {
    gen docker --runtime gvisor forking.trace
    [[ $(jq -r .defaultAction <<<"$output") == SCMP_ACT_TRAP ]]
    warns "handles that signal"
    warns --oci-seccomp EPERM
    warns clone3 "do not hold"
    gen docker --runtime gvisor --fit exact plain.trace
    lacks "$stderr" clone3
    run -2 snug gen --runtime gvisor --on-violation log plain.trace
    contains "$output" "gVisor cannot log"
}

@test "forms that take only names say which calls they may lose" {
    local format
    snug trace --backend ptrace -o new.trace -- probe_call 1000 mseal
    for format in docker kubernetes systemd; do
        gen "$format" new.trace
        warns "takes only names" 1000
        warns "older libseccomp" mseal
    done
    gen bpf -o filter.bpf --allow execve new.trace
    lacks "$stderr" "will not allow"
}

@test "gen says that an older engine loses a denial of a recent call" {
    gen docker --on-violation log --deny mseal plain.trace
    warns "older libseccomp" mseal
}

@test "gen says what it leaves out of a profile" {
    MEMBERS='"defaultAction": "SCMP_ACT_ALLOW", "flags": ["SECCOMP_FILTER_FLAG_LOG"]' \
        write_profile '{"name": "getppid", "action": "SCMP_ACT_LOG"}'
    gen docker p.json
    warns "without a log"
    warns '"flags" are left out'
    warns "is a deny-list"
}

@test "gen warns where the runtime's needs undo a refusal" {
    gen docker --deny setuid plain.trace
    warns "cannot start without" setuid
    MEMBERS='"defaultAction": "SCMP_ACT_ALLOW"' write_profile '{"name": "setuid", "action": "SCMP_ACT_ERRNO"}'
    gen docker p.json
    warns "cannot start without" setuid
}

@test "gen keeps or names a 64-bit rule in a profile for several ABIs" {
    [[ $HOSTTYPE == x86_64 ]] || skip "needs x86-64"
    MEMBERS='"defaultAction": "SCMP_ACT_ERRNO", "architectures": ["SCMP_ARCH_X86_64", "SCMP_ARCH_X86"]' \
        write_profile "$(grant getsid EQ 18446744073709551516)"
    gen docker p.json
    [[ $output == *getsid* ]] || warns getsid
}
