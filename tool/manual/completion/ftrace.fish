# Completion of ftrace for fish.

# Whether the cursor is among a command's own arguments, and not those of a program that it runs.
function __ftrace_in --argument-names command
    set -l words (commandline -opc)
    test "$words[2]" = $command; and not __ftrace_program >/dev/null
end

# Prints the words before the cursor from the program of `ftrace run` on. Fails before that program.
function __ftrace_program
    set -l words (commandline -opc)
    contains -- "$words[2]" $__ftrace_runners; or return
    set -e words[1..2]
    while string match -qr -- '^-' "$words[1]"; and test "$words[1]" != --
        set -e words[1]
    end
    if test "$words[1]" = --
        set -e words[1]
    else if not set -q words[1]; and string match -qr -- '^-' (commandline -ct)
        return 1
    end
    string escape -- $words
    return 0
end

# Prints the candidates for a value of a kind, each after a prefix. The choices follow the kind `words`.
function __ftrace_offer --argument-names prefix kind
    set -l typed (commandline -ct | string replace -r -- '^--[a-z-]+=' '')
    switch $kind
        case words
            string join \n -- $prefix$argv[3..]
        case file
            string join \n -- $prefix(__fish_complete_path "$typed")
        case folder
            string join \n -- $prefix(__fish_complete_directories "$typed")
        case process
            __fish_complete_pids
        case signal
            __fish_make_completion_signals
            string join \n -- $prefix(string replace -r '^\d+ ' '' $__kill_signals)
    end
end

function __ftrace_command --argument-names name summary
    complete -c ftrace -n 'test (count (commandline -opc)) = 1; or __ftrace_in help' -a $name -d $summary
end

function __ftrace_flag --argument-names command name help kind
    set -l within -c ftrace -n "__ftrace_in $command"
    switch $name
        case '*='
            # fish would put a space between an option of its own and the value.
            complete $within -n "string match -qr -- '^-[^=]*\$' (commandline -ct)" -a $name -d $help
            complete $within -n "string match -q -- '$name*' (commandline -ct)" \
                -a "(__ftrace_offer $name $argv[4..])"
            return
        case '--*'
            set -a within -l (string sub -s 3 -- $name)
        case '*'
            set -a within -s (string sub -s 2 -- $name)
    end
    test $kind = none; or set -a within -x -a "(__ftrace_offer '' $argv[4..])"
    complete $within -d $help
end

function __ftrace_operand --argument-names command kind
    if test $kind = program
        set -ga __ftrace_runners $command
        complete -c ftrace -n '__ftrace_program >/dev/null' \
            -a '(complete -C (string join " " -- (__ftrace_program) (commandline -ct)))'
    else
        complete -c ftrace -n "__ftrace_in $command" -a "(__ftrace_offer '' $argv[2..])"
    end
end

complete -c ftrace -f
complete -c ftrace -n __fish_use_subcommand -l help -d 'Print the help'
complete -c ftrace -n __fish_use_subcommand -l version -d 'Print the version'
# COMMANDS
# GRAMMARS
