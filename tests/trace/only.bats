#!/usr/bin/env bats
# snug trace --only, with the ptrace back end.
# shellcheck disable=SC2016 # Scripts in single quotes are for the workload.

load ../lib/helpers
load ../lib/tracing
load ../lib/ptrace

@test "--only with a path records that program alone, without its exec" {
    mkdir other
    cp "$PROGRAMS/trace_work" tool
    cp tool other/tool
    trace -- ./tool call getsid
    local direct
    direct=$(jq -c '[.workloads[0].calls, .calls]' t.json)

    run -4 trace --only ./tool -- \
        sh -c 'other/tool call times; (cd other; ../tool call getsid); other/tool call getcpu; exit 4'
    holds '[.workloads[0].calls, .calls]' "$direct"
    holds '.workloads[0].label' '"tool"'
    programs_are tool
}

@test "--only with a bare name matches any directory, and whole names only" {
    mkdir a b
    for copy in a/tool b/tool a/tools a/mytool; do
        cp "$PROGRAMS/trace_work" "$copy"
    done
    trace --only tool -- \
        sh -c 'a/tool call getsid; b/tool call times; a/tools call getcpu; a/mytool call getcpu'
    saw getsid
    saw times
    never_saw getcpu
    programs_are "tool tool"
}

@test "--only follows symbolic links, both in the option and at the exec" {
    ln -s "$PROGRAMS/trace_work" link
    trace --only ./link -- sh -c 'trace_work call getsid'
    saw getsid
    trace --only "$PROGRAMS/trace_work" -- sh -c './link call times'
    saw times
    trace --only link -- sh -c './link call getcpu; trace_work call times'
    saw getcpu
    never_saw times
}

@test "--only matches a script, and not others with the same interpreter" {
    mkdir sub
    script wanted 'trace_work call getsid'
    script unwanted 'trace_work call times'
    for only in ./wanted wanted "$PWD/wanted"; do
        trace --only "$only" -- sh -c './unwanted; cd sub; ../wanted; ../unwanted'
        saw getsid
        never_saw times
    done
}

@test "--only matches a program that is built and rebuilt during the run" {
    trace --only ./tool -- sh -ec '
        cp "$PROGRAMS/trace_work" tool; ./tool call getsid
        mv tool old; ./old call getcpu
        cp old tool; ./tool call times'
    saw getsid
    saw times
    never_saw getcpu
}

@test "--only records descendants, and not siblings" {
    cp "$PROGRAMS/trace_work" tool
    trace --only ./tool -- sh -c './tool spawn trace_work thread; trace_work call times'
    saw getsid
    saw execve
    never_saw times
    programs_are "tool trace_work"
}

@test "--only matches an exec from a thread" {
    cp "$PROGRAMS/trace_work" tool
    trace --only ./tool -- trace_work thread-exec ./tool call getsid
    saw getsid
    never_saw execve
    programs_are tool
}

@test "--only matches a program that may be executed but not read" {
    install -m 111 "$PROGRAMS/trace_work" tool
    for only in tool ./tool; do
        trace --only "$only" -- sh -c './tool thread; trace_work call times'
        saw getsid
        never_saw times
    done
}

@test "--only leaves out the suite's child whose parent was killed as it forked" {
    run -0 trace --only true -- sh -c '/bin/true; trace_work orphans; trace_work orphans'
    never_saw getsid
    lacks "$output" "killed as it forked"
}

@test "--only says so of such a child if it may be the tool's" {
    script tool 'trace_work call times'
    for _ in {1..20}; do
        run -0 trace --only tool -- sh -c './tool; trace_work orphans'
        if [[ $output == *"killed as it forked"* ]]; then
            return
        fi
        never_saw getsid
    done
    skip "no birth went unreported"
}

@test "--only is an error if the program never ran" {
    echo earlier >t.json
    for only in trace_work ./absent; do
        run -125 trace --only "$only" -- true
        contains "$output" "$only never ran, so snug saw none of its calls"
    done
    same "$(<t.json)" earlier
}
