#!/usr/bin/env bats
# The AppArmor and SELinux forms. slow/modules.bats has their enforcement.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/account
load ../lib/access

# Usage: capabilities GEN-ARGUMENT...   Those of the AppArmor form, on one line.
capabilities() {
    as_user snug gen --format apparmor "$@" 2>"$WORK/said" | sed -n 's/^  capability \(.*\),/\1/p' | sort -u | xargs
}

# Usage: beside_profiles GEN-ARGUMENT...   With $WORK/profiles as the system's.
beside_profiles() {
    bwrap --dev-bind / / --bind "$WORK/profiles" /etc/apparmor.d snug gen --format apparmor "$@"
}

@test "the AppArmor form parses, with its paths escaped" {
    grant 'read:$PWD' 'write:/srv/a b"*{c,d}[\x0a' list:/srv connect:443 unix:/srv/tool.sock
    run -0 as_user snug gen --format apparmor -o "$WORK/tool.aa" "$PROFILE"
    contains "$output" "cannot tell one port"
    contains "$(<"$WORK/tool.aa")" "\"$PWD{,/,/**}\" mrk,"
    contains "$(<"$WORK/tool.aa")" '"/srv/a b\042\052\173c\054d\175\133\012{,/,/**}" wkl,'
    contains "$(<"$WORK/tool.aa")" "network inet stream,"
    lacks "$(<"$WORK/tool.aa")" "network inet dgram,"
    command -v apparmor_parser >/dev/null || skip "needs apparmor_parser"
    apparmor_parser -Q -K "$WORK/tool.aa"
}

@test "the AppArmor form does not fix the working directory at home" {
    grant 'read:$PWD'
    cd ..
    run -2 as_user snug gen --format apparmor "$PROFILE"
    contains "$output" "would grant all of the home directory"
}

@test "capabilities follow from the trace's calls, and not from the margin's" {
    trace access_do write made
    same "$(capabilities --fit broad "$WORK/trace.json")" ""
    contains "$(<"$WORK/said")" "no trace shows whether root needs these capabilities, so they are left out: dac_override"
    lacks "$(<"$WORK/said")" keeps
    lacks "$(<"$WORK/said")" sys_resource
    trace sh -c 'ulimit -n 64'
    capabilities "$WORK/trace.json"
    contains "$(<"$WORK/said")" sys_resource
    same "$(capabilities "$WORK/trace.json" --allow fchownat --allow chroot)" "chown sys_chroot"
    contains "$(<"$WORK/said")" "keeps these capabilities: chown and sys_chroot"
    same "$(capabilities "$WORK/trace.json" --allow setresuid)" setuid
    same "$(capabilities "$WORK/trace.json" --allow setresuid --allow setgroups)" "dac_override dac_read_search kill setgid setuid"
    lacks "$(grep 'left out' "$WORK/said")" dac_override
    same "$(capabilities "$WORK/trace.json" --allow mount --allow mlock)" ""
    contains "$(<"$WORK/said")" "ipc_lock, sys_admin"
}

@test "only a port below 1024 takes net_bind_service" {
    learn access_do write made
    same "$(capabilities "$PROFILE" --allow bind:0 --allow bind:1024 --allow connect:80)" ""
    same "$(capabilities "$PROFILE" --allow bind:1023/udp)" net_bind_service
}

@test "an AppArmor profile has a name of snug's own, beside its file's" {
    grant
    command -v apparmor_parser >/dev/null || skip "needs apparmor_parser"
    run -0 snug gen --format apparmor -o "$WORK/My_Tool.aa" "$PROFILE"
    contains "$output" "snug-my-tool is also named my-tool"
    contains "$(head -n 1 "$WORK/My_Tool.aa")" "aa-exec -p snug-my-tool --"
    same "$(apparmor_parser -N "$WORK/My_Tool.aa" 2>/dev/null | sort | xargs)" "my-tool snug-my-tool"
    run -0 snug gen --format apparmor -o "$WORK/snug-dig.aa" "$PROFILE"
    lacks "$output" "also named"
    same "$(apparmor_parser -N "$WORK/snug-dig.aa" 2>/dev/null)" snug-dig
}

@test "gen will not give the name of one of the system's AppArmor profiles" {
    grant
    mkdir "$WORK/profiles"
    bwrap --dev-bind / / --bind "$WORK/profiles" /etc/apparmor.d true || skip "needs AppArmor's files and bubblewrap"
    printf 'abi <abi/3.0>,\nprofile dig /usr/bin/dig {\n  profile pager {\n  }\n}\n' >"$WORK/profiles/usr.bin.dig"
    printf '# profile di\nprofile "gs"{\n}\n' >"$WORK/profiles/gs"
    printf 'profile\ttshark {\n}\n' >"$WORK/profiles/tshark"
    for name in dig gs tshark; do
        run -2 beside_profiles -o "$WORK/$name.aa" "$PROFILE"
        contains "$output" "would replace the AppArmor profile $name, of /etc/apparmor.d/"
        contains "$output" "give -o snug-$name.aa"
        [[ ! -e $WORK/$name.aa ]]
        beside_profiles -o "$WORK/snug-$name.aa" "$PROFILE"
    done
    # The second time, the profile that it finds is its own.
    for name in di pager pager; do
        beside_profiles -o "/etc/apparmor.d/$name" "$PROFILE"
    done
}

@test "gen names a system's AppArmor file that it cannot read" {
    grant
    mkdir "$WORK/profiles"
    as_user bwrap --dev-bind / / --bind "$WORK/profiles" /etc/apparmor.d true || skip "needs AppArmor's files and bubblewrap"
    install -m 0 /dev/null "$WORK/profiles/private"
    run -0 as_user bwrap --dev-bind / / --bind "$WORK/profiles" /etc/apparmor.d \
        snug gen --format apparmor -o "$WORK/dig.aa" "$PROFILE"
    contains "$output" "named dig would be replaced, and gen cannot look for one in: /etc/apparmor.d/private"
}

@test "without an SELinux policy, gen says so and writes nothing" {
    ! compgen -G '/etc/selinux/*/policy/*' || skip "this machine has an SELinux policy"
    grant
    run -2 as_user snug gen --format selinux -o "$WORK/tool.cil" "$PROFILE"
    contains "$output" "there is no SELinux policy in /etc/selinux/"
    [[ ! -e $WORK/tool.cil ]]
}

@test "the SELinux form refuses what it cannot keep" {
    grant 'read:$PWD'
    run -2 as_user snug gen --format selinux --deny read:.env "$PROFILE"
    contains "$output" "SELinux cannot cut a path out of a grant"
    run -2 as_user snug gen --format selinux --allow connect:example.test:443 "$PROFILE"
    contains "$output" "SELinux cannot limit hosts"
    run -2 as_user snug gen --format selinux jq
    contains "$output" "SELinux needs file rules"
}
