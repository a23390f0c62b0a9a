setup: make

# A key up here holds for every benchmark that does not set its own.
fail-above: 1%
input: build/text.txt

benchmarks:
  - name: count
    command: build/words count

  - name: top
    command: [build/words, top]

  - name: sorted
    command: build/words sorted
    events: [instructions, estimated-cycles]
    fail-above: 2%

  - name: table only
    command: build/words count
    function: table_add
