steady-quiet(1)

# NAME

steady-quiet - run a command on a quieted machine, then undo it

# SYNOPSIS

*sudo steady quiet* [_option_...] *--* _program_ [_argument_...]

*sudo steady quiet --restore*

# DESCRIPTION

Reserves CPUs for the command, takes their siblings offline, moves interrupts
away, fixes the frequency, and turns off ASLR and other sources of noise. The
command runs as the user who called *sudo*, *doas* or *pkexec*. What could not
be done is listed on standard error.

Each old value is journalled before it is changed, and put back when the command
ends. Only one *steady quiet* runs at a time.

# OPTIONS

@options quiet@
# EXIT STATUS

The command's own, or 128+N if signal N killed it. 125 for bad usage, if another
is running, or if a setting could not be put back; 126 or 127 if the program
cannot be run or was not found.

# FILES

_/run/steady/quiet.journal_
	The old values, one a line.

# SEE ALSO

*steady-doctor*(1), *steady-time*(1), and _/usr/share/doc/steady/docs/reference/quiet.md_.
