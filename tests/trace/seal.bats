#!/usr/bin/env bats
# The late filter: it passes what a trace holds already, and nothing else.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load ../lib/tracing
load ../lib/ptrace
load ../lib/seal

# A step named repeat makes 6,000 calls.
was_sealed() {
    holds '.workloads[-1] | [.callsLowerBound, .calls < 3000]' '[true,true]'
    is_whole
}

was_stepped() {
    holds '.workloads[-1].calls > 6000' true
    is_whole
}

marks_are() {
    same "$(marks_in t.json)" "$1"
}

@test "the summary, the trace and show say that the count is a lower bound" {
    run -0 trace -- seal_work repeat
    contains "$output" "snug: traced at least "
    was_sealed
    contains "$(snug show t.json)" "count of calls in workload 'seal_work' is a lower bound"
    trace --append -- true
    same "$(snug show --format json t.json | jq -c '[.workloads[].callsLowerBound]')" '[true,null]'
}

@test "--seal-after never counts every call" {
    trace --seal-after never -- seal_work repeat
    local once=$(($(jq '.workloads[0].calls' t.json)))
    run -0 trace --seal-after never -- seal_work repeat repeat
    lacks "$output" "at least"
    # The loader calls munmap once or twice, by where libc lands.
    holds ".workloads[0] | [.callsLowerBound, (.calls - $once - 6001 | fabs) <= 1]" '[null,true]'
}

@test "--seal-after takes a number or never" {
    local bad
    for bad in 0 -1 -18446744073709551615 4294967296 5x soon; do
        run -125 trace --seal-after "$bad" -- true
        contains "$output" "--seal-after takes a number of calls or 'never', not '$bad'"
    done
    trace --seal-after 30000 -- seal_work repeat
    holds '.workloads[0].callsLowerBound' null
}

@test "sealing leaves registers, the signal mask and memory as they were" {
    run -0 --separate-stderr trace -- seal_work status VmSize block status SigBlk status VmSize \
        repeat status SigBlk status VmSize
    was_sealed
    same "${lines[*]:3}" "${lines[*]:1:2}"
    never_saw seccomp
}

@test "what is new after sealing is recorded: in the task, an older thread, a child and another program" {
    trace -- seal_work waiter mark 1 repeat mark 2 release 3 fork mark 4 exec seal_work mark 5 repeat
    was_sealed
    marks_are "1 2 3 4 5"
    holds '[.calls[] | select(.name == "ioctl") | .site.stack | length > 0] | unique' '[true]'
}

@test "an id that is zero is not taken for one that was not" {
    trace -- seal_work limit 1 repeat limit 0
    was_sealed
    holds '[.calls[] | select(any(.args[]?; .text | test("CORE"))) | .args | length] | sort' '[2,3]'
}

@test "a call that had always failed is still watched for a success" {
    trace -- seal_work mkdir absent/one repeat
    holds '.calls[] | select(.name == "mkdirat") | .failed' '"ENOENT"'
    trace -- seal_work mkdir absent/one repeat mkdir two
    was_sealed
    holds '.calls[] | select(.name == "mkdirat") | .failed' null
}

# bats test_tags=toolchain
@test "a library that is loaded after sealing gives its imports" {
    echo 'int sysinfo(void *); int f(void) { return sysinfo(0); }' | cc -shared -fPIC -o late.so -x c -
    trace -- seal_work repeat
    holds '.imports | index("sysinfo")' null
    trace -- seal_work repeat library ./late.so
    was_sealed
    holds '.imports | index("sysinfo") != null' true
}

@test "a probe of nscd is told from a real socket after sealing" {
    local purposes='[.calls[] | select(.name == "socket" or .name == "connect") | .purpose != null] | sort'

    trace -- seal_work nscd 0 repeat nscd 0
    holds "$purposes" '[true,true]'
    trace -- seal_work nscd 0 repeat nscd 1
    was_sealed
    holds "$purposes" '[false,false,true,true]'
    trace -- seal_work nscd 1 repeat nscd 0
    holds "$purposes" '[false,false,true,true]'
}

@test "a call that the tool's own filter refuses after sealing is recorded, in each thread" {
    trace -- seal_work waiter repeat refuse-marks mark 1 release 2 fork mark 3
    was_sealed
    marks_are "1 2 3"
}

@test "a process with a filter of its own is not sealed, and nor is its child" {
    trace -- seal_work forbid-filters repeat fork repeat mark 1
    was_stepped
    holds '.workloads[0].callsLowerBound' null
    marks_are 1
}

@test "a filter that another thread loads during the seal does not kill for it" {
    trace --seal-after 20 -- seal_work race-filter 64
    holds '.workloads[0].callsLowerBound' true
    holds '[.calls[] | select(.name == "seccomp") | .failed]' '[null]'
}

@test "inside another filter nothing is sealed, and a refused call is recorded" {
    seal_work refuse-marks exec "${TRACE[@]}" -o t.json -- seal_work repeat mark 1
    was_stepped
    holds '.workloads[0].callsLowerBound' null
    marks_are 1
}

@test "a process that cannot be sealed is stepped to its end" {
    run -0 trace -- seal_work forbid-mappings repeat mark 1
    contains "$output" "seal_work cannot be sealed"
    was_stepped
    holds '.workloads[0].callsLowerBound' null
    marks_are 1
    ((EUID != 0)) || TRACE=(setpriv --bounding-set -sys_ptrace "${TRACE[@]}")
    trace -- seal_work hide-memory repeat mark 2
    was_stepped
    marks_are 2
}

@test "an i386 call in a 64-bit program is not used for sealing" {
    [[ $(run_call i386 20) == ok ]] || skip "needs i386 calls"
    trace -- seal_work repeat-as-i386 mark 1
    was_stepped
    holds '[.calls[] | select(.abi != "x86_64") | .name]' '["getppid"]'
    marks_are 1
}

@test "a call through the vsyscall page is recorded" {
    grep -q vsyscall /proc/self/maps || skip "needs the vsyscall page"
    trace -- seal_work vsyscall
    saw time
}

@test "under root, sealing does not set no_new_privs" {
    need_root
    run -0 --separate-stderr trace -- seal_work repeat status NoNewPrivs
    was_sealed
    same "$output" 0
}

@test "a process that makes few calls a second is left unsealed" {
    # Sealed during the slow calls, it would stop for each of the quick ones.
    trace --seal-after 20 -- seal_work repeat-slowly 50 repeat
    was_sealed
}

@test "a shell that keeps starting new programs leaves them their own filters" {
    local number
    for number in {1..30}; do
        cp /bin/true "true$number"
    done
    # shellcheck disable=SC2016 # for the inner shell
    trace --seal-after 100 -- sh -c 'for program in ./true*; do $program >/dev/null; done; seal_work repeat; :'
    was_sealed
}

@test "short processes of one program are sealed too" {
    # shellcheck disable=SC2016 # for the inner shell
    local loop=(--only seal_work -- sh -c 'for i in $(seq 20); do seal_work repeat-briefly; done')

    trace --seal-after never "${loop[@]}"
    local all=$(($(jq '.workloads[0].calls' t.json)))
    trace "${loop[@]}"
    holds ".workloads[0].calls < $all / 2" true
}

@test "--only and --append let no other program's or workload's pattern pass" {
    cp "$PROGRAMS/seal_work" tool
    trace -- seal_work mark 1
    trace --append --only tool -- seal_work mark 2 mark 3 repeat exec ./tool repeat mark 1 mark 2
    was_sealed
    marks_are "1 2"
    holds '[.calls[] | select(.name == "ioctl") | .workloads]' '[[0,1],[1]]'
}

@test "--access records a file that is used after sealing" {
    trace --access -- seal_work mkdir early repeat mkdir late
    was_sealed
    contains "$(jq -c '.workloads[0].access' t.json)" /late
}

@test "no mark or signal is lost in a storm of forks, signals and stops" {
    run -0 --separate-stderr trace --seal-after 20 -- seal_work storm 30
    storm_was_whole "$output" t.json
}
