# shellcheck shell=dash disable=SC2016 # Single quotes are for inner shells.
# How a check in the guest leaves its results, in /results/CHECK.

# Usage: record STEP COMMAND...   Writes STEP.out, STEP.err and STEP.status.
record() {
    local step=$1

    shift
    timeout -s KILL 120 "$@" >"$step.out" 2>"$step.err"
    echo $? >"$step.status"
}

record_as_user() {
    local step=$1

    shift
    record "$step" su user -c 'exec "$@"' -- sh "$@"
}

# Usage: await TEXT FILE
await() {
    timeout 60 sh -c 'until grep -qs "$0" "$1"; do sleep 0.1; done' "$@"
}

run_checks() {
    local check

    for check; do
        mkdir -m 777 "/results/$check"
        (cd "/results/$check" && "check_$check")
        echo "checked $check at $(cut -d ' ' -f 1 /proc/uptime) s"
    done
}
