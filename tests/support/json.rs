//! Reads armbench's JSON. A value of the wrong type fails the test, and is shown.

use serde_json::Value;

/// A JSON value, as the type that a test expects.
pub(crate) trait Json {
    fn items(&self) -> &[Value];
    fn text(&self) -> &str;
    fn number(&self) -> f64;
    fn integer(&self) -> u64;
    /// One field of each object in a list, as a list.
    fn each(&self, field: &str) -> Value;
}

impl Json for Value {
    #[track_caller]
    fn items(&self) -> &[Value] {
        expect_type(self.as_array().map(Vec::as_slice), "a list", self)
    }

    #[track_caller]
    fn text(&self) -> &str {
        expect_type(self.as_str(), "a string", self)
    }

    #[track_caller]
    fn number(&self) -> f64 {
        expect_type(self.as_f64(), "a number", self)
    }

    #[track_caller]
    fn integer(&self) -> u64 {
        expect_type(self.as_u64(), "a whole number", self)
    }

    #[track_caller]
    fn each(&self, field: &str) -> Value {
        let items = self.items().iter();
        items.map(|item| item[field].clone()).collect()
    }
}

#[track_caller]
fn expect_type<T>(converted: Option<T>, wanted: &str, value: &Value) -> T {
    let Some(converted) = converted else {
        panic!("expected {wanted}, found {value}");
    };
    converted
}

/// A run's first primary metric.
#[track_caller]
pub(crate) fn primary(run: &Value) -> &Value {
    let metrics = primary_metrics(run);
    assert!(!metrics.is_empty(), "no primary metric in {run:#}");
    metrics[0]
}

#[track_caller]
pub(crate) fn primary_metrics(run: &Value) -> Vec<&Value> {
    let metrics = run["metrics"].items().iter();
    metrics.filter(|metric| metric["primary"] == true).collect()
}

/// A list of metrics or of their comparisons, less the two that every run has.
#[track_caller]
pub(crate) fn without_costs(list: &Value) -> Value {
    let is_cost = |item: &&Value| item["name"] == "cpu time" || item["name"] == "peak memory";
    let items = list.items().iter();
    items.filter(|item| !is_cost(item)).cloned().collect()
}

/// A run's first metric of this name.
#[track_caller]
pub(crate) fn metric<'a>(run: &'a Value, name: &str) -> &'a Value {
    let mut metrics = run["metrics"].items().iter();
    let found = metrics.find(|metric| metric["name"] == name);
    found.unwrap_or_else(|| panic!("no metric `{name}` in {run:#}"))
}

#[track_caller]
pub(crate) fn diagnosis_codes(run: &Value) -> Value {
    run["diagnoses"].each("code")
}

/// A number to three decimals.
#[track_caller]
pub(crate) fn rounded(number: &Value) -> Value {
    Value::from((number.number() * 1e3).round() / 1e3)
}
