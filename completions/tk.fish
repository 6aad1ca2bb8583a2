# fish completion for tk's commands; tk-complete does the work.

function __tk_complete
    set -l before (commandline -opc)
    set -l prefix (commandline -ct)
    set -l after (commandline -op)
    set -e after[1..(count $before)]
    test -n "$prefix"; and set -e after[1]
    set -l program (realpath (command -s $before[1]))
    set -l helper (dirname $program)/../libexec/tk/tk-complete
    set -l candidates ($helper (count $before) "$prefix" $before "$prefix" $after)
    switch "$candidates[1]"
        case :files
            __fish_complete_path "$prefix"
        case :folders
            __fish_complete_directories "$prefix"
        case '*'
            string join \n -- $candidates
    end
end

for name in read record select join latency why spans stats diff hist sort print info plot writepf sql
    complete -c tk-$name -e
    complete -c tk-$name -f -a '(__tk_complete)'
end
