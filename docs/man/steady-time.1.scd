steady-time(1)

# NAME

steady-time - time commands natively, with hardware counters

# SYNOPSIS

*steady time* [_option_...] '_command_'...

*steady time* [_option_...] *--* _program_ [_argument_...]

# DESCRIPTION

Runs each command many times, as it is, and reports its wall time, task-clock,
user and system time, peak memory, page faults and context switches, with all
its descendants. Several commands run interleaved, in a balanced order. A
command runs under *sh* only if it has shell syntax. Ctrl-C reports the runs so
far.

It takes the options of *hyperfine*(1), and writes the same exports.

# OPTIONS

Hooks, *--output* and *--save* are given once for all commands, or once for
each.

@options time@
# EXIT STATUS

1 if a command or hook failed, 124 after a time-out, 125 for bad usage, and 126
or 127 if a program cannot be run or was not found.

# SEE ALSO

*steady*(1), *steady-quiet*(1), and _time.md_ and _counters.md_ in
_/usr/share/doc/steady/docs/reference_.
