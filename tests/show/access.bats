#!/usr/bin/env bats
# File and network rules in review.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

@test "show, diff and audit cover the rules" {
    learn access_do read src/a
    cp "$PROFILE" "$WORK/before.json"
    generate --allow 'read:~' --allow connect:443
    run -0 as_user snug show "$PROFILE"
    [[ $output =~ connect\ +443 ]]
    run -1 as_user snug diff "$WORK/before.json" "$PROFILE"
    contains "$output" connect:443
    run -0 as_user snug audit "$PROFILE"
    contains "$output" 'read:$HOME'
}
