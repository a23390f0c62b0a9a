use criterion::{black_box, criterion_group, criterion_main, Criterion};

const EXTRA: u64 = 0;

fn steps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("steps");
    for which in 0..10u64 {
        let steps = 1000 * (which + 1) + if which == 3 { 4 * EXTRA } else { 0 };
        group.bench_function(which.to_string(), |bencher| {
            bencher.iter(|| (0..black_box(steps)).fold(1u64, |sum, i| black_box(sum * 3 + i)))
        });
    }
}

criterion_group!(all, steps);
criterion_main!(all);
