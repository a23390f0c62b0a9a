# shellcheck shell=bash
# Commands and flags are read from steady's own help, so they are never out of date.

_steady_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_steady() {
    local steady=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} index
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _steady_offer "$("$steady" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p') --help --version"
        return
    fi
    for ((index = 2; index < COMP_CWORD; index++)); do
        [[ ${COMP_WORDS[index]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((index + 1))
        elif ((index + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$current")
        fi
        return
    done
    case ${COMP_WORDS[COMP_CWORD - 1]}:$current in
    -e:* | --event:*) _steady_offer "$("$steady" stat --list | cut -d ' ' -f 1)" ;;
    --cpu:*) _steady_offer 'v2 v3 v4 host' ;;
    --net:*) _steady_offer 'private host' ;;
    *:-*)
        _steady_offer "$("$steady" "${COMP_WORDS[1]}" --help 2>/dev/null |
            grep -oE -- '--[A-Za-z][A-Za-z0-9-]*' | sort -u)"
        ;;
    esac
}

complete -o default -F _steady steady
