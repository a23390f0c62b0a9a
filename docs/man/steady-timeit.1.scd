steady-timeit(1)

# NAME

steady-timeit - a drop-in for the LLVM test-suite's timeit

# SYNOPSIS

*steady-timeit* [_option_...] _program_ [_argument_...]

# DESCRIPTION

Runs a program in a process group of its own, and reports its real, user and
system time on standard error. The group is killed when the program ends.
Options end at the first word that does not start with a dash, and their values
are separate words.

# OPTIONS

@options timeit@
# ENVIRONMENT

*STEADY_TIMEIT*
	*task-clock* reports all CPU time as user time. *exact* counts instructions
	as *steady stat* does, and reports each as one nanosecond of user time.
	*cycles* reports the times of a modelled processor.

# EXIT STATUS

The program's own, or 128+N if signal N killed it: 137 after a time-out, SIGINT
or SIGTERM. Otherwise:

*1*
	Bad usage.

*66*
	A file or directory could not be opened, or the program could not be
	watched.

*68*
	A signal came before the program started.

*126*, *127*, *67*
	The program may not be executed; was not found; failed to start for another
	reason.

# SEE ALSO

*steady*(1), and _/usr/share/doc/steady/docs/reference/llvm-test-suite.md_.
