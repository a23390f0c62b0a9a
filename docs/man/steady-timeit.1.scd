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

*-p*, *--posix*
	Report on three lines.

*--summary* _file_
	Write the exit status and the times to _file_ instead.

*--report-maxrss*
	Add the peak memory, in bytes.

*-t*, *--timeout* _seconds_
	Kill the program after this real time.

*-c*, *--chdir* _directory_
	Run the program there. The files named in other options are not affected.

*--redirect-input*, *--redirect-stdout*, *--redirect-stderr* _file_
	Redirect one stream.

*--redirect-output* _file_
	Redirect standard output and error both.

*--append-exitstatus*
	Add "exit N" to the redirected standard output, and exit with 0.

*--limit-cpu* _seconds_
	Set that resource limit.

*--limit-stack-size*, *--limit-data-size*, *--limit-rss-size*, *--limit-file-size*, *--limit-core* _bytes_
	Likewise.

*--limit-file-count*, *--limit-subprocess-count* _n_
	Likewise.

# ENVIRONMENT

*STEADY_TIMEIT*
	*task-clock* reports all CPU time as user time. *exact* counts instructions
	as *steady stat* does, and reports each as one nanosecond of user time; the
	limits are then ignored.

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

*steady*(1), and _/usr/share/doc/steady/docs/llvm-test-suite.md_.
