format: steady-shard
version: 1
model: 1
shard: 1
shards: 1
plan: 36ab1356aa5199ec
benchmarks:
- name: broken
  failure: 'the command failed with status 1 at seed 0: false'
- name: 'clock: 10 ms'
  command: ./clock
  first-seed: 0
  counts:
    instructions: [1424176, 1424176]
  settings: {cpu: v3, cores: 4, epoch: 2051222400, net: private, portable: yes}
  inputs: {program: b7ddc927, arguments: dadfd629, user: 60968cdc, stdin: device, 'env:HOME': 9072d795, 'env:LANG': 902dd9d2, 'env:PATH': 9d26c269, 'env:PYTHONDONTWRITEBYTECODE': 2bb1178c, 'env:TZ': c46f1041}
  caveats:
  - kind: clock-sized
    text: the program sizes its work by the clock (it does less on a slower machine), so a change of speed would not show in its count; give it a fixed amount of work
- name: parse
  command: ./b
  first-seed: 0
  counts:
    instructions: [12102428, 12102428, 12102430, 12102430, 12102430, 12102430]
    branch-misses: [2445, 2445, 2444, 2444, 2444, 2444]
  simulated: [branch-misses]
  settings: {cpu: v3, cores: 4, epoch: 2051222400, net: private, portable: yes, I1: '32768,8,64', D1: '32768,8,64', LL: '8388608,16,64'}
  inputs: {program: 1797a084, arguments: 41b31f3d, user: 60968cdc, stdin: device, 'env:HOME': 9072d795, 'env:LANG': 902dd9d2, 'env:PATH': 9d26c269, 'env:PYTHONDONTWRITEBYTECODE': 2bb1178c, 'env:TZ': c46f1041}
complete: true
