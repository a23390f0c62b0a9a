format: steady-baseline
version: 1
model: 2
benchmarks:
- name: after
  command: ./parse
  first-seed: 0
  counts:
    instructions: [5000, 5000]
  functions: {main: 100, parse: 2000, 'step (in a.c)': 900, strlen: 2000}
  calls:
  - [4900, 1, main, parse, 'parse.c:38', own]
  - [900, inlined, parse, 'step (in a.c)', 'parse.c:26', own]
  - [2000, 100, parse, strlen, 'parse.c:28', library]
- name: before
  command: ./parse
  first-seed: 0
  counts:
    instructions: [9000, 9000]
  functions: {main: 100, order: 4000, parse: 2000, step: 900}
  unlisted-at-most: 7
  calls:
  - [8900, 2, main, parse, 'parse.c:38', own]
  - [900, inlined, parse, step, 'parse.c:26', own]
  - [6000, 1, parse, qsort, 'parse.c:28', through]
  - [4000, 500, msort, order, '', back]
  unlisted-calls-at-most: 5
complete: true
