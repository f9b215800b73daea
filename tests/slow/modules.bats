#!/usr/bin/env bats
# The AppArmor and SELinux forms, enforced in the arm64 guest, which does what is
# in workloads/guest/modules.sh. Debian's policy is compiled here, into a folder,
# and only the guest loads it.
# shellcheck disable=SC2154 # run sets $stderr

load ../lib/helpers
load engines
load guest

GUEST=$BATS_FILE_TMPDIR/guest
RESULTS=$BATS_FILE_TMPDIR/results
STORE=$BATS_FILE_TMPDIR/store

store() {
    semodule --path "$STORE" --store default --noreload "$@"
}

make_store() {
    local modules=$SYSROOT/usr/share/selinux/default options

    mkdir -p "$STORE"/{etc,var/lib/selinux}
    cp -r "$SYSROOT/etc/selinux" "$STORE/etc"
    echo SELINUXTYPE=default >"$STORE/etc/selinux/config"
    cp /etc/selinux/semanage.conf "$STORE/etc/selinux"
    mapfile -t options < <(sed "s|.*|-i$modules/&.pp.bz2|" "$modules/.modules")
    # The guest's root is its initramfs, which stands in for a disk.
    echo '(allow file_type root_t (filesystem (associate)))' >"$STORE/initramfs.cil"
    store --priority 100 "${options[@]}" -i "$STORE/initramfs.cil"
}

furnish_guest() (
    cd "$GUEST" || return
    install -m 644 "$ROOT/tests/workloads/guest/modules.sh" checks.sh
    mkdir -p given srv usr/{s,}bin var/{lib,log}/nginx var/www/html home/user/project/{in/deep,out}
    cp "$SYSROOT"/{sbin/setfiles,usr/bin/{runcon,chcon}} bin
    cp "$SYSROOT/usr/sbin/nginx" usr/sbin
    ln -s /usr/sbin/nginx bin
    cp "$SYSROOT/bin/cp" usr/bin
    cp -r "$SYSROOT/etc/nginx" etc
    ln -s ../sites-available/default etc/nginx/sites-enabled
    echo www-data:x:33:33::/var/www:/bin/false >>etc/passwd
    echo www-data:x:33: >>etc/group
    touch var/log/nginx/{access,error}.log
    echo page >var/www/html/page
    echo secret >srv/secret
    ln -s /srv/secret var/www/html
    echo text >home/user/project/in/deep/file
    install -m 666 /dev/null etc/open-to-all
)

# Usage: boot_selinux CHECK
boot_selinux() {
    cp -r "$STORE/etc/selinux" "$GUEST/etc"
    echo "$1" >"$GUEST/given/check"
    boot_guest "$GUEST" "$RESULTS" security=selinux
}

# Runs the commands of a module's first lines, but for the one that runs the tool.
install_as_told() {
    # shellcheck disable=SC2317 # The commands call it.
    sudo() { [[ $1 == semodule ]] && modules+=("${@:2}"); }
    local modules=()

    eval "$(sed -sn '1,/^$/s/^;   //p' "$@" | grep -v ^runcon)"
    store "${modules[@]}"
}

setup_file() {
    [[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 host"
    need_package policycoreutils
    make_guest "$GUEST"
    furnish_guest
    boot_guest "$GUEST" "$RESULTS"
    make_store
    boot_selinux selinux_gen
    cd "$RESULTS/selinux_gen" || return
    install_as_told cp.cil snug-nginx.cil
    boot_selinux selinux
}

WORKS=$'page\npage\nended with 0'
FORBIDDEN=$'page\nwget: server returned error: HTTP/1.1 403 Forbidden'
FORBIDDEN=$FORBIDDEN$'\n'$FORBIDDEN$'\nended with 0'

# Usage: denials CHECK   Of snug's profiles and domains, in order, a line each.
denials() {
    sed -nE 's/.*"DENIED".* profile="([^"]*)".* (name|capname)="([^"]*)".*/\1 \3/p
             s/.*denied +\{ (.*) \}.*scontext=[^ ]*:(snug_\w+):.* tcontext=[^:]*:[^:]*:(\w+):.*/\2 \1 \3/p' \
        "$RESULTS/$1/log.out" | uniq
}

# Usage: gen_for_store RULE... [-- OPTION...]   With the policy installed, but off.
gen_for_store() {
    local rules=()

    need_root
    cd "$BATS_TEST_TMPDIR" || return
    while (($#)) && [[ $1 != -- ]]; do rules+=("$1") && shift; done
    jq -n '{defaultAction: "SCMP_ACT_ERRNO", "x-snug": {version: 2, access: $ARGS.positional}}' \
        --args "${rules[@]}" >tool.json
    # shellcheck disable=SC2016 # The inner shell expands its own.
    run unshare --mount sh -ec 'mount --bind "$0" /etc/selinux; mount -t tmpfs none /srv
        mkdir /srv/www; cd /srv/www; ln -s /etc/shadow link; exec "$@"' "${POLICY:-$STORE/etc/selinux}" \
        snug gen --format selinux -o "$PWD/${NAME:-tool.cil}" "${@:2}" "$PWD/tool.json"
}

@test "nginx, started as root, serves and reloads under its AppArmor profile" {
    gave apparmor/load 0
    gave apparmor/job 0 "$WORKS"
    recall apparmor/powerless
    contains "$output" $'(13: Permission denied)\nended with 1'
}

@test "under AppArmor, by either name, nginx cannot read outside its rules" {
    gave apparmor/plain 0 $'page\nsecret\npage\nsecret\nended with 0'
    gave apparmor/secret 0 "$FORBIDDEN"
    gave apparmor/twin 0 "$FORBIDDEN"
    same "$(denials apparmor | head -n 2)" $'snug-nginx /srv/secret\nnginx /srv/secret'
}

@test "cp, as a user, does its job under its SELinux module, and no more" {
    gave selinux/mode 0 1
    recall selinux/copy
    same "$status ${output##*$'\n'}" "0 text"
    same "$(grep -c 'cp: ' <<<"$output")" 0
    recall selinux/network
    contains "$output" Receive
    gave selinux/control 0 secret
    gave selinux/read 1 "/usr/bin/cp: cannot open '/srv/secret' for reading: Permission denied"
    gave selinux/write 1 "/usr/bin/cp: cannot create regular file '/etc/open-to-all': Permission denied"
}

@test "nginx serves and reloads under its SELinux module, and cannot read another type" {
    gave selinux/job 0 "$WORKS"
    gave selinux_gen/plain 0 $'page\nsecret\npage\nsecret\nended with 0'
    gave selinux/secret 0 "$FORBIDDEN"
}

# The jobs ran first, and the log keeps its order.
@test "SELinux logs the denials that were provoked, and no other" {
    same "$(denials selinux)" $'snug_cp_t read var_t\nsnug_cp_t write etc_t\nsnug_nginx_t read var_t'
}

@test "gen names the types that cover more than the rules" {
    recall selinux_gen/cp
    contains "$output" "write: covers all files of these: user_home_t (as in /home/user)"
    recall selinux_gen/gen
    contains "$stderr" "etc_t (as in /etc)"
    contains "$stderr" "write: covers all files of these: var_run_t (as in /run)"
    contains "$stderr" "can add any name to directories of that type: /run/nginx.pid (in var_run_t)"
    lacks "$stderr" httpd_log_t
    lacks "$stderr" "SELinux is off"
    recall selinux_gen/wide
    contains "$output" "fixed_disk_device_t (as on /dev/vda) and ssh_home_t (as on /home/user/project/in/deep/file)"
    contains "$output" '(typetransition snug_cp_t etc_t file "resolv.conf" net_conf_t)'
}

@test "keeping a file's context earns write:/proc for snug run, but not in a module" {
    recall selinux_gen/rules
    contains "$output" '"write:/proc"'
    same "$(grep 'sysctl.*write' "$RESULTS/selinux_gen/cp.cil")" ""
}

@test "a rule on one file that exists gives no right on its directory" {
    gen_for_store write:/etc/passwd
    same "$status" 0
    contains "$(<tool.cil)" "etc_t (file (append"
    lacks "$(<tool.cil)" add_name
}

@test "gen says how far a listing, a single file and a terminal reach" {
    gen_for_store list:/etc/apt read:/etc/gshadow read:/dev/pts
    same "$status" 0
    contains "$output" "list: covers all files of these: etc_t (as in /etc)"
    [[ $output =~ read:/etc/gshadow\ also\ covers\ these,\ of\ shadow_t:\ [^$'\n']*/etc/shadow ]]
    contains "$output" "write: every terminal that the tool may read"
    gen_for_store read:/etc/passwd read:/dev/pts write:/dev/pts
    lacks "$output" "also covers these"
    lacks "$output" "every terminal"
}

@test "a denial that no type can keep is refused" {
    local pair

    for pair in connect:123/udp,connect:53/udp bind:80,bind:40000 unix:/run/a.sock,unix:@x; do
        gen_for_store "${pair%,*}" -- --deny "${pair#*,}"
        same "$status" 2
        contains "$output" "${pair#*,} is denied, but under SELinux ${pair%,*} allows it too"
    done
    gen_for_store read:/dev/tty -- --deny write:/dev/tty
    contains "$output" "its SELinux type, devtty_t"
    gen_for_store bind:80 connect:443 unix:@x -- --deny bind:22 --deny bind:40000/udp --deny connect:53/udp
    same "$status" 0
}

@test "a port has the type of the policy's narrowest entry" {
    gen_for_store connect:5432 bind:53/udp connect:123/udp bind:0 bind:20001
    same "$status" 0
    same "$(grep -o '\w*_port_t.*' tool.cil)" "dns_port_t (udp_socket (name_bind)))
postgresql_port_t (tcp_socket (name_connect)))
unreserved_port_t (tcp_socket (name_bind)))"
    [[ $output =~ bind:\ 6[0-9]{4}\ more\ ports\ of\ unreserved_port_t ]]
    contains "$output" "every UDP port"
    contains "$output" "every port of the kernel's own range"
    lacks "$output" postgresql_port_t
}

@test "a link out of the working directory lends the module no type" {
    # shellcheck disable=SC2016 # The variable is snug's.
    gen_for_store 'read:$PWD' 'read:$PWD/link' 'write:$PWD/link' read:/tmp/missing/too
    same "$status" 0
    contains "$(<tool.cil)" httpd_sys_content_t
    lacks "$(<tool.cil)" shadow_t
    contains "$output" "SELinux is off here"
    # shellcheck disable=SC2016
    contains "$output" 'left out: read:/tmp/missing/too and write:$PWD/link'
}

@test "a type that a denied path or port has too is refused" {
    gen_for_store read:/etc/passwd -- --deny read:/etc/debian_version
    same "$status" 2
    contains "$output" "read:/etc/debian_version is denied, but another rule needs its SELinux type, etc_t"
    gen_for_store exec:/usr/bin/jq -- --deny read:/usr/bin/id
    contains "$output" "its SELinux type, bin_t"
    gen_for_store connect:443 -- --deny connect:80
    contains "$output" "its SELinux type, http_port_t"
    [[ ! -e tool.cil ]]
    gen_for_store read:/etc/passwd -- --deny read:/etc/shadow
    same "$status" 0
}

@test "a damaged policy is named, and nothing is written" {
    cp -r "$STORE/etc/selinux" "$BATS_TEST_TMPDIR/damaged"
    truncate -s 100000 "$BATS_TEST_TMPDIR"/damaged/default/policy/*
    POLICY=$BATS_TEST_TMPDIR/damaged gen_for_store read:/etc/passwd
    same "$status" 2
    contains "$output" "/etc/selinux/default/policy/policy."
    [[ ! -e tool.cil ]]
}

@test "names stay text, and no module replaces one of the policy's own" {
    local name="git.'\$(touch run) (x).cil" calls

    NAME=$'a\n(x).cil' gen_for_store read:/etc/passwd
    contains "$(<$'a\n(x).cil')" "cp -- 'a\x0a(x).cil' snug-a-x.cil"
    calls=$(printf -- '--allow=%s ' socket socketpair mmap shmget semget setuid setgid chown chroot prctl settimeofday)
    # shellcheck disable=SC2086 # The options are meant to split.
    NAME=$name gen_for_store 'write:/etc/shadow") (x' write:/var/log/wtmp unix:/run/a unix:@a \
        bind:53/udp connect:53/udp connect:80 read:/dev -- $calls
    same "$status" 0
    install_as_told "$name"
    [[ ! -e run ]]
    same "$(store --list-modules=full | awk '$2 ~ /^(snug-)?git$/ { print $1, $2 }')" $'400 snug-git\n100 git'
}
