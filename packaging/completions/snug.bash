# shellcheck shell=bash
# Completes snug from its own --help, so that it cannot fall behind.

# Usage: _snug_takes_profile PREVIOUS-WORD
_snug_takes_profile() {
    [[ $1 == -p || $1 == --profile ]] ||
        [[ $1 != -* && " audit diff gen profiles show " == *" ${COMP_WORDS[1]} "* ]]
}

_snug() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words index
    local snug=${1/#\~/$HOME} files=()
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
    if [[ -z ${words:-} && $word != -* ]] && _snug_takes_profile "$previous"; then
        words=$("$snug" profiles | cut -d ' ' -f 1)
        # Any match turns bash's own completion of files off.
        if [[ ${COMP_WORDS[1]} != profiles && -n $(compgen -W "$words" -- "$word") ]]; then
            compopt -o filenames 2>/dev/null || true
            mapfile -t files < <(compgen -f -- "$word")
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words:-}" -- "$word")
    COMPREPLY+=("${files[@]}")
}

complete -o default -F _snug snug
