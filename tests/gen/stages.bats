#!/usr/bin/env bats
# snug gen --stages, and what show, audit and diff make of its profile.

load ../lib/helpers
load ../lib/stages

@test "--stages says what it takes away, and leaves what engines read as it was" {
    staged mark:1 listen wait mark:2
    contains "$(<gen.err)" "only at start-up: bind, ioctl(0x7e000001), listen"
    contains "$(<gen.err)" "an engine cannot"
    diff <(jq 'del(.["x-snug"] | .stages, .version)' staged.json) <(jq 'del(.["x-snug"].version)' whole.json)
    same "$(jq '.["x-snug"].version' staged.json)" 2
}

@test "a profile keeps its stage through gen, until --no-stages" {
    local action
    for action in kill errno log; do
        GEN="--on-violation $action --deny getrandom" staged mark:1 listen wait mark:2
        snug gen -o again.json staged.json
        diff staged.json again.json
        snug gen --no-stages -o again.json staged.json
        diff whole.json again.json
    done
    run -0 snug gen -o staged.json life.trace.json
    contains "$output" "the serving stage"
    run -2 snug gen --stages --no-stages life.trace.json
}

@test "--allow and --deny change both stages" {
    staged listen wait mark:2
    snug gen --allow sync --deny 'ioctl(0x7e000002)' -o staged.json staged.json
    contains "$(serving_names staged.json)" " sync "
    lacks "$(<staged.json)" "0x7e000002): a workload"
}

@test "the whole life's rules trigger the stage's margin" {
    staged signal:10 listen wait
    jq -e '[.calls[] | select(.name == "rt_sigreturn" and .serving)] == []' life.trace.json
    snug run -p staged.json -- stage_work listen wait signal:10
    GEN="--fit exact" staged signal:10 listen wait
    lacks "$(serving_names staged.json)" " rt_sigreturn "
}

@test "a threaded glibc server can still load a library" {
    staged thread end join listen wait
    run -0 snug show --format json staged.json
    contains "$(jq -c .servingCapabilities <<<"$output")" "mmap(PROT_EXEC)"
}

@test "gen warns of a life without a reload or a stop" {
    staged listen wait fork end reap
    contains "$(<gen.err)" "no workload reloaded the server"
    contains "$(<gen.err)" "no workload stopped the server"
    staged listen wait
    lacks "$(<gen.err)" "no workload stopped"
    staged listen wait fork end reap signal:1 signal:15
    lacks "$(<gen.err)" "no workload"
}

@test "a trace that cannot give a stage gets a clear error" {
    staged listen wait
    jq 'del(.workloads[].server, .calls[].serving)' life.trace.json >old.json
    run -2 snug gen --stages -o p.json life.trace.json old.json
    contains "$output" "old.json: workload 'stage_work' does not say which calls came while serving"
    contains "$output" "trace it again"
    run -2 snug gen -o p.json staged.json old.json
    run -0 snug check -p staged.json old.json
    contains "$output" "the serving stage is not checked"
    snug trace --backend ptrace -o tool.json -- stage_work wait
    run -2 snug gen --stages -o p.json tool.json
    contains "$output" "no workload listened"
    snug trace --backend ptrace -o deaf.json -- stage_work listen
    run -2 snug gen --stages -o p.json deaf.json
    contains "$output" "no workload waited after it listened"
    [[ ! -e p.json ]]
}

@test "an input without stages widens the serving stage, and gen says so" {
    staged listen wait
    run -0 snug gen -o merged.json staged.json whole.json
    contains "$output" "an input profile has no stages"
    contains "$output" "the serving stage takes nothing away"
    snug trace --backend ptrace -o tool.json -- stage_work mark:1
    run -0 snug gen -o merged.json staged.json tool.json
    contains "$output" "allowed at start-up alone"
}

@test "a stage that snug does not understand is an error" {
    local edit
    staged listen wait
    for edit in '.[0].from = "exec"' '. + .' 'del(.[0].syscalls)' '.[0].program = "x"' '.[0]'; do
        jq ".[\"x-snug\"].stages |= ($edit)" staged.json >bad.json
        run -125 snug run -p bad.json -- stage_work
        contains "$output" bad.json
        contains "$output" stages
    done
}

@test "every form that cannot switch says so" {
    local format
    snug trace --backend ptrace --access -o t.json -- stage_work listen wait
    for format in bpf kubernetes systemd apparmor; do
        run -0 snug gen --stages --format "$format" -o out t.json
        contains "$output" "this format cannot switch to the serving stage"
        rm out
    done
}

@test "the C form's second function takes start-up's calls from every thread" {
    local compiler
    snug trace --backend ptrace -o t.json -- stage_work thread pass end listen wait post join
    snug gen --stages --format c -o filter.c t.json
    for compiler in clang gcc; do
        "$compiler" -Wall -Wextra -Wmissing-prototypes -Werror -O2 -c filter.c
    done
    cc -D_GNU_SOURCE -pthread -o confined "$ROOT/tests/workloads/stage_work.c" filter.o -lseccomp
    run -0 snug gen --stages --deny seccomp --format c -o other.c t.json
    contains "$output" "the C form also allows the seccomp call"
    ./confined second:22 first listen wait socket second wait second:114
    run -159 ./confined first mark:1
    run -159 ./confined first listen second socket
    run -159 ./confined first thread pass socket end second post join
}

@test "a translated trace keeps its stages" {
    need_x86_64
    staged listen wait
    snug gen --stages --arch aarch64 --fit exact -o arm.json life.trace.json
    same "$(serving_names arm.json)" " exit_group ppoll "
}

@test "show and audit give both stages" {
    staged listen wait mark:2
    run -0 snug show --format json staged.json
    contains "$(jq -c .capabilities <<<"$output")" '"listen"'
    contains "$(jq -c .startUpOnly <<<"$output")" '"listen"'
    contains "$(jq -c .servingCapabilities <<<"$output")" "ioctl(0x7e000002)"
    lacks "$(jq -c .servingCapabilities <<<"$output")" '"listen"'
    run -0 snug show --format json life.trace.json
    contains "$(jq -c .startUpOnly <<<"$output")" '"listen"'
    lacks "$(jq -c .startUpOnly <<<"$output")" 0x7e000002
    jq '.syscalls += [{names: ["waitid"], action: "SCMP_ACT_ALLOW"}]' staged.json >edited.json
    snug gen --allow ptrace -o both.json edited.json
    run snug audit --format json both.json
    same "$(jq -c '.entryPoints[] | select(.entryPoint == "waitid") | [.snugRun, .serving]' <<<"$output")" \
        '["open","closed"]'
    same "$(jq -c '[.findings[] | select(.through[] | test("^(ptrace|socket)")) | .where[-1]] | unique' \
        <<<"$output")" '["container","while serving"]'
}

@test "diff counts a lost or wider stage as a widening" {
    staged listen wait
    snug diff whole.json staged.json
    snug diff staged.json staged.json
    run -1 snug diff staged.json whole.json
    contains "$output" "the serving stage is lost"
    jq '.["x-snug"].stages[0].syscalls += [{names: ["bind"], action: "SCMP_ACT_ALLOW"}]' staged.json >wider.json
    run -1 snug diff --format json staged.json wider.json
    same "$(jq -c '.changes[] | [.change, .what, .where]' <<<"$output")" '["added","bind",["while serving"]]'
}

@test "a stage that is written by hand is judged together with the whole life" {
    jq -n '{defaultAction: "SCMP_ACT_ALLOW", syscalls: [{names: ["waitid"], action: "SCMP_ACT_ERRNO"}]}' >old.json
    jq '.["x-snug"] = {version: 2, stages: [{from: "ready",
        syscalls: [{names: ["socket"], action: "SCMP_ACT_KILL_PROCESS"}]}]}' old.json >new.json
    run -159 snug run -p new.json -- stage_work listen wait socket
    run snug diff --format json old.json new.json
    same "$(jq -c '[.wider, (.changes[] | select(.where == ["while serving"]).what)]' <<<"$output")" \
        '[false,"there is a serving stage","socket"]'
    run snug audit --format json new.json
    same "$(jq -r '.entryPoints[] | select(.entryPoint == "waitid").serving' <<<"$output")" closed
    same "$(snug show --format json new.json | jq -c '[.startUpOnly[].calls[]]')" '["socket"]'
}
