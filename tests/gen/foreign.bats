#!/usr/bin/env bats
# A profile that snug did not write means the same after gen.

load ../lib/helpers
load ../lib/foreign

@test "64-bit values are exact, in run and through gen" {
    deny_list "$(entry 1 "0 EQ $ALL_BITS")" "$(entry 2 '0 EQ 9007199254740993')" \
        "$(entry 3 "0 EQ $TOP_BIT")"
    set -- getppid,{-1=EPERM,-2=ok,0xffffffff=ok} \
        getppid,{0x20000000000001=ENOENT,0x20000000000000=ok} \
        getppid,{0x8000000000000000=ESRCH,0x7fffffffffffffff=ok}
    gives "$@"
    snug gen -o p.json p.json
    gives "$@"
}

@test "a refused socket call stays refused through socketcall, in run and through gen" {
    need_i386
    MEMBERS=$TWO_ABIS deny_list '{"name": "socket", "action": "SCMP_ACT_ERRNO"}'
    gives i386:359=EPERM i386:102,1=EPERM i386:102,2=EFAULT
    snug gen -o p.json p.json
    gives i386:359=EPERM i386:102,1=EPERM
}

@test "--deny closes the way through socketcall too" {
    need_i386
    MEMBERS=$TWO_ABIS deny_list
    snug gen --deny socket -o p.json p.json
    gives i386:359=killed i386:102,1=killed
}

# Usage: survive_gen PROFILE...
survive_gen() {
    local file calls
    # Calls 335 and 336 bypass every filter.
    mapfile -t calls < <(seq 0 334 && seq 337 480)
    for file; do
        echo "$file"
        probe_shield snug run -p "$file" -- probe_call --shielded "${calls[@]}" >before
        snug gen --runtime none -o p.json "$file"
        probe_shield snug run -p p.json -- probe_call --shielded "${calls[@]}" >after
        [[ $(wc -l <before) == "${#calls[@]}" ]]
        grep -qvx ok before
        diff <(grep -nx ok before) <(grep -nx ok after)
    done
}

@test "Docker's and Podman's layouts allow the same calls after gen" {
    survive_gen "$LAYOUTS"/{docker,podman}.json
}

@test "every published profile loads, and allows the same calls after gen" {
    need_data
    survive_gen "$DATA"/{,recent/}*.json
}
