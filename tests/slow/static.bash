# shellcheck shell=bash
# The static snug in containers that have no privilege. Load helpers first.
# shellcheck disable=SC2034 # The tests read these.

STATIC=$BUILD/snug-static
LOCKED=(--network none --read-only --cap-drop ALL --user 65534:65534
    --security-opt no-new-privileges)

need_static() {
    [[ -x $STATIC ]] || {
        echo "run make static first"
        return 1
    }
}

# Usage: state_is CONTAINER FIELD VALUE
state_is() {
    [[ $(docker inspect -f "{{.State.$2}}" "$1") == "$3" ]]
}

# Usage: stops_with STATUS CONTAINER   Docker's own SIGKILL would give 137.
stops_with() {
    docker stop -t 20 "$2" >/dev/null
    same "$(docker wait "$2")" "$1"
}

remove_containers() {
    docker ps -aq | xargs -r docker rm -f >/dev/null
}
