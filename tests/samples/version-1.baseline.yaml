# Written by `steady check --update`. Each list has one count for each seed.
format: steady-baseline
version: 1
model: 1
benchmarks:
- name: 'clock: 10 ms'
  command: ./clock
  first-seed: 0
  counts:
    instructions: [1424176, 1424176]
  settings: {cpu: v3, cores: 4, epoch: 2051222400, net: private, portable: yes}
  inputs: {arguments: dadfd629, user: 60968cdc, stdin: device, 'env:HOME': 9072d795, 'env:LANG': 902dd9d2, 'env:PATH': 9d26c269, 'env:PYTHONDONTWRITEBYTECODE': 2bb1178c, 'env:TZ': c46f1041}
  caveats:
  - kind: clock-sized
    text: the program sizes its work by the clock (it does less on a slower machine), so a change of speed would not show in its count; give it a fixed amount of work
  functions:
    '[plt]': 37150
    __GI___tunables_init: 2393
    __minimal_malloc: 452
    __tunable_get_val: 370
    _dl_cache_libcmp: 810
    _dl_check_map_versions: 2513
    _dl_find_object_from_map: 192
    _dl_fini: 180
    _dl_fixup: 288
    _dl_hwcaps_split: 393
    _dl_hwcaps_split_masked: 201
    _dl_important_hwcaps: 762
    _dl_init_paths: 174
    _dl_lookup_direct: 172
    _dl_lookup_symbol_x: 14624
    _dl_map_object: 293
    _dl_map_object_deps: 867
    _dl_map_object_from_fd: 1420
    _dl_name_match_p: 240
    _dl_new_object: 403
    _dl_relocate_object: 22551
    _dl_sort_maps: 222
    _dl_start: 640
    _dl_sysdep_parse_arguments: 226
    _dlfo_process_initial: 156
    check_match: 4453
    clock: 816772
    clock_gettime: 371260
    dfs_traversal.part.0: 207
    dl_main: 1521
    do_lookup_x: 16907
    do_tunable_update_val: 190
    get_common_cache_info.constprop.0: 223
    handle_intel.constprop.0: 420
    index: 318
    init_cpu_features.constprop.0: 383
    intel_check_word.constprop.0: 2152
    lookup_malloc_symbol: 164
    main: 111382
    memcpy: 211
    memset: 345
    search_cache: 286
    strcmp: 4539
    strlen: 238
    update_active.constprop.0: 187
  unlisted-at-most: 128
- name: parse
  command: ./b
  first-seed: 0
  counts:
    instructions: [12102428, 12102428, 12102430, 12102430, 12102430, 12102430]
    branch-misses: [2445, 2445, 2444, 2444, 2444, 2444]
  simulated: [branch-misses]
  settings: {cpu: v3, cores: 4, epoch: 2051222400, net: private, portable: yes, I1: '32768,8,64', D1: '32768,8,64', LL: '8388608,16,64'}
  inputs: {arguments: 41b31f3d, user: 60968cdc, stdin: device, 'env:HOME': 9072d795, 'env:LANG': 902dd9d2, 'env:PATH': 9d26c269, 'env:PYTHONDONTWRITEBYTECODE': 2bb1178c, 'env:TZ': c46f1041}
  functions:
    __GI___tunables_init: 2393
    _dl_check_map_versions: 2513
    _dl_lookup_symbol_x: 14628
    _dl_map_object_from_fd: 1420
    _dl_relocate_object: 22551
    check_match: 4453
    dl_main: 1521
    do_lookup_x: 16907
    intel_check_word.constprop.0: 2152
    planted: 12005
    strcmp: 4530
    work: 12000005
  unlisted-at-most: 867
complete: true
