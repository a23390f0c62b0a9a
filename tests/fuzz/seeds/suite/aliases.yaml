env: {A: 1, B: ""}
benchmarks:
  - &first {name: a, command: ["a b", 'c'], env: [X, Y=1, {Z: 2}], seeds: 3}
  - <<: *first
    name: "b \u00e9"
    prepare: |
      rm -f x
---
