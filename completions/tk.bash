# bash completion for tk's commands; tk-complete does the work.
# shellcheck shell=bash

_tk() {
    local program line words before index prefix candidates
    program=$(readlink -f "$(type -P "$1")") || return
    # COMP_WORDS is also split at = and :, which event names and --option=value hold.
    line=${COMP_LINE:0:COMP_POINT}
    read -ra before <<< "${line}."
    index=$((${#before[@]} - 1))
    prefix=${before[index]%.}
    read -ra words <<< "${line}.${COMP_LINE:COMP_POINT}"
    mapfile -t candidates < <("${program%/*}/../libexec/tk/tk-complete" "$index" "$prefix" \
        "${words[@]}" | cut -f1)
    case ${candidates[0]-} in
    :files) compopt -o default ;;
    :folders) compopt -o dirnames ;;
    *) COMPREPLY=("${candidates[@]#"${prefix%"$2"}"}") ;;
    esac
}

complete -F _tk tk-read tk-record tk-select tk-join tk-latency tk-why tk-spans tk-stats tk-diff tk-hist tk-sort tk-print \
    tk-info tk-plot tk-writepf tk-sql
