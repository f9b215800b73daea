# shellcheck shell=bash
# What each service's script shares. tests/slow/services.bats runs them, as an ordinary
# user in namespaces of their own:
#
#   SERVICE.sh learn [WORD...]           traces start, `train` and stop, into trace.json;
#                                        the words stand between snug trace and the server
#   SERVICE.sh safe|broad [PROFILE]      gives each operation of that fit a fresh server
#   SERVICE.sh mend OPERATION PROFILE    denies what it lacks, and mends PROFILE from that
#   SERVICE.sh once OPERATION STATUS PROFILE   expects the server to end with that status
#   SERVICE.sh lives COUNT PROFILE       starts it, gives it `load` and stops it, that often
#
# A script sets SERVER and PORT, defines `train` and its operations, and calls main.
# An operation's name says what it needs beyond the trace. These are model-labelled:
#
#   safe_*    harmless calls: it must survive the default fit, and --fit broad
#   broad_*   siblings of what the server already does: it must survive --fit broad
#   stray_*   a new capability: snug must end the server with 159 under both
#
# With no PROFILE, every operation must work, the strays too.
set -u

STOP_SIGNAL=TERM
WRAPPER=()

# Makes the files that each life starts with.
prepare() {
    :
}

ready() {
    nc -z 127.0.0.1 "${PORT:?}"
}

# Usage: talk LINE...
talk() {
    printf '%s\r\n' "$@" | timeout 20 nc -N 127.0.0.1 "$PORT"
}

# Usage: get PATH [CURL_OPTION...]
get() {
    curl -q -fsS -m 20 "${@:2}" "http://127.0.0.1:$PORT$1"
}

# Usage: answers STATUS PATH
answers() {
    [[ $(get "$2" -o /dev/null -w '%{http_code}' 2>/dev/null) == "$1" ]]
}

alive() {
    kill -0 "$PID" 2>/dev/null
}

# Usage: eventually COMMAND...   Gives up when the server has ended, or after 20 seconds.
eventually() {
    local deadline=$((SECONDS + 20))
    until "$@"; do
        alive && ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

ended() {
    ! alive
}

# Usage: logged TEXT [TIMES]
logged() {
    (($(grep -cF "$1" log) >= ${2:-1}))
}

start() {
    env --default-signal "${WRAPPER[@]}" "${SERVER[@]:?}" >>log 2>&1 </dev/null &
    PID=$!
    eventually ready &>/dev/null
}

signal() {
    kill "-$1" "$PID"
}

# Usage: family PID
family() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do
        family "$child"
    done
}

crash() {
    local process members
    mapfile -t members < <(family "${PID:?}")
    kill -KILL "${members[@]}"
    wait "$PID"
    for process in "${members[@]}"; do
        timeout 20 tail -s 0.02 --pid "$process" -f /dev/null || return
    done
}

# Returns the server's exit status.
stop() {
    signal "$STOP_SIGNAL" 2>/dev/null
    eventually ended || ended || crash
    wait "$PID"
}

enter_fresh_directory() {
    cd "$HOME" && rm -rf life && cp -a template life && cd life || exit
}

learn() {
    rm -rf template && mkdir template && cd template && prepare || exit
    enter_fresh_directory
    WRAPPER=(snug trace --backend ptrace -o "$HOME/trace.json" "${@:---}")
    if ! { start && train && stop; }; then
        cat log
        return 1
    fi
}

# Usage: live OPERATION STATUS   Says what went wrong, if anything.
live() {
    local problem='' status
    if ! { start && train; } &>said; then
        problem="failed before the operation"
    elif (($2 == 159)); then
        "$1" &>said
        eventually ended || ended || problem="was not stopped"
    elif ! { "$1" &>said && alive; }; then
        problem=failed
    fi
    stop
    status=$?
    [[ -z $problem && $status == "$2" ]] && return
    echo "$1: ${problem:-worked}, and the server ended with $status; expected $2"
    grep -m 3 '^snug: blocked' log || tail -n 5 said log
    return 1
}

# Usage: operate safe|broad [PROFILE]
operate() {
    local operation operations expected wrong=0
    [[ -z ${2:-} ]] || WRAPPER=(snug run -p "$2" --)
    mapfile -t operations < <(compgen -A function | grep -E "^(safe|$1|stray)_")
    for operation in "${operations[@]}"; do
        expected=0
        [[ $operation == stray_* && -n ${2:-} ]] && expected=159
        enter_fresh_directory
        live "$operation" "$expected" || wrong=$((wrong + 1))
    done
    echo "$((${#operations[@]} - wrong)) of ${#operations[@]} operations are right"
    ((${#operations[@]} > 0 && wrong == 0))
}

# Usage: mend OPERATION PROFILE   Leaves events.jsonl, and what the operation said.
mend() {
    enter_fresh_directory
    WRAPPER=(snug run -p "$2" --on-violation errno --events "$HOME/events.jsonl" --)
    start && train && ! "$1" &>"$HOME/said" && train && stop || return
    snug gen -o "$HOME/mended.json" "$2" "$HOME/events.jsonl" || return
    enter_fresh_directory
    WRAPPER=(snug run -p "$HOME/mended.json" --)
    live "$1" 0
}

# Usage: lives COUNT PROFILE   A busy loop makes the server's threads race.
lives() {
    local life rival lived=0
    WRAPPER=(snug run -p "$2" --)
    while :; do :; done &
    rival=$!
    for ((life = 0; life < $1; life++)); do
        enter_fresh_directory
        live load 0 && lived=$((lived + 1))
    done
    kill "$rival"
    echo "$lived of $1 lives"
    ((lived == $1))
}

main() {
    case $1 in
    learn) learn "${@:2}" ;;
    once) WRAPPER=(snug run -p "$4" --) && enter_fresh_directory && live "$2" "$3" ;;
    lives) lives "${@:2}" ;;
    mend) mend "${@:2}" ;;
    *) operate "$@" ;;
    esac
}
