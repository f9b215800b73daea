#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # jq expands its own; run sets $stderr

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    profile_of local run_stray
    cp local.trace.json stray.trace.json
    snug trace --backend ptrace --append --label again -o stray.trace.json -- run_stray
    snug trace --backend ptrace --append --label online -o stray.trace.json -- run_stray stray
    snug gen -o stray.json stray.trace.json
    cat >deep.c <<'END'
#include <sys/syscall.h>
#include <unistd.h>
static long __attribute__((noinline)) inner(long id) { return getsid(id) + 1; }
static inline long folded(long id) { return inner(id) * 3; }
static long __attribute__((noinline)) outer(long id) { return folded(id) + 2; }
int main(int count, char **words) { _exit(outer(count - 1) == (long)words); }
END
    cc -g -O2 -fomit-frame-pointer -o deep deep.c
}

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$BATS_FILE_TMPDIR"/{*.json,deep} .
}

teardown() {
    [[ -z ${listener-} ]] || kill "$listener"
}

# Usage: field FILTER   Of the JSON in $output.
field() {
    jq -r "$1" <<<"$output"
}

# Usage: entry ACTION NAME [INDEX OPERATOR VALUE [VALUE_TWO]]
entry() {
    local args=
    (($# < 3)) || args="{\"index\": $3, \"op\": \"SCMP_CMP_$4\", \"value\": $5, \"valueTwo\": ${6:-0}}"
    echo "{\"action\": \"SCMP_ACT_$1\", \"names\": [\"$2\"], \"args\": [$args]}"
}

# Usage: [ARCHES=LIST] write FILE DEFAULT [ENTRY...]
write() {
    local IFS=,
    echo "{\"defaultAction\": \"SCMP_ACT_$2\", \"architectures\": [${ARCHES-}], \"syscalls\": [${*:3}]}" >"$1"
}

# Usage: differs STATUS CHANGES   From old.json to new.json.
differs() {
    run "-$1" --separate-stderr snug diff --format json old.json new.json
    echo "$output"
    [[ $(field '[.changes[] | "\(.change) \(.what)"] | join("; ")') == "$2" ]]
    [[ $(field 'if .wider then 1 else 0 end') == "$1" ]]
}

# Usage: audit PROFILE   Sets $findings and $open, each with spaces around.
audit() {
    run -0 snug audit --format json "$1"
    findings=$(field '[.findings[] | select(.where | index("snug run")).id] | " \(join(" ")) "')
    open=$(field '[.entryPoints[] | select(.snugRun == "open").id] | " \(join(" ")) "')
}

# Usage: audit_allowing RULE...
audit_allowing() {
    snug gen --fit exact --runtime none -o more.json "${@/#/--allow=}" local.trace.json
    audit more.json
}

need_x86_64() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

@test "show groups a trace by ability, and draws what each workload added" {
    run -0 snug show --format json stray.trace.json
    [[ $(field '.abilities[] | select(.ability == "use sockets") | .calls | join("; ")') == "socket(AF_INET, SOCK_STREAM, 0); socket(AF_UNIX, SOCK_STREAM, 0)" ]]
    [[ $(field '[.workloads[1:][] | .label, .added] | join(" ")') == "again 0 online 1" ]]
    lacks "$output" "write files"
    run -0 snug show stray.trace.json
    grep -E '^  run_stray +ptrace +[0-9]+ +[0-9]+ #{24}$' <<<"$output"
    grep -E '^  again +ptrace +[0-9]+ +0$' <<<"$output"
    run -0 snug show --format markdown stray.trace.json
    contains "$output" "| use sockets | socket(AF_INET, SOCK_STREAM, 0), socket(AF_UNIX, SOCK_STREAM, 0) |"
}

@test "show keeps a profile's container-only calls apart" {
    run -0 snug show --format json stray.json
    [[ $(field .kind) == profile ]]
    lacks "$(field '.abilities[].calls[]')" execve
    contains "$(field '.containerAbilities[].calls[]')" execve
}

@test "show says why a call is there" {
    run -0 snug show --format json stray.trace.json 'socket(AF_INET)'
    [[ $(field '.sightings[] | "\(.workloads) \(.program)"') == "[\"online\"] $(realpath "$PROGRAMS/run_stray")" ]]
    run -0 snug show --format json stray.json restart_syscall
    [[ $(field '.rules[0].origin') == margin ]]
    run -0 snug show stray.trace.json mount
    contains "$output" "No workload made this call."
}

@test "wrong usage and wrong files give status 2 and no output" {
    echo '{' >broken.json
    local words
    for words in show 'show broken.json' 'show stray.json sockte' 'diff stray.json' \
        'diff stray.json stray.trace.json' 'diff --sites stray.json local.json stray.json' \
        'audit absent.json' 'audit --fail-on never stray.json' 'audit --format xml stray.json'; do
        # shellcheck disable=SC2086 # several words
        run -2 --separate-stderr snug $words
        [[ -z $output && $stderr == snug:* ]]
    done
}

@test "diff names a widening and its site in each format, and a narrowing passes" {
    run -1 snug diff --sites local.trace.json --sites stray.trace.json local.json stray.json
    grep -E '^  widened +socket\(AF_INET, SOCK_STREAM, 0\) +snug run, container +phone_home \(run_stray.c:7\)' <<<"$output"
    run -1 snug diff --format markdown local.json stray.json
    contains "$output" "| widened | socket(AF_INET, SOCK_STREAM, 0) | snug run, container |"
    cp stray.json old.json && cp local.json new.json
    run -0 snug diff --format json old.json new.json
    contains "$(field '.changes[] | "\(.change) \(.what)"')" "narrowed socket(AF_INET, SOCK_STREAM, 0)"
}

@test "diff gives the site of the new values, not of the old ones" {
    write old.json ERRNO "$(entry ALLOW socket 0 EQ 1)"
    write new.json ERRNO "$(entry ALLOW socket)"
    run -1 snug diff --format json --sites stray.trace.json old.json new.json
    [[ $(field '.changes[0].site') == phone_home* ]]
}

@test "diff compares meaning, not text" {
    write old.json ERRNO "$(entry ALLOW read 2 LT 2)" "$(entry ALLOW close)"
    write new.json ERRNO "$(entry ALLOW close)" "$(entry ALLOW read 2 EQ 1)" "$(entry ALLOW read 2 EQ 0)"
    differs 0 ""
    write new.json ERRNO "$(entry ALLOW read 2 LE 2)" "$(entry ALLOW close)"
    run -1 snug diff old.json new.json
    write new.json ERRNO "$(entry ALLOW read 2 LT 2)" "$(entry ALLOW mount)"
    differs 1 "added mount; removed close"
}

@test "diff knows which actions let a call through" {
    write old.json KILL_PROCESS "$(entry ERRNO mount)"
    write new.json KILL_PROCESS "$(entry LOG mount)"
    differs 1 "added mount"
    write new.json KILL_PROCESS "$(entry TRAP mount)"
    run -0 snug diff --format json old.json new.json
    [[ $(field '.changes[] | "\(.change) \(.what)"') == "changed mount: from "*EPERM* ]]
    write new.json LOG "$(entry ERRNO mount)"
    run -1 snug diff old.json new.json
    contains "$output" "calls that snug does not know"
}

@test "diff sees a refusal that upper bits can now pass" {
    write old.json ALLOW "$(entry ERRNO ioctl 1 MASKED_EQ 4294967295 21522)"
    write new.json ALLOW "$(entry ERRNO ioctl 1 EQ 21522)"
    run -1 snug diff old.json new.json
    contains "$output" "ioctl(TIOCSTI)"
    run -0 snug diff new.json old.json
}

@test "diff sees a new architecture, on this machine or another" {
    need_x86_64
    write old.json ERRNO "$(entry ALLOW read)"
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_X86"' write new.json ERRNO "$(entry ALLOW read)"
    differs 1 "added the i386 architecture"
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_AARCH64"' write new.json ERRNO "$(entry ALLOW read)"
    differs 1 "added the aarch64 architecture"
}

@test "diff sees entries that hold only elsewhere" {
    local guard='.includes = {caps: ["CAP_SYS_ADMIN"]}'
    write old.json ERRNO
    write new.json ERRNO "$(entry ALLOW mount | jq "$guard")"
    differs 1 'added mount, includes {"caps":["CAP_SYS_ADMIN"]}'
    run -0 snug diff new.json new.json
    write wide.json ERRNO "$(entry ALLOW mount)"
    run -0 snug diff wide.json new.json
    write new.json ERRNO "$(entry ALLOW call_of_the_future)"
    differs 1 "added call_of_the_future"
    write old.json ALLOW "$(entry ERRNO mount | jq "$guard")"
    write new.json ALLOW
    differs 1 'added no refusal of mount, includes {"caps":["CAP_SYS_ADMIN"]}'
}

@test "diff sees a call that only a container gains" {
    cp local.json old.json
    sed '0,/"syscalls": \[/s//&{"names": ["mount"], "action": "SCMP_ACT_ALLOW", "x-origin": "runtime"},/' old.json >new.json
    differs 1 "added mount"
    [[ $(field '.changes[0].where | join(",")') == container ]]
}

@test "audit finds nothing open in a tight profile, but exec in its container" {
    audit local.json
    [[ $findings == "  " && $open == "  " ]]
    [[ $(field '.findings[] | select(.id == "exec").where | join(",")') == container ]]
    run -0 snug audit local.json
    grep -E '^  CVE-2017-5226 +ioctl TIOCSTI.* closed +closed$' <<<"$output"
    contains "$output" "Entry point closed: "
    lacks "$output" "not vulnerable"
    run -0 snug audit --format markdown local.json
    contains "$output" "| CVE-2017-5123 | waitid | closed | closed |"
}

@test "audit reports each danger, and only once it is allowed" {
    local id rule
    while read -r id rule; do
        audit_allowing "$rule"
        contains "$findings" " $id "
    done <<'END'
user-namespaces unshare(CLONE_NEWUSER)
clone3 clone3
io-uring io_uring_setup
bpf bpf
ptrace ptrace(PTRACE_SEIZE)
ptrace process_vm_readv
mounts open_tree_attr
keyrings keyctl
terminal-injection ioctl(TIOCSTI)
raw-sockets socket(AF_INET6, SOCK_RAW)
alg-sockets socket(AF_ALG)
vsock-sockets socket(AF_VSOCK)
rare-sockets socket(AF_TIPC)
netlink-sockets socket(AF_NETLINK, *, NETLINK_NETFILTER)
kernel-tls setsockopt(IPPROTO_TCP, TCP_ULP)
writable-code mprotect(PROT_EXEC)
exec execveat
END
    audit_allowing 'ioctl(TCGETS)' 'setsockopt(IPPROTO_TCP, TCP_NODELAY)' 'unshare(CLONE_FILES)'
    [[ $findings == "  " && $open == "  " ]]
}

@test "audit says that exec with new code is no boundary" {
    audit_allowing execve
    lacks "$findings" no-boundary
    audit_allowing execve 'mprotect(PROT_EXEC)'
    contains "$(field '.findings[] | select(.id == "no-boundary").finding')" "seccomp alone is no boundary"
}

@test "an entry point opens only with all its parts" {
    audit_allowing 'socket(AF_ALG)'
    [[ $open == " CVE-2025-40019 " ]]
    audit_allowing 'socket(AF_ALG)' splice
    contains "$open" CVE-2026-31431
}

@test "audit sees past a refusal that upper bits can pass" {
    write loose.json ALLOW "$(entry ERRNO ioctl 1 EQ 21522)"
    audit loose.json
    [[ $(field '.entryPoints[] | select(.id == "CVE-2017-5226").through[]') == "ioctl(TIOCSTI) by setting upper bits" ]]
    write tight.json ALLOW "$(entry ERRNO ioctl 1 MASKED_EQ 4294967295 21522)"
    audit tight.json
    lacks "$open" CVE-2017-5226
}

@test "audit follows the 32-bit siblings of a call" {
    need_x86_64
    ARCHES='"SCMP_ARCH_X86_64", "SCMP_ARCH_X86"' write both.json ERRNO "$(entry ALLOW socket 0 EQ 1)" \
        "$(entry ALLOW socketcall 0 EQ 16)" "$(entry ALLOW sendfile64)" "$(entry ALLOW futex_time64 1 EQ 13)"
    audit both.json
    contains "$findings" " foreign-abi "
    local id
    for id in 2025-40019 2024-36972 2022-0847 2021-3347; do
        contains "$open" "CVE-$id"
    done
    run -1 snug audit --fail-on high both.json
}

@test "--fail-on fails at its level and above" {
    audit_allowing keyctl
    [[ $(field .highest) == medium ]]
    run -1 snug audit --fail-on low more.json
    run -1 snug audit --fail-on medium more.json
    run -0 snug audit --fail-on high more.json
}

@test "audit flags an entry that Docker and containerd read differently" {
    write guarded.json ERRNO "$(entry ALLOW mount | jq '.includes = {caps: ["CAP_SYS_ADMIN"]}')"
    run -1 snug audit --fail-on medium --format json guarded.json
    [[ $(field '.engines[] | "\(.key) \(.calls[])"') == "includes mount" ]]
}

# Usage: on_terminal COMMAND...
on_terminal() {
    python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null
}

@test "colour is only for text on a terminal, and NO_COLOR turns it off" {
    export TERM=xterm NO_COLOR=
    contains "$(on_terminal snug diff local.json stray.json)" $'\e[31mwidened\e[0m'
    local plain
    for plain in "$(snug diff local.json stray.json)" \
        "$(NO_COLOR=1 on_terminal snug diff local.json stray.json)" \
        "$(on_terminal snug diff --format markdown local.json stray.json)" \
        "$(on_terminal snug diff --format json local.json stray.json)"; do
        contains "$plain" widened
        lacks "$plain" $'\e'
    done
}

@test "hostile names stay text in every format" {
    local name=$'\e[2J\xc2\x9b\r\n# a|b <img> [x](y) `z` @all' format
    jq --arg name "$name" '.workloads[].label = $name
        | (.. | objects | select(has("offset"))) += {function: $name, file: $name, line: 1}' \
        stray.trace.json >"$name.json"
    for format in text json markdown; do
        {
            snug show --format "$format" "$name.json"
            snug show --format "$format" "$name.json" socket
            snug diff --format "$format" --sites "$name.json" local.json stray.json || (($? == 1))
        } >"out.$format"
        run -1 grep -P '[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b' "out.$format"
    done
    [[ $(jq -rs '.[0].workloads[0].label' out.json) == "$name" ]]
    contains "$(<out.text)" 'a|b <img>'
    contains "$(<out.markdown)" '\# a\|b \<img\> \[x\](y) \`z\` @&#8203;all'
    run -1 grep -E '^# |a\|b|<img>|@all' out.markdown
}

# Usage: frames_of BACKEND COMMAND...   Sets $frames, the four above libc's.
frames_of() {
    snug trace --backend "$1" -o deep.trace.json -- "${@:2}"
    frames=$(snug show --format json deep.trace.json getsid | jq -r '.sightings[0].frames[1:5] | join(", ")')
    echo "$frames"
}

WHOLE_STACK="inner (deep.c:3), folded (deep.c:4), outer (deep.c:5), main (deep.c:6)"

has_stacks() {
    frames_of "$1" ./deep
    [[ $frames == "$WHOLE_STACK" ]]
    frames_of "$1" sh -c './deep; true'
    [[ $frames == "$WHOLE_STACK" ]]

    objcopy --only-keep-debug deep deep.debug
    objcopy --strip-all --add-gnu-debuglink=deep.debug deep
    frames_of "$1" ./deep
    [[ $frames == "$WHOLE_STACK" ]]

    mv deep.debug aside
    frames_of "$1" ./deep
    [[ $frames =~ ^deep\+(0x[0-9a-f]+),\ deep\+(0x[0-9a-f]+), ]]
    [[ $(addr2line -s -e aside "${BASH_REMATCH[1]}") == deep.c:3* ]]
}

@test "stacks without frame pointers, from a debug file, and stripped: ptrace" {
    has_stacks ptrace
}

@test "stacks without frame pointers, from a debug file, and stripped: ebpf" {
    need_ebpf
    has_stacks ebpf
}

asks_no_server() {
    python3 -u - >server.log 2>&1 3>&- <<'END' &
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1])
while True:
    client = server.accept()[0]
    print("connection")
    client.close()
END
    listener=$!
    wait_until grep -q '^[0-9]' server.log
    local url
    url=http://127.0.0.1:$(head -1 server.log)
    strip deep
    DEBUGINFOD_URLS=$url DEBUGINFOD_CACHE_PATH=$PWD/cache frames_of "$1" ./deep
    [[ $frames == deep+0x* ]]
    # Connections are taken in order, so this one comes after any of snug's.
    run ! curl --silent --noproxy '*' "$url"
    [[ $(grep -c connection server.log) == 1 && ! -e cache ]]
}

@test "no debuginfod server is asked: ptrace" {
    asks_no_server ptrace
}

@test "no debuginfod server is asked: ebpf" {
    need_ebpf
    asks_no_server ebpf
}
