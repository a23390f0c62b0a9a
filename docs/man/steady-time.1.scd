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

# RUNS

*-r*, *--runs* _n_
	Exactly _n_ runs. Otherwise about 3 seconds' worth for each command.

*-m*, *--min-runs* _n_; *-M*, *--max-runs* _n_
	At least (by default 10) or at most _n_ runs.

*-w*, *--warmup* _n_
	Untimed runs, first.

*--timeout* _time_
	Stop if one run takes longer, such as *30s*. A bare number is in
	milliseconds.

*-i*, *--ignore-failure*[=_list_]
	Go on after any exit status, or those listed.

*--sequential*
	Finish each command before the next. *--setup* and *--cleanup* imply it.

*--seed* _n_
	Picks the order of runs, and the first layout. The default is 0.

# MEASURING

*-e*, *--event* _list_
	Counters, by the names of *perf-list*(1) or libpfm4. *instructions:corrected*
	is *instructions:u* less hardware interrupts and page faults.

*--layouts* _n_
	Turn ASLR off, and cycle through _n_ seeded places for the stack,
	environment and heap. With 1, the layout is fixed.

*--pin* _cpus_
	Run on these CPUs only, such as *3* or *2,4-5*.

# COMMANDS

Hooks, *--output* and *--save* are given once for all commands, or once for
each.

*-s*, *--setup* _command_; *-c*, *--cleanup* _command_
	Run before, or after, all runs of a command.

*-p*, *--prepare* _command_; *-C*, *--conclude* _command_
	Run before, or after, each run.

*-L*, *--parameter-list* _var_ _a_,_b_...
	Time each value, put in place of {_var_}. Several lists give every
	combination.

*-P*, *--parameter-scan* _var_ _min_ _max_; *-D*, *--parameter-step-size* _step_
	Likewise, for a range of numbers.

*-S*, *--shell* _shell_; *-N*
	Always run under _shell_; or never under one.

*--input* *null*|_file_
	Standard input for each run.

*--output* *null*|*pipe*|*inherit*|_file_; *--show-output*
	Where standard output goes. *inherit* and *--show-output* show errors too.

# THE REPORT

*-n*, *--command-name* _name_
	Names the next command that has none.

*--reference* _command_; *--reference-name* _name_
	Compare the others with this command, rather than with the fastest.

*-u*, *--time-unit* *microsecond*|*millisecond*|*second*
	For the report and the tables.

*--sort* *auto*|*command*|*mean-time*
	The order of the summary and the tables.

*--style* *auto*|*basic*|*full*|*nocolor*|*color*|*none*
	Whether there is colour, a progress bar, or any report.

*--export-json*, *--export-csv*, *--export-markdown*, *--export-asciidoc*, *--export-orgmode* _file_
	Write hyperfine's formats. *-* is standard output, in place of the report.

*--save* _file_
	Save every value of one command, for *steady compare*.

# EXIT STATUS

1 if a command or hook failed, 124 after a time-out, 125 for bad usage, and 126
or 127 if a program cannot be run or was not found.

# SEE ALSO

*steady*(1), *steady-quiet*(1), and _time.md_ and _counters.md_ in
_/usr/share/doc/steady/docs_.
