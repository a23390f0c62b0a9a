steady-compare(1)

# NAME

steady-compare - say whether one command is slower than another

# SYNOPSIS

*steady compare* [_option_...] '_command A_' '_command B_'

*steady compare* [_option_...] _a.json_ _b.json_

# DESCRIPTION

Measures both commands over the same seeds, adding more until the answer is
clear, and gives the change with a 95% interval and a verdict: slower, faster, no
difference within a stated bound, or unclear. It names the inputs that differ
and, for exact counts, the functions that changed.

An operand that ends in _.json_, or is a file that cannot be executed, is a
result saved by *steady stat* or *steady time*.

# OPTIONS

The exact options of *steady*(1) apply too; with *--native*, only *--seed* and
*--timeout*.

*-e*, *--event* _list_
	What to judge: by default instructions, or wall time with *--native*.

*--fail-above* _percent_
	Exit with 1 if an event's whole interval lies above this.

*--tolerance* _percent_
	The widest bound that counts as no difference: 1%, or 2% with *--native*.

*--seeds* _n_; *--max-seeds* _n_
	Use exactly _n_ seeds; or at most _n_ (48).

*-j*, *--jobs* _n_
	Run _n_ exact samples at once.

*--build* _command_
	Rebuild for each seed, which replaces *{seed}* here and in the commands.
	See *steady-link*(1). Given twice, it is A's and then B's.

*-p*, *--prepare* _command_
	Run this before each run. Given twice, it is A's and then B's.

*--input* _file_; *--show-output*
	Give each run this standard input; show what the commands print.

*-S*, *--shell* _shell_; *-N*
	Run the commands under _shell_; or never under one.

*--native*
	Time the commands as they are, in alternation.

*-r*, *--runs* _n_
	Exactly _n_ runs of each side; with *--native --build*, for each layout (5).

*--budget* _time_
	Stop adding native runs after this long: 20s, or 5m with *--build*.

*-w*, *--warmup* _n_; *--pin* _cpus_
	Untimed native runs of each build (1); the CPUs to run on.

# REPORTS

A _file_ of *-* is standard output, in place of the usual report.

*--html* _file_
	One page, with charts and a differential flame graph.

*--export-markdown* _file_; *--export-json* _file_
	For a pull request; for scripts.

*--export-bencher*, *--export-github*, *--export-lit*, *--export-lnt* _file_
	Values for Bencher, github-action-benchmark, the LLVM test-suite's
	compare.py, and LNT, for which *--revision* _n_ gives the run's order.

# EXIT STATUS

*1* if B is surely above the limit. *125* if a command or hook failed, *124* if
one timed out, and *126* or *127* if one cannot be run.

# SEE ALSO

*steady*(1), *steady-check*(1), _/usr/share/doc/steady/docs/compare.md_
