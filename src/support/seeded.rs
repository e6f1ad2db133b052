//! Property tests draw the same cases on every run.

pub(crate) fn config() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(42);
    proptest::test_runner::Config {
        cases: 200,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
