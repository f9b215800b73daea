#!/usr/bin/env bats
# Profiles by name, and snug profiles.
# shellcheck disable=SC2154 # run sets $stderr.

load ../lib/helpers

need_traced_machine() {
    [[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

@test "a lone copy of snug lists every file of profiles/, and prints each" {
    cp "$BUILD/snug" lone
    run -0 ./lone profiles
    same "$(awk 'NF < 3 || length > 80' <<<"$output")" ""
    same "$(cut -d ' ' -f 1 <<<"$output" | sort)" "$(basename -s .json "$ROOT"/profiles/*.json | sort)"
    for file in "$ROOT"/profiles/*.json; do
        ./lone profiles "$(basename "$file" .json)" | cmp - "$file"
    done
    run -2 snug profiles shel
    contains "$output" "did you mean shell?"
    run -2 snug profiles shell jq
}

@test "a name works wherever a profile is read" {
    need_traced_machine
    run -159 snug run -p jq -- mkdir made
    contains "$output" "snug check -p jq "
    run -159 snug check -p jq -o t.json -- mkdir made
    contains "$output" "snug gen -o mended.json jq t.json"
    snug gen -o mended.json jq t.json
    snug check -p mended.json t.json
    run -1 snug diff jq mended.json
    contains "$output" mkdir
    snug diff jq "$ROOT/profiles/jq.json"
    contains "$(snug show shell waitid)" "a shell starts programs"
    contains "$(snug audit shell)" "Audit of shell"
}

@test "a profile made from shell keeps its sandbox" {
    snug gen -o my.json --allow read:/srv shell
    jq -e '.defaultAction == "SCMP_ACT_ERRNO" and (.["x-snug"] | .privateDirs and .hosts == []
        and .env == ["HOME=/tmp"] and (.access | index("read:/srv")))' my.json
}

@test "a file wins over a name, and snug says so" {
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >shell
    run -0 snug run -p shell -- touch ../made-outside
    rm ../made-outside
    for way in "run -p shell -- true" "check -p shell -- true" "show shell" "audit shell" "gen shell" \
        "diff shell ./shell"; do
        # shellcheck disable=SC2086
        run --separate-stderr snug $way
        contains "$stderr" "the file ./shell hides the ready-made profile"
    done
    same "$(snug run -p ./shell -- true 2>&1)" ""
    snug profiles shell | cmp - "$ROOT/profiles/shell.json"
}

@test "with --chdir a file in the workspace does not count" {
    need_traced_machine
    mkdir work
    echo '{"defaultAction": "SCMP_ACT_ALLOW"}' >work/jq
    run -159 snug run -p jq --chdir work -- mkdir made
    lacks "$output" hides
}

@test "a directory is no file, but a broken file is one" {
    mkdir shell
    run -0 snug show shell
    lacks "$output" hides
    rmdir shell
    for target in missing shell; do
        ln -sfn "$target" shell
        run -2 snug show shell
        contains "$output" "cannot read shell"
    done
    rm shell
    : >shell
    run -125 snug run -p shell -- true
}

@test "a file that cannot be read is an error" {
    cp "$ROOT/profiles/shell.json" shell
    chmod 0 shell
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set "-dac_override,-dac_read_search")
    run -2 "${drop[@]}" "$BUILD/snug" show shell
    contains "$output" "cannot read shell: Permission denied"
}

@test "a name is never guessed from a mistyped path" {
    for path in ./shell shell.json shel shell/ profiles/shell.json Shell; do
        run -125 snug run -p "$path" -- touch ran
        contains "$output" "cannot read $path"
        [[ $path == shell/ ]] || contains "$output" "write just shell"
    done
    [[ ! -e ran ]]
    run -125 snug run -p mytool.json -- true
    lacks "$output" ready-made
}

@test "gen -o warns that its file will hide a name" {
    snug trace --backend ptrace -o t.json -- true
    run -0 snug gen -o shell t.json
    contains "$output" "./shell now hides the ready-made profile"
    same "$(grep -c warning <<<"$output")" 1
}
