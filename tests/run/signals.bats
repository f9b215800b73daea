#!/usr/bin/env bats
# Signals, job control and inheritance, under both snug trace and snug run.
# The scenarios and their expectations are in drivers/job.py.

load ../lib/helpers

traced() {
    python3 "$ROOT/tests/drivers/job.py" "$1" \
        snug trace --backend ptrace -o t.json --
}

confined() {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls":
           [{"names": ["acct"], "action": "SCMP_ACT_KILL_PROCESS"}]}' >p.json
    python3 "$ROOT/tests/drivers/job.py" "$1" snug run -p p.json --
}

both() {
    traced "$1"
    confined "$1"
}

trace_is_whole() {
    jq -e '.workloads[0] | .calls > 0 and (has("incomplete") | not)' t.json
}

@test "a signal to snug alone reaches the tool once" {
    both to_snug
}

@test "a signal to the process group reaches the tool once" {
    both to_group
}

@test "a signal to the process group reaches a tool that left the group" {
    both to_group_that_tool_left
}

@test "signals to the group, to snug and to the tool are not confused" {
    both to_each_in_turn
}

@test "real-time signals keep their count and their value" {
    both queued
}

@test "two quick signals to the process group reach the tool at most twice" {
    both twice_to_group
}

@test "a signal to snug is not merged with one to the group that the tool has handled" {
    both to_snug_in_answer
}

@test "a real-time signal to snug is not taken for the next one to the group" {
    both queued_ahead_of_group
}

@test "SIGCONT just after SIGTSTP leaves the job running" {
    both stop_and_continue_at_once
}

@test "SIGTSTP just after SIGCONT leaves the job stopped" {
    both continue_and_stop_at_once
}

@test "Ctrl-C, Ctrl-backslash and a resize reach the tool once" {
    both from_terminal
}

@test "snug dies of the signal that it passed on, and still writes the trace" {
    both fatal
    trace_is_whole
}

@test "Ctrl-C ends the job with SIGINT and leaves a whole trace" {
    both ctrl_c
    trace_is_whole
    contains "$(traced_names t.json)" " getsid "
}

@test "Ctrl-C ends the wait for a daemon and keeps the command's status" {
    both ctrl_c_after_command
    trace_is_whole
    contains "$(traced_names t.json)" " setsid "
}

@test "Ctrl-Z stops the job and fg continues it" {
    both ctrl_z
    trace_is_whole
}

@test "Ctrl-Z and fg work on a pipeline" {
    both ctrl_z_pipeline
}

@test "after Ctrl-Z a child can still tidy up before it stops" {
    both ctrl_z_with_tidying
}

@test "a stopped job can be killed as a shell kills it" {
    both ctrl_z_then_kill
    trace_is_whole
}

@test "a background job that reads the terminal stops until fg" {
    both background_read
}

@test "snug stops with the tool, and SIGCONT to either continues both" {
    both stop_tool
}

@test "snug stops with a tool that suspends itself" {
    both stop_self
}

@test "the group can be stopped and continued" {
    both stop_group
}

@test "a stopped group can be continued through snug alone" {
    both stop_group_continue_snug
}

@test "SIGKILL of a stopped tool ends snug" {
    both stop_and_kill_tool
    trace_is_whole
}

@test "stopping the tool alone leaves its children running" {
    both stop_parent_only
}

@test "stopping the tool alone leaves its children running after an ignored Ctrl-Z" {
    both stop_parent_after_ignored_ctrl_z
}

@test "SIGKILL of snug kills the tree, daemons included" {
    both kill_snug
    [ ! -e t.json ]
}

@test "ignored signals and the signal mask are inherited unchanged" {
    both dispositions
}

@test "the tool gets the caller's descriptors and none of snug's" {
    both descriptors
}

@test "the tool does not get the descriptor of a streamed trace or report" {
    local driver=$ROOT/tests/drivers/job.py

    confined descriptors
    python3 "$driver" descriptors snug run -p p.json --report /dev/null --
    python3 "$driver" descriptors snug trace --backend ptrace -o /dev/null --
}
