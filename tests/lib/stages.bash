# shellcheck shell=bash
# Traces and profiles of stage_work, whose steps are its arguments.

# Usage: serving_marks TRACE
serving_marks() {
    jq -r '[.calls[] | select(.name == "ioctl" and .serving) | .args[0].value - 2113929216 | select(. >= 0)]
           | sort | join(" ")' "$1"
}

# Usage: [GEN=OPTIONS] staged STEP...   Writes life.trace.json, staged.json and whole.json.
staged() {
    snug trace --backend ptrace -o life.trace.json -- stage_work "$@" >/dev/null
    # shellcheck disable=SC2086 # The options are meant to split.
    snug gen ${GEN:-} --stages -o staged.json life.trace.json 2>gen.err
    # shellcheck disable=SC2086
    snug gen ${GEN:-} -o whole.json life.trace.json 2>/dev/null
}

# Usage: serving_names PROFILE   With spaces around each.
serving_names() {
    jq -r '[.["x-snug"].stages[0].syscalls[] | select(.action == "SCMP_ACT_ALLOW") | .names[]?]
           | unique | join(" ") | " \(.) "' "$1"
}
