# shellcheck shell=dash disable=SC2016 # Single quotes are for inner shells.
# What the guest does for modules.bats. It takes the place of checks.sh.

# shellcheck source=tests/workloads/guest/recording.sh
. /recording.sh

PROJECT=/home/user/project

# Usage: serve STEP PAGES LAUNCHER...   Debian's nginx, as its package sets it up.
# STEP.out has the answer for each page, before a reload and after it.
serve() {
    local step=$1 pages=$2

    shift 2
    record "$step" sh -c '
        pages=$0
        get() { for page in $pages; do wget -qO- "http://127.0.0.1/$page" 2>&1; done; }
        { "$@" nginx -g "daemon off;" 2>&1; echo "ended with $?"; } | cat &
        until [ -s /run/nginx.pid ] || ! kill -0 $! 2>/dev/null; do sleep 0.2; done
        get
        master=$(cat /run/nginx.pid)
        workers=$(cat "/proc/$master/task/$master/children")
        kill -HUP "$master"
        for worker in $workers; do while [ -d "/proc/$worker" ]; do sleep 0.2; done; done
        get
        kill -QUIT "$master"
        wait' "$pages" "$@"
}

# Usage: learn_nginx FORMAT FILE
learn_nginx() {
    serve traced page snug trace --backend ptrace --access -o nginx.trace.json --
    serve plain 'page secret'
    rmdir /var/lib/nginx/*
    (cd /var/www && record "$OLDPWD/gen" snug gen --format "$1" -o "$OLDPWD/$2" \
        --allow read:/run/nginx.pid --allow write:/run/nginx.pid "$OLDPWD/nginx.trace.json")
}

check_apparmor() {
    learn_nginx apparmor nginx.aa
    record load apparmor_parser -K -r nginx.aa
    serve job page aa-exec -p snug-nginx --
    serve secret 'page secret' aa-exec -p snug-nginx --
    serve twin 'page secret' aa-exec -p nginx --
    grep -v '^  capability' nginx.aa | apparmor_parser -K -r
    serve powerless page aa-exec -p snug-nginx --
    record log dmesg
}

# Usage: in_project STEP SCRIPT   As the user, with a pipe for output.
in_project() {
    record_as_user "$1" sh -c "set -o pipefail; cd $PROJECT; export HOME=/home/user; { $2; } 2>&1 | cat"
}

check_selinux_gen() {
    record mode cat /sys/fs/selinux/enforce
    in_project trace 'snug trace --backend ptrace --access -o /tmp/cp.json -- /usr/bin/cp -av in out/traced'
    in_project cp 'snug gen --format selinux -o /tmp/cp.cil /tmp/cp.json --allow read:/proc'
    cp /tmp/cp.cil .
    in_project rules "snug gen /tmp/cp.json | grep '\"write:'"
    chcon -t ssh_home_t $PROJECT/in/deep/file
    mknod /dev/vda b 254 0
    chcon -t fixed_disk_device_t /dev/vda
    in_project wide 'snug gen --format selinux /tmp/cp.json --allow write:/dev/vda --allow write:/etc/resolv.conf'
    learn_nginx selinux snug-nginx.cil
}

check_selinux() {
    local cp='runcon -t snug_cp_t /usr/bin/cp'

    record mode cat /sys/fs/selinux/enforce
    in_project copy "$cp -av in out/new && cat out/new/deep/file"
    serve job page runcon -t snug_nginx_t
    in_project network "$cp /proc/net/dev out/dev && head -n 1 out/dev"
    in_project control '/usr/bin/cp /srv/secret out/plain && cat out/plain'
    in_project read "$cp /srv/secret out/stolen"
    in_project write "$cp in/deep/file /etc/open-to-all"
    serve secret 'page secret' runcon -t snug_nginx_t
    record log dmesg
}

# The root comes without labels, and the first process is the kernel's.
start_selinux() {
    mount -t selinuxfs none /sys/fs/selinux
    dd if="$(ls /etc/selinux/default/policy/policy.*)" of=/sys/fs/selinux/load bs=32M 2>/dev/null
    setfiles -F -e /proc -e /sys /etc/selinux/default/contexts/files/file_contexts /
    chcon -t tmp_t /tmp /results
    runcon unconfined_u:unconfined_r:unconfined_t:s0 sh -c '
        echo 1 >/sys/fs/selinux/enforce
        sh /checks.sh "$0"
        echo 0 >/sys/fs/selinux/enforce' "$1" 2>&1 | cat
}

if [ $# = 1 ]; then
    run_checks "$1"
    exit
fi
chown -R user:user /home/user
chown www-data /var/log/nginx/*
chmod 640 /var/log/nginx/*
if grep -q apparmor /sys/kernel/security/lsm; then
    run_checks apparmor
else
    start_selinux "$(cat /given/check)"
fi
