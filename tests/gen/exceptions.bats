#!/usr/bin/env bats
# Denials inside a grant, file rules without a trace, and settings.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

edit() {
    as_user snug gen -o "$PROFILE" "$@" "$PROFILE"
}

# Usage: holds QUERY JSON
holds() {
    same "$(jq -c ".[\"x-snug\"] | $1" "$PROFILE")" "$2"
}

@test "--deny inside a grant is an exception, which stays until --allow" {
    need_landlock 1
    as_user cp ../secret .env
    learn access_do read src/a
    run -0 edit --deny read:.env
    contains "$output" "needs user namespaces, and snug run refuses to start unless the path exists"
    holds .exceptions '["read:$PWD/.env"]'
    [[ $(confined access_do read src/a read .env) == "first EACCES" ]]
    run -0 edit --allow read:.env/x
    contains "$output" 'a denial outranks --allow read:$PWD/.env/x'
    generate "$PROFILE"
    holds .exceptions '["read:$PWD/.env"]'
    edit --allow read:.env
    holds '[.exceptions, .deniedAccess]' '[null,null]'
}

@test "narrower rules come before an exception" {
    trace access_do read src/a
    generate --deny read:.env
    holds .exceptions null
    contains "$(rules)" ' read:$PWD/src/a '
}

@test "a need with a denial inside it is granted around an exception" {
    need_landlock 1
    local commit=(git -c user.name=a -c user.email=a@a.test -c maintenance.auto=0 commit -q --allow-empty -m a)
    as_user git init -q
    trace "${commit[@]}"
    run -0 generate --deny write:.git/hooks
    lacks "$output" "which is denied"
    holds .exceptions '["write:$PWD/.git/hooks"]'
    confined "${commit[@]}"
}

@test "making the denied file earns no rule on its directory" {
    trace access_do write out/key
    run -0 generate --deny write:out/key
    contains "$output" "which is denied"
    lacks "$(rules)" 'write:$PWD'
}

@test "without file rules, --deny gives just an exception and --allow turns them on" {
    need_landlock 1
    trace access_do read src/a
    generate --no-access --deny read:.env
    holds '[.access, .exceptions]' '[null,["read:$PWD/.env"]]'
    run -2 edit --deny exec:src
    edit --allow read:.env
    holds '[.access, .exceptions]' '[null,null]'
    run -0 edit --allow read:. --allow "exec:$WORK/bin"
    contains "$output" "no input has file rules, so"
    [[ $(confined access_do read src/a read ../secret) == "first EACCES" ]]
}

@test "an event inside an exception lifts nothing" {
    trace true
    generate --no-access --deny read:.env
    jq -cn --arg here "$PWD" '{format: "snug-event", version: 1, process: "tool",
        access: {directories: {PWD: $here}, uses: ["read:\($here)/.env"]}}' >"$WORK/events"
    run -0 edit "$WORK/events"
    contains "$output" "events lift no exception"
    holds '[.access, .exceptions]' '[null,["read:$PWD/.env"]]'
    edit --allow read:src
    run -0 edit "$WORK/events"
    contains "$output" 'needs read:$PWD/.env, which is denied'
    holds .exceptions '["read:$PWD/.env"]'
}

@test "the AppArmor form denies each exception, and the renaming of its parents" {
    trace true
    generate --allow read:. --allow write:. --deny read:.env --deny write:src/a --memory 1G
    run -0 as_user snug gen --format apparmor -o "$WORK/tool.aa" "$PROFILE"
    contains "$output" "loses these settings: --memory 1G"
    contains "$(<"$WORK/tool.aa")" "deny \"$PWD/.env{,/,/**}\" mrwklx,"
    contains "$(<"$WORK/tool.aa")" "deny \"$PWD/src/a{,/,/**}\" wl,"
    contains "$(<"$WORK/tool.aa")" "deny \"$PWD/src/\" w,"
    command -v apparmor_parser >/dev/null || skip "needs apparmor_parser"
    apparmor_parser -Q -K "$WORK/tool.aa"
}

@test "of two inputs' limits the stricter stays, and an option replaces both" {
    trace true
    generate --timeout 5 --memory 2G --processes 9 --clear-env --chdir /usr
    as_user snug gen -o "$WORK/other.json" --timeout 9 --memory 1G --env KEY --chdir /etc "$WORK/trace.json"
    run -2 edit "$WORK/other.json"
    contains "$output" "choose with --chdir"
    run -0 edit --chdir /var "$WORK/other.json"
    contains "$output" "passes on KEY, which not every input does"
    holds '[.timeout, .memory, .processes, .clearEnv, .env, .chdir]' '[5,"1G",9,true,["KEY"],"/var"]'
    edit --timeout 60 --memory none
    holds '[.timeout, .memory, .processes]' '[60,null,9]'
    run -0 generate --timeout 60
    contains "$output" "loses your own rules: --processes 9, --chdir /var"
}
