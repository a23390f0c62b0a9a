steady(1)

# NAME

steady - measure programs, and get the same number every time

# SYNOPSIS

*steady* _command_ [_option_...] *--* _program_ [_argument_...]

*steady* _command_ [_option_...] '_command line_'

*steady* *--help* | *--version*

# DESCRIPTION

*steady* counts the user-mode instructions that a program completes, with all
its threads and child processes. The program runs under a binary translator, on
a virtual machine with a fixed CPU, clock, scheduler and source of random bytes,
so the same inputs give the same count on every run. It needs no privileges or
hardware counters.

The inputs are the program, its arguments, environment, user and working
directory, the files that it reads with their mtimes, and the kind of each
standard stream and inherited descriptor. Anything else that could move a count is named in the report.

What a run writes to files is discarded, unless *--write* keeps it. Inherited
descriptors are real.

*steady* is no sandbox. The program has the user's rights, and its random
numbers are predictable.

A command to measure is either the words after *--*, or one string that is split
as a shell would split it. A string with pipes, redirections or other shell
syntax runs under *sh*, whose work is then counted too.

# COMMANDS

*steady* _command_ *--help* lists a command's options.

@commands@
# OPTIONS OF STAT

@options stat@
# OPTIONS OF PROFILE

@options profile@
# OPTIONS OF TRACE

@options trace@
# OPTIONS OF VERIFY

@options verify@
# OPTIONS OF ALL EXACT COMMANDS

@exact options@
# EXIT STATUS

*stat*, *profile*, *trace* and *quiet* give the program's own status, or 128+N
if signal N killed it. Otherwise:

*1*
	*compare* or *check* found a regression, *verify* found a difference, or a
	command under *time* failed.

*124*
	The run timed out.

*125*
	*steady* could not measure: bad usage, a deadlock, or a host without the
	virtual CPU's features.

*126*, *127*
	The program cannot be run; it was not found.

# ENVIRONMENT

*NO_COLOR*
	If not empty, reports have no colour.

*STEADY_DEBUG*
	A comma list for bug reports, none of which changes a count: *single*
	translates one instruction at a time, *flush* empties the code cache
	constantly, *paired* translates returns as in a large program, and *syscalls*
	logs each system call.

# EXAMPLES

Count a program, and check that five runs agree:

	steady stat -r 5 -- python3 script.py

Count a server, without its load generator:

	steady stat --only redis-server -- ./benchmark.sh

Compare two builds:

	steady compare 'old/parser big.json' 'new/parser big.json'

Find the lines that allocate most:

	steady profile --own --lines -e heap-bytes -- ./parser big.json

Write weighted windows for ChampSim:

	steady trace --windows 10 -o windows -- ./parser big.json

# SEE ALSO

*steady-compare*(1), *steady-check*(1), *steady-bench*(1), *steady-link*(1),
*steady-time*(1), *steady-doctor*(1), *steady-quiet*(1), *steady-timeit*(1),
*steady-caveats*(7), *steady-syscalls*(7),
*perf-stat*(1), *hyperfine*(1), *valgrind*(1), and the pages in
_/usr/share/doc/steady/docs_.
