#!/usr/bin/env bats
# The ready-made profile "shell": what works under it, and what it refuses.
# shellcheck disable=SC2016 # Inner shells expand their own.

load ../lib/helpers
load ../lib/account
load ../lib/shell

everyday_commands_work() {
    as_user tee server_test.py <"$ROOT/tests/workloads/shell/server_test.py" >/dev/null
    all_work "$@" <"$ROOT/tests/workloads/shell/quick.txt"
}

# Usage: on_terminal SCRIPT   Types it into an interactive bash.
on_terminal() {
    as_user timeout 20 script -qec 'snug run -p shell -- bash --norc -i' /dev/null <<<"$1"
}

@test "shell.json is what its sources give" {
    "$BUILD/generate-shell" "$ROOT/profiles/shell/settings.json" "$ROOT/rules/shell.rules" >made.json
    cmp made.json "$ROOT/profiles/shell.json" || same stale "the result of make profile-shell"
}

@test "forty everyday commands work" {
    everyday_commands_work
    same "$(<"$WORK/home/row2/moved")" first
}

@test "forty everyday commands work with --ephemeral" {
    everyday_commands_work --ephemeral
    [[ ! -e $WORK/home/row2/moved ]]
}

@test "an interactive bash controls its jobs" {
    run -0 on_terminal 'sh -c "kill -STOP \$\$; exit 7"
        fg; echo "resumed with $?"; exit'
    contains "$output" Stopped
    contains "$output" "resumed with 7"
    lacks "$output" "no job control"
}

@test "what a command leaves running does not hold snug up" {
    run -0 in_shell 'sleep 100 &'
    contains "$output" "killing sleep"
}

@test "it can be given a toolchain in the home directory, and a git identity" {
    as_user install -D /bin/echo "$WORK/home/.tools/say"
    as_user git config --global user.name Ann
    run -127 in_shell "$WORK/home/.tools/say hello"
    same "$(in_shell --allow 'exec:~/.tools' "$WORK/home/.tools/say hello")" hello
    same "$(in_shell --allow 'read:~/.gitconfig' --env "GIT_CONFIG_GLOBAL=$WORK/home/.gitconfig" \
        'git config user.name')" Ann
}

@test "it has no home directory, and writes nowhere else" {
    as_user touch "$WORK/beside"
    for script in "cat $WORK/home/secret" "cat ../two/src/b" "touch ../planted" "cat $WORK/beside" \
        "touch $WORK/planted" "chmod 777 $WORK/beside" "touch $WORK/tmp/planted"; do
        as_user bash -c "${script//planted/outside}"
        run -1 in_shell "$script"
    done
    same "$(find "$WORK" -name planted)" ""
    same "$(in_shell 'echo ~; touch /tmp/left')" /tmp
    run -1 in_shell 'test -e /tmp/left'
}

@test "it will not take the whole home directory for the project" {
    cd "$WORK/home"
    run -125 in_shell 'cat secret'
    contains "$output" "home directory"
}

@test "root cannot open the machine's secrets under it" {
    need_root
    find /etc -type f ! -perm -o=r >secrets
    grep -qx /etc/shadow secrets
    echo /etc/passwd >>secrets
    same "$(snug run -p shell -- bash -c 'while read -r path; do
        if : 2>/dev/null <"$path"; then echo "$path"; fi; done' <secrets)" /etc/passwd
}

@test "it reaches no server and no process outside" {
    serve 0
    as_user bash -c ": </dev/tcp/127.0.0.1/$PORT"
    run -1 in_shell ": </dev/tcp/127.0.0.1/$PORT"
    contains "$output" "Connection refused"
    run -1 in_shell "kill -0 ${STARTED[0]}"
    serve "$PWD/socket"
    local connect='python3 -c "import socket as s; s.socket(s.AF_UNIX).connect(\"socket\")"'
    as_user bash -c "$connect"
    run -1 in_shell "$connect"
}

@test "namespaces and ptrace fail with an errno, and the command goes on" {
    for command in "unshare -U true" "strace -o /dev/null true"; do
        as_user bash -c "$command"
        run -0 in_shell "$command || echo went on"
        contains "$output" "Operation not permitted"
        contains "$output" "went on"
    done
}

@test "a script that ran an interactive shell in it has the terminal again" {
    cp "$PROGRAMS/run_terminal" "$WORK/bin"
    run -0 as_user run_terminal sh -c 'snug run -p shell -- bash --norc -ic "true; exit"
        python3 -c "import os; print(\"in front:\", os.tcgetpgrp(0) == os.getpgrp())"'
    contains "$output" "in front: True"
}

@test "it cannot type into its terminal" {
    run -0 on_terminal "python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b\" \")'; exit 0"
    contains "$output" "Operation not permitted"
}

@test "audit finds nothing high, and two entry points open" {
    snug audit --format json shell >audit.json
    same "$(jq -c '[.findings[] | select(.level == "high")]' audit.json)" "[]"
    same "$(jq -r '[.entryPoints[] | select(.snugRun != "closed" or .container != "closed") | .id] | join(" ")' \
        audit.json)" "CVE-2017-5123 CVE-2020-29661"
}

@test "it holds for both machines, and has no rule that an old kernel lacks" {
    snug gen --arch arm64 --format bpf -o arm64.bpf shell
    same "$(snug profiles shell | jq -c '[.architectures[], (.["x-snug"].access[] | select(test("^(unix|connect|bind):")))]')" \
        '["SCMP_ARCH_X86_64","SCMP_ARCH_AARCH64"]'
}
