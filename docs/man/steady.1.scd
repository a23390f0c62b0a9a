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

*steady* is no sandbox. The program has the user's rights, and its random
numbers are predictable.

A command to measure is either the words after *--*, or one string that is split
as a shell would split it. A string with pipes, redirections or other shell
syntax runs under *sh*, whose work is then counted too.

# COMMANDS

*steady* _command_ *--help* lists a command's options.

*stat*
	Exact counts, with the flags and layouts of *perf-stat*(1).

*profile*
	Where the counts go, by function and source line.

*trace*
	The execution itself, in formats for simulators.

*verify*
	Runs a command twice, and names the first difference.

*time*
	Native timing and hardware counters, with the flags of *hyperfine*(1).

*compare*
	Whether one command, or saved result, is slower than another.

*check*
	Runs a suite against its committed baseline.

*doctor*
	What makes this machine noisy, and the cure.

*quiet*
	Runs a command on a quieted machine, then undoes the changes.

*link*
	Links a program with a seeded function order.

# OPTIONS OF STAT

*-e*, *--event* _list_
	What to count; by default *instructions,syscalls,context-switches*. *--list*
	names the events. One that only hardware can give shows as <not supported>.

*-d*, *--detailed*
	Add the simulated data caches. Given twice, add the instruction cache and
	the TLBs too.

*-r*, *--repeat* _n_
	Run _n_ times, and say whether all runs agreed. 0 runs until Ctrl-C. Every
	run gets the same standard input.

*-i*, *--no-inherit*
	Leave out child processes.

*--pre* _command_, *--post* _command_
	Run a shell command before or after each run, uncounted.

*-S*, *--shell* _shell_; *-N*
	Run the command under _shell_; or never under one.

*--per-process*, *--per-thread*
	Give a row for each process and program that it ran, or for each thread.

*-x*, *--field-separator* _separator_; *-j*, *--json-output*
	Report in perf's CSV layout, or as its JSON lines.

*-o*, *--output* _file_; *--append*; *--log-fd* _n_
	Write the report there, instead of to standard error.

*--no-big-num*, *--table*, *--quiet*
	Print numbers without commas; list each run's elapsed time; print no report.

*--save* _file_
	Save the result as JSON, which *steady compare* reads.

# OPTIONS OF PROFILE

*-e*, *--event* _list_
	What to count; by default *instructions*. The first orders the list.

*--flat*
	Self costs only, which is faster.

*--format* *text*|*callgrind*|*folded*|*html*; *-o*, *--output* _file_
	Either implies the other. By default text goes to standard error, and the
	others to _callgrind.out_, _profile.folded_ and _profile.html_.

*--lines*, *--inclusive*, *--top* _n_, *--quiet*
	List source lines; order by inclusive cost; list _n_ rows, or all for 0;
	print no list.

# OPTIONS OF TRACE

*--format* *text*|*champsim*|*bbv*|*din*|*xdin*; *-o*, *--output* _file_
	Either implies the other. A name that ends in .gz, .xz, .zst or .bz2 is
	compressed. With *-*, the program's own output goes to standard error.

*--skip* _n_, *--count* _n_
	Leave out the first _n_ counted instructions; write _n_ at most. Numbers
	may be written as *50M* or *1e12*.

*--stop*
	End the program once *--count* is reached.

*--interval* _n_
	The instructions in each basic block vector; 100M by default.

*--quiet*
	Print no summary.

# OPTIONS OF VERIFY

*--pre* _command_, *--post* _command_
	Runs _command_ before or after each run, uncounted.

*--save* _file_
	Saves the first run's digest: its counts, and a fingerprint of what each
	system call was given and wrote.

*--against* _file_
	Runs the command once, and compares it with a saved digest, such as one
	from another machine. Give both runs *--portable*.

*-e*, *--event* _list_
	Compares these counts too.

# OPTIONS OF ALL EXACT COMMANDS

*--seed* _n_
	Picks the memory layout, the schedule and the random bytes. The default is
	0; each seed repeats.

*--portable*
	For numbers that are shared. Gives the program a short fixed environment,
	hides the name and mtimes of the working directory, and shows standard
	output and error as pipes.

*--env* _name_[=_value_]
	Sets a variable, or keeps one under *--portable*.

*--cpu* *v2*|*v3*|*v4*|*host*
	The x86-64 level of the virtual CPU; *v3* by default.

*--cores* _n_
	How many cores the program sees; 4 by default.

*--net* *private*|*host*
	By default the program has a loopback network of its own. With *host* it
	reaches the real one, and counts may vary.

*--epoch* _date_
	Starts the clock at YYYY-MM-DD[THH:MM:SS] in UTC, or at seconds since 1970.
	The default is 2035-01-01.

*--timeout* _time_
	Stops a run after this real time, such as *30s* or *5m*. A bare number is
	in milliseconds, as for perf.

*--only* _program_
	Counts only the processes that run _program_. It is an error if none does.

*--no-cache*
	Neither uses nor saves translations in _/var/tmp/.steady-cache-UID_. They
	only make a command's later runs start sooner, and may be deleted at any time.

*--function* _name_
	Counts only inside that function.

*--region* _name_
	Counts only inside a region that the program marks with _steady.h_.

*--instr-atstart*=*yes*|*no*, *--collect-atstart*=*yes*|*no*
	Counts as callgrind's client requests say, from this starting state.

*--running-on-valgrind*
	Makes RUNNING_ON_VALGRIND true in the program.

*--I1*, *--D1*, *--LL* _size_,_ways_,_line_
	The geometry of the simulated caches.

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

# SEE ALSO

*steady-compare*(1), *steady-check*(1), *steady-link*(1),
*steady-time*(1), *steady-doctor*(1), *steady-quiet*(1), *steady-timeit*(1),
*perf-stat*(1), *hyperfine*(1), *valgrind*(1), and the pages in
_/usr/share/doc/steady/docs_.
