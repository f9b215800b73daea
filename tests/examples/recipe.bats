#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # make expands its own; run sets $stderr

load ../lib/helpers

RECIPE=$ROOT/examples/ci

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir ci && cp "$RECIPE/snug-ci.sh" ci
    cat >mytool.c <<'END'
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void report_usage(void)
{
    /* nothing yet */
}

int main(int count, char **words)
{
    if (count > 1 && *words[1] == '2') {
        report_usage();
        getsid(0);
    }
    return puts("done") < 0;
}
END
    printf 'CFLAGS = -g -O2\ntest:\n\tmkdir -p scratch && ./mytool $(SHARD)\n' >Makefile
    unset MAKEFLAGS CFLAGS LDFLAGS
}

trace_shards() {
    make -B mytool
    ci/snug-ci.sh trace 1 ./mytool make test SHARD=1
    ci/snug-ci.sh trace 2 ./mytool make test SHARD=2
}

commit_profile() {
    trace_shards
    snug gen -o mytool.json snug-out/*.trace.json
}

add_network_call() {
    sed -i 's|/\* nothing yet \*/|socket(AF_INET, SOCK_DGRAM, 0);|' mytool.c
}

catches_a_network_call() {
    export SNUG_BACKEND=$1
    commit_profile
    [[ $(jq -r '.workloads[].backend' snug-out/2.trace.json) == "$1" ]]
    contains "$(allowed_names mytool.json)" " getsid "
    lacks "$(allowed_names mytool.json)" " mkdir "
    run -0 ci/snug-ci.sh review mytool.json
    same "$output" "No change: mytool.json allows all that the tests need."
    same "$(cat snug-out/report.md)" "$output"

    add_network_call
    trace_shards
    run -1 --separate-stderr ci/snug-ci.sh review mytool.json
    [[ $output == "$(cat snug-out/report.md)" ]]
    contains "$output" "| added | socket(AF_INET, SOCK_DGRAM, 0) | snug run, container | report_usage (mytool.c:7), main (mytool.c:13) |"
    contains "$output" "| low | the network;"
    contains "$stderr" "commit snug-out/profile.json as mytool.json"

    cp snug-out/profile.json mytool.json
    run -0 ci/snug-ci.sh review mytool.json
}

@test "a new network call fails the recipe, with its arguments and line: ptrace" {
    catches_a_network_call ptrace
}

@test "a new network call fails the recipe, with its arguments and line: ebpf" {
    need_ebpf
    catches_a_network_call ebpf
}

@test "an audit finding fails the recipe even when it is committed" {
    add_network_call
    commit_profile
    SNUG_FAIL_ON=low run -1 ci/snug-ci.sh review mytool.json
    contains "$output" "They mean the same."
}

@test "a failing suite, missing traces and a missing profile never pass" {
    run -2 ci/snug-ci.sh review mytool.json
    run -2 ci/snug-ci.sh trace 1
    contains "$output" "Usage:"
    make mytool
    run -3 ci/snug-ci.sh trace 1 ./mytool sh -c './mytool; exit 3'
    run -2 ci/snug-ci.sh review mytool.json
}

@test "a committed mend is kept, with or without a change" {
    commit_profile
    snug gen -o mytool.json --allow chroot --allow read:/etc/hostname mytool.json
    run -0 ci/snug-ci.sh review mytool.json
    contains "$output" "No change"
    add_network_call
    trace_shards
    run -1 ci/snug-ci.sh review mytool.json
    lacks "$output" "| removed | chroot"
    contains "$(allowed_names snug-out/profile.json)" " chroot "
    contains "$(cat snug-out/profile.json)" "read:/etc/hostname"
}

@test "a new file fails the recipe, unless the profile has no file rules" {
    commit_profile
    jq 'del(.["x-snug"].access)' mytool.json >syscalls.json
    sed -i 's|/\* nothing yet \*/|fopen("/etc/passwd", "r");|' mytool.c
    trace_shards
    run -1 ci/snug-ci.sh review mytool.json
    contains "$output" "| added | read:/etc/passwd"
    run -0 ci/snug-ci.sh review syscalls.json
    contains "$output" "No change"
    same "$(jq '.["x-snug"].access' snug-out/profile.json)" null
}

@test "a call or file that the committed profile denies fails the recipe" {
    commit_profile
    snug gen -o mytool.json --deny getsid mytool.json
    run -1 ci/snug-ci.sh review mytool.json
    contains "$(cat snug-out/report.md)" "getsid will break"
    run -0 ci/snug-ci.sh review mytool.json --deny getsid
    snug gen -o mytool.json --deny read:/etc/ld.so.cache snug-out/*.trace.json
    run -1 ci/snug-ci.sh review mytool.json
    contains "$(cat snug-out/report.md)" "read:/etc/ld.so.cache, which is denied"
}

@test "a missing shard fails the recipe" {
    commit_profile
    SNUG_SHARDS="1 2" run -0 ci/snug-ci.sh review mytool.json
    rm snug-out/2.trace.json
    SNUG_SHARDS="1 2" run -2 ci/snug-ci.sh review mytool.json
    contains "$output" "Shard 2 is missing"
    [[ ! -e snug-out/profile.json ]]
}

@test "the commands in the GitHub and GitLab files catch it too" {
    commit_profile
    add_network_call
    make -B mytool
    local file commands shard
    for file in github-actions.yml gitlab-ci.yml; do
        python3 -c 'import sys, yaml; yaml.safe_load(open(sys.argv[1]))' "$RECIPE/$file"
        mapfile -t commands < <(grep -o 'ci/snug-ci.sh .*' "$RECIPE/$file")
        rm -r snug-out
        SNUG_SHARDS=$(sed -n 's/ *SNUG_SHARDS: \(.*\) #.*/\1/p' "$RECIPE/$file")
        export SNUG_SHARDS
        run -2 sh -c "${commands[1]}"
        contains "$output" "Shard 1 is missing"
        for shard in 1 2; do
            SHARD=$shard CI_NODE_INDEX=$shard sh -c "${commands[0]}"
        done
        run -1 sh -c "${commands[1]}"
        contains "$output" "report_usage (mytool.c:7)"
    done
}
