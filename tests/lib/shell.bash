# shellcheck shell=bash
# Runs tables of commands under the profile "shell". Load account first.

setup() {
    make_account /var/tmp
    as_user unshare -Urmpf --mount-proc true || skip "needs user namespaces"
    need_landlock 1
}

# Usage: in_shell [OPTION...] SCRIPT
in_shell() {
    as_user timeout -k 1 60 snug run -p shell "${@:1:$#-1}" -- bash -c "${!#}"
}

# Usage: all_work [OPTION...] <TABLE
# A row is "OUTPUT :: SCRIPT", and a backslash continues it. Each script runs in a
# project of its own, and must succeed with just that output and no message.
all_work() {
    local row got rows=0 failures=0
    # shellcheck disable=SC2162 # Backslashes are meant to join lines.
    while read row; do
        as_user cp -r "$WORK/home/one" "$WORK/home/row$((++rows))"
        cd "$WORK/home/row$rows" || return
        got=$(in_shell "$@" "set -eo pipefail; ${row#* :: }" 2>&1 </dev/null) || got+=" (status $?)"
        same "${got//$'\n'/ }" "${row%% :: *}" || {
            echo "from: ${row#* :: }"
            ((++failures))
        }
    done
    echo "$failures of $rows failed"
    ((rows && !failures))
}
