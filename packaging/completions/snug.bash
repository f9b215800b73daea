# shellcheck shell=bash
# Completes snug from its own --help, so that it cannot fall behind.

_snug() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words index
    local snug=${1/#\~/$HOME}
    for ((index = 2; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            ((index + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    # bash splits --format=c into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=
    if ((COMP_CWORD == 1)); then
        words=$("$snug" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p')
        [[ $word != -* ]] || words="--help --version"
    elif [[ $word == -* ]]; then
        words=$("$snug" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        words=$("$snug" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n "s/^  $previous \([a-z0-9_]*|[a-z0-9_|]*\).*/\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
}

complete -o default -F _snug snug
