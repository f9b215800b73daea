#!/usr/bin/env bats
# A traced job runs under its own file rules, or else gen and check both say so.
# shellcheck disable=SC2016,SC2030,SC2031

load ../lib/helpers
load ../lib/account
load ../lib/access

# Usage: python SCRIPT   Sets JOB.
python() {
    JOB=(python3 -ISc "import os, ctypes, threading; from socket import *; libc = ctypes.CDLL(None)
$1")
}

# Usage: with_each_backend FUNCTION   The ptrace half has run even if eBPF is skipped.
with_each_backend() {
    "$1"
    need_ebpf
    BACKEND=ebpf "$1"
}

# Learns JOB, keeps what gen said in SAID, and holds check and run to the rules.
fits() {
    trace "${JOB[@]}"
    SAID=$(generate 2>&1)
    checked "${JOB[@]}"
    confined "${JOB[@]}"
}

in_sandbox() {
    as_user snug run --ephemeral -p "$PROFILE" -- "$@"
}

# Usage: drop RULE
drop() {
    local kept
    kept=$(jq --arg rule "$1" '.["x-snug"].access -= [$rule]' "$PROFILE")
    echo "$kept" >"$PROFILE"
}

kernel_range() {
    tr '\t' - </proc/sys/net/ipv4/ip_local_port_range
}

terminal() {
    fits
    contains "$SAID" "write:/dev/pts covers all"
    in_sandbox "${JOB[@]}"
    drop write:/dev/pts
    run -1 confined "${JOB[@]}"
    run -159 checked "${JOB[@]}"
}

@test "a new terminal" {
    need_landlock 1
    python 'os.openpty()'
    with_each_backend terminal
}

moves() {
    fits
    contains "$SAID" 'also granted read:$HOME/a'
    contains "$(rules)" ' read:$HOME/a read:$HOME/b read:$HOME/c '
    lacks "$(rules)" 'read:$HOME/d'
    drop 'read:$HOME/a'
    run -159 checked "${JOB[@]}"
    contains "$output" 'outside the profile: read:$HOME/a'
    run -1 confined "${JOB[@]}"
    contains "$output" "cross-device"
}

@test "moves and links give each source the rights of its destination" {
    need_landlock 2
    as_user mkdir ../{a,b,c,d}
    python 'open("../a/f", "w"); os.rename("../a/f", "../b/f"); os.link("../b/f", "../c/f")
open("../c/f"); os.rename("../c/f", "../d/f"); os.remove("../d/f"); os.remove("../b/f")'
    with_each_backend moves
}

swap() {
    fits
    contains "$(rules)" ' read:$HOME/a\x5c -> b read:$HOME/c '
}

@test "an exchange moves both ways, whatever the names" {
    need_landlock 2
    as_user mkdir '../a\ -> b' ../c
    as_user touch '../a\ -> b/f' ../c/f
    python 'assert libc.renameat2(-100, b"../c/f", -100, b"../a\\ -> b/f", 2) == 0; open("../c/f")'
    with_each_backend swap
    python 'assert libc.renameat2(-100, b"../a\\ -> b/f", -100, b"../c/f", 2) == 0; open("../c/f")'
    swap
}

unnamed_file() {
    fits
    contains "$SAID" 'also granted read:$HOME/a'
}

@test "a file that has no name yet is linked from where it was made" {
    need_landlock 2
    as_user mkdir ../{a,b}
    python 'file = os.open("../a", os.O_TMPFILE | os.O_WRONLY)
assert libc.linkat(-100, b"/proc/self/fd/%d" % file, -100, b"../b/f", 0x400) == 0; open("../b/f"); os.remove("../b/f")'
    with_each_backend unnamed_file
}

@test "a moved directory or program needs its own right, and --deny outranks a move" {
    need_landlock 2
    as_user mkdir ../{a,b}
    python 'os.mkdir("../a/d"); os.rename("../a/d", "../b/d"); os.listdir("../b"); os.rmdir("../b/d")'
    fits
    contains "$(rules)" ' list:$HOME/a '
    JOB=(sh -c 'cp /bin/true ../a/t && ln -f ../a/t ../b/t && ../b/t && rm ../a/t ../b/t')
    fits
    contains "$SAID" 'also granted exec:$HOME/a'
    run -0 generate --deny 'exec:~/a'
    contains "$output" 'the move fails without exec:$HOME/a'
    run -159 checked "${JOB[@]}"
}

queue() {
    trace "${JOB[@]}"
    run -0 generate
    contains "$output" "write:/dev/mqueue covers all"
    lacks "$(rules)" snug-queue
    in_sandbox "${JOB[@]}"
    if [[ $(stat -fc %T /dev/mqueue) == mqueue ]]; then
        checked "${JOB[@]}"
        confined "${JOB[@]}"
    else
        run -159 checked "${JOB[@]}"
        contains "$output" "mount -t mqueue"
    fi
    grant read:/ write:/dev
    in_sandbox "${JOB[@]}"
    grant read:/
    run -1 in_sandbox "${JOB[@]}"
}

@test "a message queue" {
    need_landlock 1
    python 'name = b"/snug-queue%d" % os.getpid()
queue = libc.mq_open(name, os.O_CREAT | os.O_RDWR, 0o600, None); libc.mq_unlink(name); assert queue >= 0'
    with_each_backend queue
}

picked_ports() {
    local range
    range=$(kernel_range)
    fits
    in_sandbox "${JOB[@]}"
    contains "$SAID" "connect:$range covers every port"
    same "$(rules | grep -oE '(bind|connect):[^ ]*' | xargs)" \
        "bind:0 bind:0/udp bind:$range connect:$range connect:$range/udp"
}

@test "a port that the kernel picked becomes its range" {
    need_landlock 10
    python 'server = create_server(("127.0.0.1", 0)); create_connection(server.getsockname())
with create_server(("127.0.0.1", 0)) as probe: free = probe.getsockname()
create_server(free)
server, client = socket(type=SOCK_DGRAM), socket(type=SOCK_DGRAM)
server.bind(("127.0.0.1", 0))
client.sendto(b"x", server.getsockname()); server.sendto(b"x", server.recvfrom(1)[1])
client = socket(type=SOCK_DGRAM)
client.sendto(b"x", server.getsockname()); server.sendto(b"x", server.recvmsg(1)[3])'
    with_each_backend picked_ports
}

outside_port() {
    fits
    contains "$(rules)" " connect:$PORT "
    contains "$SAID" "may have picked the port of connect:$PORT;"
    same "$(jq '.["x-snug"].version' "$PROFILE")" 1
}

@test "a server's port stays exact beside a bind to port 0" {
    need_landlock 4
    serve 0
    python "create_server(('127.0.0.1', 0)).getsockname(); create_connection(('127.0.0.1', $PORT))"
    with_each_backend outside_port
}

@test "a range holds to its ends, in run and check, and --deny cuts it" {
    need_landlock 4
    serve 0
    local below=$((PORT - 1)) above=$((PORT + 1)) rule
    for rule in "$PORT-$above" "$below-$PORT" 0-65535; do
        grant "connect:$rule"
        same "$(confined access_do connect "$PORT" bind 0)" "ok EACCES"
        checked access_do connect "$PORT"
    done
    as_user snug gen -o "$WORK/a.aa" --format apparmor "$PROFILE"
    contains "$(<"$WORK/a.aa")" "network inet stream,"
    rm "$PROFILE"
    learn access_do connect "$PORT"
    generate --allow connect:1-65535 --deny "connect:$PORT"
    contains "$(rules)" " connect:1-$below connect:$above-65535 "
    same "$(confined access_do connect "$PORT")" EACCES
    run -159 checked access_do connect "$PORT"
    same "$(as_user snug run -p "$PROFILE" --allow "connect:$below-$above" -- access_do connect "$PORT")" ok
    generate --deny connect:1-65535
    lacks "$(rules)" connect:
    as_user snug gen -o "$PROFILE" --allow "connect:$PORT" "$PROFILE"
    same "$(confined access_do connect "$PORT")" ok
}

own_sockets() {
    fits
    lacks "$(rules)" unix:
}

@test "a tool's own temporary sockets need no rule" {
    need_landlock 9
    python 'for name in "out/s%d" % os.getpid(), "\0snug-own%d" % os.getpid():
    server = socket(AF_UNIX); server.bind(name); server.listen(); socket(AF_UNIX).connect(name)
os.remove("out/s%d" % os.getpid())'
    with_each_backend own_sockets
}

@test "no temporary name is a rule where its directory is too wide" {
    trace sh -c 'mktemp ~/left.XXXXXX; d=$(mktemp -d ~/gone.XXXXXX); echo >"$d/a"; cat "$d/a"; rm -r "$d"'
    run -0 generate
    contains "$output" 'needs write:$HOME, which is too wide'
    [[ ! $(rules) =~ left|gone ]]
}

@test "with HOME below the temporary directory, only --allow grants that" {
    need_landlock 1
    SETTINGS+=(TMPDIR="$WORK")
    JOB=(sh -c 'f=$(mktemp) && echo >"$f" && cat "$f" && rm "$f"')
    trace "${JOB[@]}"
    run -0 generate
    contains "$output" 'needs write:$TMPDIR, which is too wide'
    lacks "$(rules)" tmp.
    run -159 checked "${JOB[@]}"
    run -0 generate --allow 'write:$TMPDIR' --allow 'read:$TMPDIR'
    contains "$output" "write:$WORK, which holds all of the workload's home"
    lacks "$output" "too wide"
    confined "${JOB[@]}"
    checked "${JOB[@]}"
}

@test "a temporary working directory that holds HOME is not named" {
    need_landlock 1
    as_user mkdir home
    as_user touch a b c d
    SETTINGS+=(TMPDIR="$WORK" HOME="$PWD/home")
    JOB=(cat a b c d)
    fits
    contains "$(rules)" ' read:$PWD/a '
    lacks "$(rules)" TMPDIR
}

thread_name() {
    fits
    contains "$SAID" "names a thread"
    [[ ! $(rules) =~ write:/proc|read:/proc\  ]]
    run -0 checked "${JOB[@]}"
    contains "$output" "names a thread"
}

@test "naming a thread grants nothing in /proc" {
    need_landlock 1
    python 'done = threading.Event(); thread = threading.Thread(target=done.wait); thread.start()
libc.pthread_setname_np(ctypes.c_ulong(thread.ident), b"worker"); done.set()'
    with_each_backend thread_name
}

@test "any inherited stream can be reopened, in its own direction" {
    need_landlock 1
    as_user touch out/one out/two
    learn access_do write /dev/fd/7 7>out/one
    lacks "$(rules)" out
    same "$(confined access_do write /dev/fd/7 read /dev/fd/7 write out/one 7>out/two)" "ok EACCES EACCES"
    checked access_do write /dev/fd/7 7>out/two
}

@test "check passes a stale bytecode cache, which run does not let the job write" {
    need_landlock 1
    as_user touch helper.py
    JOB=(python3 -Sc 'import helper')
    as_user "${JOB[@]}"
    trace "${JOB[@]}"
    generate --allow openat --allow mkdir --allow rename --allow unlink
    rm -r __pycache__
    confined "${JOB[@]}"
    [[ ! -e __pycache__ ]]
    checked "${JOB[@]}"
}
