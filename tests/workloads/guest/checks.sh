# shellcheck shell=dash disable=SC2016 # Single quotes are for inner shells.
# What the guest does. Each check works in /results/CHECK, and only records:
# arm64.bats judges. What the host prepared is in /given.

# shellcheck source=tests/workloads/guest/recording.sh
. /recording.sh

# Usage: learn NAME TRACE-ARGUMENT...   Writes NAME.trace.json and NAME.json.
learn() {
    local name=$1

    shift
    record "$name.trace" snug trace -o "$name.trace.json" "$@"
    record "$name.gen" snug gen -o "$name.json" "$name.trace.json"
}

run_cases() {
    local name expected pair

    while read -r name expected; do
        learn "$name" --backend "$1" -- "/cases/$name"
        for pair in $expected; do
            record "$name.${pair%=*}" snug run -p "$name.json" -- "/cases/$name" "${pair%=*}"
        done
    done </given/cases
}

check_cases_ptrace() {
    run_cases ptrace
}

check_cases_ebpf() {
    run_cases ebpf
}

check_agreement() {
    local backend

    for backend in ptrace ebpf; do
        record "$backend" snug trace --backend "$backend" -o "$backend.json" -- sh -c '
            trace_work call getsid 100; trace_work vfork; trace_work spawn trace_work call times
            run_call ioctl -1 "TIOCSTI|BIT_32"; run_call socket AF_INET6 SOCK_DGRAM 0
            run_call setsockopt -1 IPPROTO_TCP TCP_NODELAY; run_call 9999; run_call -1
            ebpf_work openat2 cold; ebpf_work clone3 cold; exit 9'
        # Where a library lands decides how often the loader calls munmap.
        echo 0 >/proc/sys/kernel/randomize_va_space
        record "$backend.count" snug trace --backend "$backend" -o "$backend.count.json" \
            -- trace_work spawn run_call -1
        echo 2 >/proc/sys/kernel/randomize_va_space
        echo text >input
        record "$backend.access" snug trace --backend "$backend" --access -o "$backend.access.json" \
            -- sh -c 'cat input >output; mv output moved; rm moved; run_call'
    done
}

# Usage: run_bats FILE...   The guest has no compiler, and no Python.
run_bats() {
    # Where a library lands decides how often the loader calls munmap.
    PATH=/usr/bin:/bin BUILD=/build BATS_TEST_TIMEOUT=300 /usr/bin/env -C /source/tests/trace \
        setarch -R bats --tap --filter-tags '!toolchain' "$@"
}

check_sealing() {
    run_bats seal.bats >tap 2>&1
}

check_early_sealing() {
    SEAL_AFTER=5 run_bats trace.bats only.bats >tap 2>&1
}

check_violation() {
    learn stray --backend ptrace -- run_stray
    record clean snug run -p stray.json -- run_stray
    record stray snug run -p stray.json --report report.json -- run_stray inet
    record path snug run -p stray.json -- run_call 49 @/srv/place
    record alone snug run -p stray.json --no-supervise -- run_stray inet
    record denied snug run -p stray.json --on-violation errno -- run_call mkdirat AT_FDCWD @made 493
    record absent ls made
    record fits snug check -p stray.json -- run_stray
    record check snug check -p stray.json -o new.trace.json -- run_stray inet
    record gen snug gen -o mended.json stray.json new.trace.json
    record mended snug run -p mended.json -- run_stray inet
    record refused snug check -p /given/errno.json -- run_call getsid 0
}

# Handicapping the winner keeps the race close on any machine.
check_race() {
    local level=0 status process

    for _ in $(seq 60); do
        process=$(snug run -p /given/race.json -- race - \
            $((level > 0 ? 1 << level : -(1 << -level))) 2>/dev/null)
        status=$?
        echo "$process $status" >>runs
        level=$((status ? level - (level > -26) : level + (level < 26)))
    done
    # Records reach the log in order, so this one comes after all the others.
    snug run -p /given/race.json -- run_call getppid 2>/dev/null
    record log sh -c 'until dmesg | grep -q "run_call.* syscall=173 "; do sleep 0.1; done
                      dmesg | grep "type=1326.*comm=.race"'
}

# Usage: attach RECORDER STEP BACKEND SERVER...
attach() {
    local recorder=$1 step=$2 backend=$3 server child tracer call

    shift 3
    "$@" >"$step.log" &
    server=$!
    await ready "$step.log"
    read -r _ child _ <"$step.log"
    "$recorder" "$step" snug trace --backend "$backend" -o "$step.json" --pid "$server" &
    tracer=$!
    await 'attached\|cannot' "$step.err"
    kill -HUP "$server" "$child"
    kill -USR2 "$server"
    for call in getpriority getsid times; do
        await "$call" "$step.log"
    done
    kill -USR1 "$server"
    await getcpu "$step.log"
    kill -TERM "$child" "$server"
    wait "$server"
    echo $? >"$step.server"
    wait "$tracer"
}

check_attach() {
    attach record ptrace ptrace ebpf_server
    attach record ebpf ebpf ebpf_server
}

# The verifier sees another program for each kind of target.
check_cgroup() {
    local pod=/sys/fs/cgroup/pod tracer

    mount -t cgroup2 none /sys/fs/cgroup
    mkdir -p $pod/app /image
    cp -al /bin /lib /image
    record trace snug trace -o t.json --cgroup $pod &
    tracer=$!
    await 'attached\|refused' trace.err
    sh -c "echo \$\$ >$pod/app/cgroup.procs; exec unshare -m chroot /image trace_work call getsid"
    rmdir $pod/app $pod
    wait "$tracer"
    record client snug trace --container -o none.json -- true run
}

# Usage: record_in CGROUP STEP COMMAND...   As the user, and alone in the cgroup.
record_in() {
    local cgroup=$1 step=$2

    shift 2
    record "$step" sh -ec 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$cgroup" su user -c 'exec "$@"' -- sh "$@"
}

# check_cgroup has mounted the cgroups.
check_limits() {
    local run='snug run -p /given/errno.json' lent=/sys/fs/cgroup/lent
    local show='cd /sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup); pwd; cat memory.max memory.swap.max pids.max'

    mkdir $lent
    # shellcheck disable=SC2086 # The command is meant to split.
    {
        record root $run --memory 64M --processes 9 -- sh -c "$show"
        chown user $lent $lent/cgroup.procs $lent/cgroup.subtree_control
        record_in $lent lent $run --memory 64M --processes 9 -- sh -c "$show"
        record_in $lent memory $run --memory 32M --report memory.json -- sh -c 'limits_work take 64; sleep 60'
        record_in $lent files $run --memory 32M --report files.json --ephemeral -- cp /dev/zero /tmp/a
        record_in $lent within $run --processes 3 -- limits_work children 2
        record_in $lent processes $run --processes 3 --report processes.json -- limits_work children 3
        record_in $lent shared sh -c '"$@"; exit' sh $run --memory 32M --report shared.json -- limits_work take 64 nap 60000
        record_as_user once $run --memory 64M -- limits_work take 40 children 2 lend 500
        record_as_user timeout $run --timeout 1 -- sh -c 'kill -STOP $PPID $$'
    }
    record left sh -c "find /sys/fs/cgroup -name 'snug-*'; cat $lent/cgroup.subtree_control; rmdir $lent"
}

check_yama() {
    sysctl -q -w kernel.yama.ptrace_scope=1
    record_as_user id id -u
    record_as_user trace snug trace -o trace.json -- run_stray
    record_as_user gen snug gen -o stray.json trace.json
    record_as_user clean snug run -p stray.json -- run_stray
    record_as_user stray snug run -p stray.json -- run_stray inet
    attach record_as_user attach ptrace su user -c 'exec ebpf_server'
    sysctl -q -w kernel.yama.ptrace_scope=2
    record_as_user forbidden snug run -p stray.json -- run_stray
    record_as_user alone snug run -p stray.json --no-supervise -- run_stray
    sysctl -q -w kernel.yama.ptrace_scope=0
}

check_landlock() {
    local run='snug run -p files.json'

    mkdir in out
    echo text >in/file
    mkdir -p /srv
    echo hidden >/srv/secret
    chown -R user:user .
    record_as_user trace snug trace --access -o trace.json -- sh -c 'cp in/file out/first; run_call'
    # With nearly every syscall allowed, only the file rules can refuse.
    snug gen -o files.json /given/errno.json trace.json 2>gen.err
    snug gen -o port.json files.json --allow connect:8080 2>>gen.err
    # shellcheck disable=SC2086 # The command is meant to split.
    {
        record_as_user copy $run -- cp in/file out/file
        record_as_user read $run -- cat /srv/secret
        record_as_user write $run -- cp in/file elsewhere
        record_as_user truncate $run -- run_call 45 @in/file 0
        record_as_user open $run -- run_call openat AT_FDCWD @in/file 'O_RDONLY|O_TRUNC'
        record_as_user rewrite $run -- sh -c 'echo longer >out/again; echo new >out/again'
        record_as_user socket $run -- run_call socket AF_INET SOCK_STREAM 0
    }
    record_as_user check snug check -p files.json -- run_call socket AF_INET SOCK_STREAM 0
    record_as_user check_port snug check -p port.json -- run_call socket AF_INET SOCK_STREAM 0
    record_as_user port snug run -p port.json -- touch out/started
    record_as_user effort snug run -p port.json --best-effort -- \
        sh -c 'run_call socket AF_INET SOCK_STREAM 0; cat in/file /srv/secret'
}

check_ephemeral() {
    local run='snug run -p /given/errno.json --ephemeral'

    mkdir -p work/old kept
    echo before >work/file
    echo before >work/old/file
    chown -R user:user .
    cp /proc/mounts mounts.before
    # shellcheck disable=SC2086 # The command is meant to split.
    {
        record_as_user write $run --keep kept -- sh -c '
            echo after >work/file; echo new >/tmp/left; echo kept >kept/file; cat work/file /tmp/left'
        record_as_user remove $run -- sh -c 'rm work/old/file && ls work/old && echo empty; rmdir work/old'
        record_as_user system $run -- touch /results/left
        record_as_user stray snug run -p /given/race.json --ephemeral -- run_call getppid
        record_as_user group setsid sh -c 'trap "echo escaped" USR1; "$@"; :' sh $run -- \
            sh -c 'trap "echo own" USR1; kill -USR1 0'
    }
    record left ls /tmp/left /results/left
    cp /proc/mounts mounts.after
}

check_sandbox() {
    local backend run='snug run -p shell --allow connect:*.wild.test:8080'

    mkdir -p www conf
    echo page >www/index.html
    echo KEY >conf/key
    chown -R user:user .
    echo 'nameserver 127.0.0.1' >/etc/resolv.conf
    ip address add 198.51.100.1/32 dev lo
    name_server
    httpd -p 198.51.100.1:8080 -h www
    record traced snug run -p jq -- true
    # shellcheck disable=SC2086 # The command is meant to split.
    {
        record_as_user works $run -- sh -c \
            'seq 3 | gzip >/tmp/a && zcat /tmp/a >kept && tar cf a.tar kept && jq -s add kept'
        record_as_user refuses $run --deny read:conf/key -- sh -c \
            'unshare -U true || ls /results || cat conf/key || mv conf moved || echo refused'
        record_as_user allowed $run -- wget -qO- http://a.wild.test:8080
        record_as_user other $run -- wget -qO- http://other.test:8080
    }
    for backend in ptrace ebpf; do
        record "$backend" snug trace --access --backend "$backend" -o "$backend.json" -- wget -qO- http://other.test:8080
        record "$backend.gen" snug gen --hosts "$backend.json"
    done
}

# Usage: serve_once SNUG-ARGUMENT...   Prints whether it served, and its status.
serve_once() {
    local server result=failed

    snug "$@" -- stage_server 127.0.0.1:8090 2>>server.err &
    server=$!
    timeout 120 sh -c 'get() { wget -qO /dev/null http://127.0.0.1:8090/page 2>/dev/null; }
        until get; do sleep 0.2; done
        for i in 1 2 3 4; do (get && get || kill $$) & done
        wait' && result=served
    kill "$server"
    wait "$server"
    echo "$result $?"
}

check_stages() {
    local backend

    for backend in ptrace ebpf; do
        record "$backend" snug trace --backend "$backend" -o "$backend.json" -- \
            stage_work mark:1 wait thread mark:2 end join exec close repeat:1 listen fork wait:1 mark:3 end reap
    done
    record gen snug gen --stages -o work.json ptrace.json
    record_as_user clean snug run -p work.json -- stage_work close listen socket wait:1 mark:3
    record_as_user stray snug run -p work.json -- stage_work close listen fork wait socket end reap
    record own snug run -p work.json --allow prctl -- stage_work own:3 listen thread wait:1 end join
    echo page >page
    serve_once trace --backend ptrace -o go.trace.json >traced
    record go.gen snug gen --stages -o go.json go.trace.json
    for _ in $(seq "$(cat /given/lives)"); do
        serve_once run -p go.json
    done >lives
}

check_apparmor() {
    local directory='/srv/in [a]*'

    mkdir -p "$directory" '/srv/in ab' out
    echo text | tee "$directory/file" >'/srv/in ab/file'
    record trace snug trace --backend ptrace --access -o trace.json -- cp "$directory/file" out/file
    record gen snug gen --format apparmor -o copier trace.json
    record load apparmor_parser -K -r copier
    rm out/file
    record copy aa-exec -p copier -- cp "$directory/file" out/file
    record read aa-exec -p copier -- cp '/srv/in ab/file' out/other
    record write aa-exec -p copier -- cp "$directory/file" "$directory/other"
    record network aa-exec -p copier -- nc -l -w 1 -p 8080
}

check_translation() {
    record translated snug run -p /given/translated.json -- jq -c 'map(. * 2)' /given/numbers
    record untranslated snug run -p /given/jq.json -- jq -c 'map(. * 2)' /given/numbers
    record stray snug run -p /given/translated.json -- run_stray
    record chores snug run -p /given/chores.json -- chores
    record trace snug trace --backend ptrace -o jq.trace.json -- jq -c 'map(. * 2)' /given/numbers
    record trace_chores snug trace --backend ptrace -o chores.trace.json -- chores
    record gen snug gen -o both.json /given/chores.trace.json chores.trace.json
    record both snug run -p both.json -- chores
    record both_stray snug run -p both.json -- run_stray
}

check_static() {
    learn stray -- run_stray
    record clean snug run -p stray.json -- run_stray
    record stray unshare -pf --mount-proc snug run -p stray.json -- run_stray inet
    record files find / -xdev -type f ! -path '/results/*'
}

if [ ! -d /lib ]; then
    run_checks static
    exit
fi
# The race needs both processors, and Yama's setting is the whole system's.
run_checks race yama
run_checks cases_ebpf attach cgroup limits sandbox stages early_sealing &
run_checks cases_ptrace agreement violation landlock ephemeral apparmor translation sealing
wait
