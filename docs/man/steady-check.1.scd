steady-check(1)

# NAME

steady-check - run a suite against its committed baseline

# SYNOPSIS

*steady check* [_option_...] [_suite_]

*steady check* [_option_...] *--merge* _shard_...

# DESCRIPTION

Counts the benchmarks of _suite_ (_steady.yaml_) under *--portable*, compares
them with the baseline seed by seed, and names the functions that changed.

```
benchmarks:
  - name: parse
    command: build/parser big.json
```

Other keys are *prepare*, *build*, *input*, *shell*, *events*, *seeds*,
*max-seeds*, *fail-above*, and the exact options of *steady*(1), such as *env*,
*function* and *only*. Beside *benchmarks*, a key holds for all of them.

# OPTIONS

The exact options of *steady*(1) and the reports of *steady-compare*(1) apply
too. An option overrides the suite.

*-u*, *--update*
	Write the baseline, unless a benchmark fails.

*--baseline* _file_
	By default _name.baseline.yaml_, beside _name.yaml_.

*--fail-above* _percent_
	The limit; 1% by default.

*--filter* _pattern_
	Only the benchmarks whose names match, as in a shell.

*-e*, *--event* _list_; *--seeds* _n_; *--max-seeds* _n_
	As the keys *events*, *seeds* and *max-seeds*.

*-j*, *--jobs* _n_
	Run _n_ benchmarks at once.

*--show-output*
	Show what the commands print.

*--shard* _i_/_n_; *--save* _file_
	Run only part _i_ of _n_, counting from 1; write its counts.

*--merge*; *--suite* _file_
	Take the counts from the files of all the parts, which must have had the
	same options; name the suite.

# EXIT STATUS

*1* if a benchmark is surely above its limit. *125* if one failed, or the suite,
baseline or shards cannot be used.

# SEE ALSO

*steady*(1), *steady-compare*(1), _/usr/share/doc/steady/docs/check.md_
