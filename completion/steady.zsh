#compdef steady
# Commands and flags are read from steady's own help, so they are never out of date.

local dashes=${words[(i)--]}

if ((CURRENT == 2)); then
    local -a commands=("${(@f)$($words[1] --help | sed -n 's/^  \([a-z]\+\) \+/\1:/p')}")
    _describe command commands
elif ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
elif [[ $PREFIX == -* ]]; then
    compadd -- $($words[1] $words[2] --help 2>/dev/null | grep -oE -- '--[A-Za-z][A-Za-z0-9-]*')
else
    _files
fi
