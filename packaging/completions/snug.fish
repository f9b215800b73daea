# Completes snug from its own --help, so that it cannot fall behind.

function __snug_words
    set -l words (commandline -opc)
    if contains -- -- $words
        test "$words[-1]" = --; and __fish_complete_command
    else if test (count $words) -eq 1
        $words[1] --help | string replace -rf '^  ([a-z]+) +([A-Z].*)' '$1\t$2'
    else if string match -q -- '-*' (commandline -ct)
        $words[1] $words[2] --help 2>/dev/null | string replace -rf -- '^  (?:-., )?(--[a-z-]+).*' '$1'
    else if contains -- $words[-1] -p --profile
        or string match -qr -- '^(audit|diff|gen|profiles|show) [^-]' "$words[2] $words[-1]"
        $words[1] profiles | string replace -r ' +' '\t'
    else if string match -qr -- '^--[a-z-]+$' $words[-1]
        $words[1] $words[2] --help 2>/dev/null |
            string replace -rf -- "^  $words[-1] (\w+\|[\w|]+).*" '$1' | string split '|'
    end
end

complete -c snug -n __fish_use_subcommand -f
complete -c snug -a '(__snug_words)'
