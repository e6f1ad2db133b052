//! llama.cpp's `llama-bench`: its JSON, its JSON Lines and its table.
//!
//! ```text
//! {"backends": "CPU", "n_threads": 1, "n_prompt": 16, "n_gen": 0, "n_depth": 0, "avg_ts": 513.9, "samples_ts": [555.6, 493.4]}
//!
//! | model         | backend | threads | test |             t/s |
//! | llama ?B Q4_0 | CPU     |       1 | pp16 | 546.58 ± 162.31 |
//!
//! build: 3c585b3 (9222)
//! ```

use super::llama_loading::Loading;
use super::{clipped, has_room, headline, number, report_error};
use crate::parse::backend_request::{CPU, KLEIDIAI};
use crate::parse::json_objects::JsonObjects;
use crate::parse::{Collector, FilterSyntax, FormatSpec, Parser, Reports};
use crate::record::{Better, Fallback, Measurement, RAN_ON};
use crate::support::text::pattern;
use crate::support::values::Variables;
use indexmap::IndexSet;
use serde_json::{Map, Value};

pub(super) const PRODUCER: &str = "llama.cpp";

pub(in crate::parse) const SPEC: FormatSpec = FormatSpec {
    producer: PRODUCER,
    reports: Reports::Numbers,
    filter: FilterSyntax::Name,
    is_telltale,
    new_parser: || Box::<LlamaBenchParser>::default(),
};

const BACKENDS: &str = "backends";
const GPU_INFO: &str = "gpu_info";
/// The backends of a build that has no GPU's.
const CPU_BACKENDS: [&str; 4] = ["CPU", "BLAS", "RPC", "ZenDNN"];

#[derive(Debug, Default)]
struct LlamaBenchParser {
    objects: JsonObjects,
    /// The table's headings, until its last line.
    columns: Vec<String>,
    rows: Vec<Row>,
    build: Option<String>,
    loading: Loading,
    error: Option<String>,
}

/// One test.
#[derive(Debug)]
struct Row {
    /// Such as `pp512` or `tg128 @ d16`.
    test: String,
    settings: Variables,
    speed: Measurement,
}

impl Parser for LlamaBenchParser {
    fn read_line(&mut self, line: &str, _: &mut Collector<'_>) -> bool {
        let (rows, build) = (&mut self.rows, &mut self.build);
        let is_json = self
            .objects
            .push_line(line, |object| read_object(&object, rows, build));
        is_json || self.read_table_line(line.trim()) || self.read_message(line)
    }

    fn read_overflow(&mut self, piece: &str) {
        let (rows, build) = (&mut self.rows, &mut self.build);
        self.objects
            .push_overflow(piece, |object| read_object(&object, rows, build));
    }

    fn read_stderr_line(&mut self, line: &str) {
        self.read_message(line);
    }

    fn finish(&mut self, collector: &mut Collector<'_>) {
        let parser = std::mem::take(self);
        collector.findings.complete = parser.objects.is_whole() && parser.columns.is_empty();
        parser.objects.warn_of_damage(collector);
        if let Some(error) = &parser.error {
            report_error("llama-bench", error, cure_for(error), collector);
        }
        if let Some(build) = &parser.build {
            collector.fact("version", build);
        }
        if let Some(row) = parser.rows.first() {
            let requested = collector.request.backend();
            let backend = if requested == Some(CPU) {
                "CPU"
            } else {
                row.backends()
            };
            if let Some(fallback) = parser.fallback(row, requested) {
                collector.fall_back(fallback);
            }
            collector.fact(RAN_ON, &parser.loading.describe(backend));
        }

        let varying = varying_settings(&parser.rows);
        for row in parser.rows {
            collector.measure(Measurement {
                test: Some(row.full_name(&varying)),
                name: "speed".into(),
                unit: "t/s".into(),
                better: Some(Better::Higher),
                ..headline(row.speed)
            });
        }
    }
}

impl LlamaBenchParser {
    fn read_table_line(&mut self, line: &str) -> bool {
        if let Some(build) = line
            .strip_prefix("build: ")
            .filter(|_| !self.columns.is_empty())
        {
            self.build = Some(clipped(build));
            self.columns.clear();
            return true;
        }
        let Some(inside) = line
            .strip_prefix('|')
            .and_then(|rest| rest.strip_suffix('|'))
        else {
            return false;
        };

        let cells = inside.split('|').map(|cell| clipped(cell.trim()));
        if is_table_header(line) {
            self.columns = cells.collect();
        } else if has_room(self.rows.len()) {
            let by_column = self.columns.iter().cloned().zip(cells);
            self.rows.extend(Row::of_cells(by_column.collect()));
        }
        true
    }

    fn read_message(&mut self, line: &str) -> bool {
        if let Some(error) = error_in(line) {
            self.error.get_or_insert_with(|| clipped(error));
            return true;
        }
        self.loading.read_line(line)
    }

    /// A device that is asked for by its own name is refused if it is missing.
    fn fallback(&self, row: &Row, requested: Option<&str>) -> Option<Fallback> {
        match (requested?, self.loading.partial_offload) {
            (CPU, _) => None,
            (KLEIDIAI, _) if self.loading.has_buffer("CPU_KLEIDIAI") => None,
            (KLEIDIAI, _) => Some(Fallback::total(
                "ggml's own kernels",
                "KleidiAI needs a build with GGML_CPU_KLEIDIAI, and a model and a CPU that it has kernels for",
            )),
            _ if !row.has_device() => Some(Fallback::total(
                "the CPU",
                "llama.cpp found no other device",
            )),
            (_, partial_offload) => {
                let (on_gpu, all) = partial_offload?;
                let cause = format!("{} of {all} layers ran on the CPU", all - on_gpu);
                Some(Fallback::because(cause))
            }
        }
    }
}

fn read_object(fields: &Map<String, Value>, rows: &mut Vec<Row>, build: &mut Option<String>) {
    if let Some((commit, number)) = fields.get("build_commit").zip(fields.get("build_number")) {
        *build = Some(clipped(&format!("{} ({number})", as_text(commit))));
    }
    if has_room(rows.len()) {
        rows.extend(Row::of_object(fields));
    }
}

impl Row {
    fn of_object(fields: &Map<String, Value>) -> Option<Self> {
        let mean = fields.get("avg_ts")?.as_f64();
        let samples = fields.get("samples_ts").and_then(Value::as_array);
        let speed = match samples.filter(|samples| !samples.is_empty()) {
            Some(samples) => {
                let values = samples
                    .iter()
                    .map(|sample| sample.as_f64().unwrap_or(f64::NAN));
                Measurement::default().with_samples(values.collect())
            }
            None => Measurement {
                mean,
                ..Measurement::default()
            },
        };

        let no_setting = pattern!(concat!(
            r"^(?:(?:avg|stddev|samples)_\w+|test_time|n_prompt|n_gen|n_depth",
            r"|model_size|model_n_params|model_type)$",
        ));
        let settings = fields.iter().filter(|(name, _)| !no_setting.is_match(name));
        let settings = settings.map(|(name, value)| {
            // The table's headings have no such prefix.
            let name = name.trim_start_matches("n_").trim_end_matches("_filename");
            (clipped(name), clipped(&as_text(value)))
        });
        let count = |name: &str| fields.get(name).and_then(Value::as_f64).unwrap_or_default();
        Some(Self {
            test: test_name(count("n_prompt"), count("n_gen"), count("n_depth")),
            settings: settings.collect(),
            speed,
        })
    }

    fn of_cells(mut cells: Variables) -> Option<Self> {
        let speed = cells.shift_remove("t/s")?;
        let mean = number(speed.split_whitespace().next()?)?;
        let test = cells.shift_remove("test")?;
        cells.retain(|heading, _| !["size", "params"].contains(&heading.as_str()));
        if let Some(backends) = cells.shift_remove("backend") {
            cells.insert(BACKENDS.into(), backends);
        }
        Some(Self {
            // Old versions write `pp 512`.
            test: test.replace("pp ", "pp").replace("tg ", "tg"),
            settings: cells,
            speed: Measurement {
                mean: Some(mean),
                ..Measurement::default()
            },
        })
    }

    fn backends(&self) -> &str {
        self.settings.get(BACKENDS).map_or("CPU", String::as_str)
    }

    /// A build with a GPU's backend names that even where it finds no GPU. Only JSON tells.
    fn has_device(&self) -> bool {
        let has_backend = self
            .backends()
            .split(',')
            .any(|name| !CPU_BACKENDS.contains(&name));
        has_backend
            && self
                .settings
                .get(GPU_INFO)
                .is_none_or(|gpus| !gpus.is_empty())
    }

    /// Such as `pp512 threads=4`.
    fn full_name(&self, varying: &IndexSet<String>) -> String {
        let mut name = self.test.clone();
        for (setting, value) in &self.settings {
            if varying.contains(setting) {
                name += &format!(" {setting}={value}");
            }
        }
        name
    }
}

/// The settings that are not the same in all rows.
fn varying_settings(rows: &[Row]) -> IndexSet<String> {
    let settings = rows.iter().flat_map(|row| &row.settings);
    let varying = settings.filter(|(name, value)| rows[0].settings.get(*name) != Some(value));
    varying.map(|(name, _)| name.clone()).collect()
}

fn test_name(prompt: f64, generated: f64, depth: f64) -> String {
    let name = match (prompt, generated) {
        (_, 0.0) => format!("pp{prompt}"),
        (0.0, _) => format!("tg{generated}"),
        _ => format!("pp{prompt}+tg{generated}"),
    };
    if depth == 0.0 {
        return name;
    }
    format!("{name} @ d{depth}")
}

fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn error_in(line: &str) -> Option<&str> {
    let error = pattern!(concat!(
        r"^(?:\w+: )?error: (invalid device: .*|invalid parameter for argument: .*",
        r"|failed to (?:load model '|create context with model|run (?:prompt|gen|depth)).*)",
    ));
    Some(error.captures(line.trim())?.get(1)?.as_str())
}

fn cure_for(error: &str) -> &'static str {
    if error.starts_with("invalid device") {
        "`llama-bench --list-devices` shows the names for BACKEND"
    } else if error.ends_with("argument: -dev") {
        "this llama-bench is too old to choose a device; `--env BACKEND=` leaves that to it"
    } else if error.starts_with("invalid parameter") {
        "check the option against `llama-bench --help`"
    } else {
        "check that the file is a whole GGUF, of a kind that this version knows"
    }
}

fn is_table_header(line: &str) -> bool {
    pattern!(r"^\s*\| model +\|.*\| +test \| +t/s \|").is_match(line)
}

fn is_telltale(line: &str) -> bool {
    pattern!(r#""(?:model_n_params|avg_ts)"\s*:"#).is_match(line)
        || is_table_header(line)
        || error_in(line).is_some()
}
