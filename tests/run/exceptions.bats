#!/usr/bin/env bats
# --deny inside a grant, as an ordinary user.
# shellcheck disable=SC2016,SC2030,SC2031 # the tool's shell expands its own; each test is a subshell

load ../lib/helpers
load ../lib/account

setup() {
    make_account /tmp
    as_user unshare -Urmpf --mount-proc true || skip "needs user namespaces"
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >"$PROFILE"
    as_user sh -ec 'echo KEY >.env; mkdir -p .git/hooks conf/keys; echo old >.git/hooks/pre-commit
        echo KEY >conf/keys/a; echo plain >conf/b'
    DENY=(--deny read:.env --deny write:.git/hooks --deny read:conf/keys)
}

# Usage: in_each_mode FUNCTION   It gets the options of snug run.
in_each_mode() {
    "$1"
    "$1" --ephemeral
    "$1" --ephemeral --keep .
    (($(access_abi) >= 2)) || return 0
    "$1" --allow read:. --allow write:. --allow read:/proc
}

denying() {
    as_user snug run -p "$PROFILE" "${DENY[@]}" "$@"
}

holds() {
    local attempt
    for attempt in 'cat .env' 'cat conf/keys/a' 'ls conf/keys' 'echo new >.env' 'chmod 644 .env' 'rm .env' \
        'echo new >.git/hooks/pre-commit' 'touch .git/hooks/new' 'rm .git/hooks/pre-commit' \
        'chmod +x .git/hooks/pre-commit' 'ln -sf .env soft && cat soft' 'ln .env hard' \
        'ln .git/hooks/pre-commit hard' 'cat /proc/self/cwd/.env' 'cat "/..$PWD/.env"' 'cat /proc/1/cwd/.env' \
        'mv .env moved' 'mv .git moved' 'mv .git/hooks .git/moved' 'mv conf moved' 'mv "$PWD" ../moved' \
        'umount .env' 'unshare -Urm true'; do
        run ! denying "$@" -- sh -c "echo started; $attempt"
        same "${lines[0]}" started
        lacks "$output" KEY
    done
    same "$(cat .env .git/hooks/*)" $'KEY\nold'
}

@test "a denied path holds against reading, writing, links and renaming" {
    in_each_mode holds
}

leaves_the_rest() {
    run -0 denying "$@" -- python3 -c '
import os
print(open("conf/b").read(), open(".git/hooks/pre-commit").read(), end="")
open("new", "w").close()
for old, new in ("new", ".git/new"), (".git/new", "conf/new"):
    os.rename(old, new)
os.remove("conf/new")'
    same "$output" $'plain\n old'
}

@test "the rest of the grant works, moves into a denied path's parent included" {
    in_each_mode leaves_the_rest
}

@test "a denied link is held in place, and so is what it leads to" {
    as_user sh -ec 'mv .env src/real; ln -s src/real .env; mv .git/hooks out/hooks; ln -s ../out/hooks .git/hooks'
    local attempt
    for attempt in 'cat src/real' 'cat .env' 'touch out/hooks/new' 'rm .git/hooks' 'mv out moved' 'mv src moved'; do
        run -1 denying -- sh -c "$attempt"
    done
    same "$(denying -- cat .git/hooks/pre-commit)" old
}

@test "a path is denied even through a link that the sandbox hides" {
    need_landlock 1
    as_user ln -s one ../link
    local linked=(--deny "read:$WORK/home/link/.env")
    run -1 as_user snug run -p shell "${linked[@]}" -- cat .env
    run -1 as_user snug run -p "$PROFILE" --ephemeral "${linked[@]}" -- cat .env
    as_user ln -s ../../secret out/secret
    as_user snug run -p shell --deny read:out/secret --deny 'read:~/.ssh' -- true
}

@test "what gen was told to deny holds wherever the tool then runs" {
    need_landlock 1
    (cd ../two && as_user snug gen -o ../agent.json --deny 'read:~/one/.env' shell)
    run -1 as_user snug run -p ../agent.json -- cat .env
    (cd ../two && as_user snug gen -o ../plain.json --allow read:. --deny 'read:~/one/.env' "$PROFILE")
    (cd ../two && as_user snug run -p ../plain.json -- cat src/b)
    run -125 as_user snug run -p ../plain.json -- cat .env
    contains "$output" "give --deny 'read:$PWD/.env'"
    run -1 as_user snug run -p ../plain.json --deny read:.env -- cat .env
}

@test "--chdir does not follow a link out of the working directory" {
    as_user ln -s ../two package
    run -125 as_user snug run -p "$PROFILE" --chdir package -- touch ran
    contains "$output" "give --chdir $WORK/home/two"
    as_user ln -s src inner
    same "$(as_user snug run -p "$PROFILE" --chdir inner -- cat a)" first
}

@test "snug refuses to start where a granted path is missing, and makes nothing" {
    run -125 denying --deny write:.envrc -- touch ran
    contains "$output" "there is no $PWD/.envrc to cover"
    as_user ln -s nowhere dangling
    run -125 denying --deny read:dangling -- touch ran
    [[ ! -e ran && ! -e .envrc ]]
}

@test "a missing path that nothing grants needs no cover" {
    need_landlock 1
    denying --allow read:. --deny write:.envrc --deny 'read:~/.ssh' -- true
    run -125 denying --allow read:. --deny read:.envrc -- true
    DENY=()
    run -125 denying --allow write:. --deny read:.envrc -- true
}

@test "snug refuses to start where a hard link would lead round the cover" {
    as_user ln .git/hooks/pre-commit second
    run -125 denying -- true
    contains "$output" "pre-commit has a hard link"
}

@test "snug refuses to start with an inherited directory, but passes a file on" {
    run -125 denying -- true 7<.
    contains "$output" "descriptor 7 is a directory"
    same "$(denying -- sh -c 'cat <&7' 7<conf/b)" plain
}

@test "nested denials hold together, and one on the working directory too" {
    DENY=(--deny write:. --deny read:conf --deny read:conf/keys/a --deny write:conf/b --deny write:.git)
    run -1 denying -- touch new
    run -1 denying -- cat conf/b
    same "$(denying -- cat src/a)" first
}

@test "a denial holds for root" {
    need_root
    chown -R 0:0 .
    run -1 snug run -p "$PROFILE" "${DENY[@]}" -- cat .env
    run ! snug run -p "$PROFILE" "${DENY[@]}" -- umount .env
    same "$(snug run -p "$PROFILE" "${DENY[@]}" -- cat conf/b)" plain
}

@test "a use of a denied path is an event" {
    run denying --events e.jsonl -- sh -c 'cat .env conf/b; touch .git/hooks/new src/new'
    same "$(jq -r .reason e.jsonl)" $'read:$PWD/.env is denied\nwrite:$PWD/.git/hooks is denied'
}

@test "a profile stores its exceptions, and --allow cannot lift one for a run" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW", "x-snug": {"version": 2, "exceptions": ["read:.env"]}}' >"$PROFILE"
    run -1 as_user snug run -p "$PROFILE" -- cat .env
    run -125 as_user snug run -p "$PROFILE" --allow read:.env -- cat .env
    contains "$output" "lies in a denied path"
}

@test "run --deny takes only what a mount can cover" {
    local rule
    for rule in socket connect:443 exec:src; do
        run -125 denying --deny "$rule" -- true
        contains "$output" "takes read:PATH or write:PATH"
    done
    run -125 denying --deny read:/proc/cpuinfo -- true
    run -125 denying --deny write:/ -- true
    run -125 denying --no-supervise -- true
}
