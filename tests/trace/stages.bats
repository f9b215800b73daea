#!/usr/bin/env bats
# Which calls a trace counts as made while serving.

load ../lib/helpers
load ../lib/stages

# Usage: serves MARKS STEP...   With each back end, and with early sealing.
serves() {
    local how ways=("ptrace --seal-after never" ptrace "ptrace --seal-after 5")
    ((EUID != 0)) || [[ ! -r /sys/kernel/btf/vmlinux ]] || ways+=(ebpf)
    : >lives
    for how in "${ways[@]}"; do
        rm -f t.json
        # shellcheck disable=SC2086 # The options are meant to split.
        snug trace --backend $how -o t.json -- stage_work "${@:2}"
        same "$how: $(serving_marks t.json)" "$how: $1"
        jq -cS '.workloads[0].server' t.json >>lives
    done
    same "$(sort -u lives | wc -l)" 1
    LIFE=$(head -n 1 lives)
}

@test "a process is ready at its first wait after a listen, of whatever kind" {
    local kind
    for kind in 0 1 2 3; do
        serves "1 4" mark:1 "wait:$kind" mark:2 listen mark:3 "wait:$kind" mark:4 mark:1
    done
    same "$LIFE" '{"ready":true,"reloaded":false,"stopped":false}'
    same "$(jq .version t.json)" 2
}

@test "any listen in the tree counts, each process is ready by itself, and a fork inherits that" {
    serves "2 3 4" fork listen end reap fork mark:1 wait mark:2 fork mark:3 exec mark:4 end reap end reap mark:5
}

@test "a call counts as serving if another thread could have been ready before it" {
    serves "2 4 5" mark:1 thread mark:2 post pass:1 end pass mark:3 listen mark:4 wait post:1 join mark:5
    serves "2 3" mark:1 thread pass listen wait mark:3 end mark:2 post join
}

@test "a thread's opening of the listener counts only beside another use of sockets" {
    local names='[.calls[] | select(.serving).name | select(test("^(socket|bind|listen)$"))] | unique | join(" ")'
    serves "" thread listen end join wait
    same "$(jq -r "$names" t.json)" ""
    serves "" thread listen listen end join wait
    same "$(jq -r "$names" t.json)" "bind listen socket"
    serves "" thread socket connect end join listen wait
    same "$(jq -r "$names" t.json)" socket
}

@test "a launcher's thread does not make the server that it executes a serving one" {
    serves 2 thread exec mark:1 listen wait mark:2 end join
}

@test "a tool that never waits after a listen has no serving call" {
    serves "" thread mark:1 wait end join
    same "$LIFE" null
    serves "" thread mark:1 end join listen mark:2
    same "$LIFE" '{"ready":false,"reloaded":false,"stopped":false}'
}

@test "the late filter hides neither a listen, a wait, nor a call that is made again" {
    serves "1 3" mark:1 mark:2 wait repeat:50 listen mark:3 mark:4 repeat:50 wait mark:1 repeat:50 mark:3
    serves "1 2" mark:1 mark:2 mark:3 repeat:50 thread pass mark:1 end repeat:50 listen post join wait mark:2
    serves 1 mark:1 wait repeat:50 fork listen end reap wait mark:1
    run -0 --separate-stderr snug trace --backend ptrace --seal-after 20 -o sealed.json -- \
        stage_work filters repeat:99 filters listen repeat:99 filters wait repeat:99 filters
    same "$(xargs <<<"$output")" "1 2 3 4"
}

# The loader does not reach 20, so the only seal comes after the listen.
@test "the late filter does not hide a wait that a thread made before the listen" {
    snug trace --backend ptrace --seal-after 20 -o t.json -- \
        stage_work thread wait end join listen repeat:99 wait mark:1
    same "$(jq -c '.workloads[0] | [.callsLowerBound, .server.ready]' t.json)" '[true,true]'
    same "$(serving_marks t.json)" 1
}

@test "a trace says whether the server was reloaded and stopped" {
    serves "" signal:1 signal:15 listen wait
    same "$LIFE" '{"ready":true,"reloaded":false,"stopped":false}'
    serves "" listen wait signal:1
    same "$LIFE" '{"ready":true,"reloaded":true,"stopped":false}'
    serves "" listen wait signal:15
    same "$LIFE" '{"ready":true,"reloaded":false,"stopped":true}'
}

@test "with --only, each run of the program is a tree of its own" {
    snug trace --backend ptrace --only stage_work -o t.json -- \
        sh -c 'stage_work listen wait mark:1; stage_work wait mark:2 listen wait mark:3'
    same "$(serving_marks t.json)" "1 3"
}

@test "each workload keeps its own serving calls" {
    snug trace --backend ptrace --label a -o t.json -- stage_work mark:1 listen wait mark:2
    snug trace --backend ptrace --label b --append -o t.json -- stage_work mark:2 listen wait mark:1
    snug gen --stages --label b -o b.json t.json
    snug run -p b.json -- stage_work listen wait mark:1
    run -159 snug run -p b.json -- stage_work listen wait mark:2
}
