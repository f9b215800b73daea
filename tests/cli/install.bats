#!/usr/bin/env bats
# What a user meets first: help, manuals, completions and `make install`.

load ../lib/helpers

subcommands() {
    snug --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p'
}

# Usage: complete_line WORD...   The last word is the one being completed.
complete_line() {
    # shellcheck source=packaging/completions/snug.bash
    source "$ROOT/packaging/completions/snug.bash"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _snug snug
    echo "${COMPREPLY[*]}"
}

@test "every subcommand has examples, and the manual has every option" {
    [[ $(subcommands | wc -l) == 9 ]]
    for name in $(subcommands); do
        run -0 snug "$name" --help
        contains "${output#*Examples:}" "snug $name "
        same "$(snug help "$name")" "$output"
        same "$(awk 'length > 80' <<<"$output")" ""
        while read -r option; do
            grep -q -- "\*$option\*" "$ROOT/man/snug.1.scd" || contains "the manual" "$option"
        done < <(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$output")
    done
}

@test "bash completes subcommands, options and their values" {
    [[ $(complete_line snug s) == "show scan" ]]
    [[ $(complete_line snug gen --f) == "--format --fit" ]]
    [[ $(complete_line snug gen --fit "") == "exact safe broad portable" ]]
    [[ $(complete_line snug gen --format = k) == kubernetes ]]
    [[ $(complete_line snug --v) == --version ]]
}

@test "bash completes the names of profiles, beside files" {
    touch sheet.json
    same "$(complete_line snug run -p she)" "shell sheet.json"
    same "$(complete_line snug audit r)" "redis ripgrep"
    same "$(complete_line snug profiles she)" shell
    same "$(complete_line snug gen -o she)" ""
}

@test "install and uninstall honour PREFIX and DESTDIR" {
    make -s -C "$ROOT" -o all BUILD="$BUILD" PREFIX=/opt/x DESTDIR="$PWD/a stage" install
    run -0 "a stage/opt/x/bin/snug" --version
    [[ -s "a stage/opt/x/share/man/man5/snug-profile.5" ]]
    [[ -s "a stage/opt/x/share/bash-completion/completions/snug" ]]
    diff <(cd "a stage/opt/x/share/snug/profiles" && cksum ./*) <(cd "$ROOT/profiles" && cksum ./*.json)
    make -s -C "$ROOT" BUILD="$BUILD" PREFIX=/opt/x DESTDIR="$PWD/a stage" uninstall
    [[ -z $(find "a stage" -type f -o -name snug) ]]
}
