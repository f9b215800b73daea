#!/usr/bin/env bats
# The fixtures are a real kernel's records: of /opt/bin/dd calling getppid and
# socket, and of "/opt/bin/odd name" calling uname.

load ../lib/helpers

LOGS=$ROOT/tests/fixtures/logs

setup() {
    cd "$BATS_TEST_TMPDIR" && cp "$LOGS"/*.log .
}

# Usage: mends NAMES GEN-ARGUMENT...   Leaves gen's messages in $output.
mends() {
    rm -f p.json
    run -0 snug gen -o p.json "${@:2}"
    same "$(jq -r '[(.syscalls + .["x-snug"].syscalls)[]
                    | select(.["x-origin"] == "event") | .names[]]
                   | unique | join(" ")' p.json)" "$1"
}

# Usage: restamp TEXT   The records, with that in place of dmesg's own start.
restamp() {
    sed -E "s/^.*audit: type=1326 (audit\([0-9.:]*\)): /$1/" dmesg.log
}

# Usage: reads_whole FILE
reads_whole() {
    cat "$1"
    mends "getppid socket uname" "$1"
    contains "$output" "2 programs, /opt/bin/dd and /opt/bin/odd name; --only"
}

@test "dmesg, syslog, auditd and the journal give the same calls" {
    local start
    reads_whole dmesg.log
    reads_whole ausearch-i.log
    for start in \
        'audit: type=1326 \1: ' \
        '[Tue Dec 29 05:45:00 2026] audit: type=1326 \1: ' \
        '<5>[ 5023.549962 <    0.054010>] audit: type=1326 \1: ' \
        '2026-12-29T05:45:00,549962+00:00 audit: type=1326 \1: ' \
        'Dec 29 05:45:00 host kernel: [ 5023.549962] audit: type=1326 \1: ' \
        'Dec 29 05:45:00 host audit[19061]: SECCOMP ' \
        'SECCOMP ' \
        'type=SECCOMP msg=\1: ' \
        '----\ntime->Tue Dec 29 05:45:00 2026\nnode=host type=SECCOMP msg=\1: '; do
        restamp "$start" >log
        reads_whole log
    done
    restamp 'type=SECCOMP msg=\1: ' |
        sed 's/$/\x1dAUID="unset" UID="root" ARCH=x86_64 SYSCALL=other/' >log
    reads_whole log
    sed 's/$/\r/' dmesg.log >log
    reads_whole log
}

@test "so do their JSON forms" {
    restamp 'SECCOMP ' | jq -cR '{__CURSOR: "s=1", MESSAGE: ., _COMM: "x"}' >log
    reads_whole log
    jq . log >pretty
    reads_whole pretty
    jq -Rn '{dmesg: [inputs | {pri: 5, msg: .}]}' dmesg.log >log
    reads_whole log
}

@test "unrelated lines, comments and a search for the type are no records" {
    {
        echo '[    0.000000] Linux version 6.1.0'
        echo 'sudo: root : COMMAND=/usr/bin/grep type=1326 /var/log/kern.log'
        echo 'type=SYSCALL msg=audit(1.0:1): arch=c000003e syscall=101 comm="dd"'
        printf '\0\0\xff'
        sed '2s/^/# /' dmesg.log
    } >log
    mends "getppid uname" log
}

@test "--only takes a path, a file's name or a comm, and counts the rest" {
    local log
    for log in dmesg.log ausearch-i.log; do
        mends "getppid socket" --only /opt/bin/dd "$log"
        contains "$output" "left out 1 record of"
        lacks "$output" "picks one"
        mends uname --only "odd name" "$log"
    done
    # The hex is "/new (deleted)".
    sed -e '1s/comm="dd"/comm="a-very-long-scr"/' \
        -e '2s/exe="[^"]*"/exe=2F6E6577202864656C6574656429/' dmesg.log >log
    mends getppid --only a-very-long-script.py log
    mends socket --only /new log
    run ! snug gen --only /bin/dd dmesg.log
    contains "$output" "no seccomp record of /bin/dd; its records are of /opt/bin/dd and"
}

@test "a tool cannot name another call through its comm" {
    sed 's/comm=dd/comm= syscall=ptrace/' ausearch-i.log >log
    mends "getppid socket uname" log
}

@test "each architecture has its own numbers and names" {
    mends "" dmesg-compat.log
    contains "$output" "events of i386 and x32 calls are left out"
    local row arch syscall name
    for row in "c00000b7 63 read" "aarch64 newfstat fstat" \
        "x86_64 pread pread64" "x86_64 getdents getdents" \
        "aarch64 getdents getdents64" "x86_64 unknown-syscall(451) cachestat"; do
        read -r arch syscall name <<<"$row"
        sed -n "1s/arch=.* compat/arch=$arch syscall=$syscall compat/p" dmesg.log >log
        mends "$name" log
    done
    for row in "40000028 syscall=20" "armeb syscall=llseek"; do
        sed -n "1s/arch=.* compat/arch=$row compat/p" dmesg.log >log
        mends "" log
        contains "$output" "events of arm calls are left out"
    done
}

@test "a record that is cut short or malformed is an error with its line" {
    local damage
    for damage in 's/ compat=.*//' 's/ auid=.*//' 's/^.* sig=/ sig=/' \
        's/ exe=[^ ]*//' 's/syscall=41/syscall=4x/' 's/syscall=41/syscall=/' \
        's/syscall=41/syscall=99999999999/' 's/c000003e/80000016/' \
        's/c000003e/c00000b7/' '{N;s/ compat=[^\n]*\n//}'; do
        sed "2$damage" dmesg.log >log
        run ! snug gen log
        contains "$output" "log: line 2: "
        ((${#lines[@]} >= 2))
    done
}

@test "dropped records get a warning" {
    local line
    mends "getppid socket uname" dmesg.log
    lacks "$output" dropped
    for line in "kauditd_printk_skb: 121 callbacks suppressed" \
        "audit: audit_lost=3 audit_rate_limit=0 audit_backlog_limit=64"; do
        sed "1a [ 5023.440000] $line" dmesg.log >log
        mends "getppid socket uname" log
        contains "$output" "log: line 2: the kernel dropped records"
    done
}

@test "a record of the container runtime is pointed out, even if left out" {
    sed '1s|comm="dd" exe="[^"]*"|comm="runc:[2:INIT]" exe="/"|' dmesg.log >log
    mends socket --only dd log
    contains "$output" "log: line 1: this record is the container runtime's own"
}

@test "a log with no record says so" {
    local line
    for line in '[    0.000000] Command line: quiet' '-- No entries --' \
        'Dec 29 05:45:00 host kernel: eth0: up' '{"__CURSOR":"s=1","MESSAGE":"up"}' \
        'type=DAEMON_START msg=audit(1.0:1): op=start'; do
        echo "$line" >log
        run ! snug gen log
        contains "$output" "log has no seccomp record"
    done
}
