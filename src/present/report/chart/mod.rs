//! A chart's frame, and the marks in it, as SVG.

mod axis;

pub(super) use axis::ChartAxis;

use super::page::colour_class;
use crate::support::text::printable;
use maud::{Markup, html};
use std::collections::HashSet;
use std::ops::Range;

// The size of the picture, and the edges of the plot in it, in pixels from the top left corner.
const WIDTH: f64 = 950.0;
const HEIGHT: f64 = 250.0;
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = HEIGHT - 44.0;

// Where the texts around the plot stand.
const Y_LABELS_END: f64 = LEFT - 8.0;
const Y_LABEL_DROP: f64 = 4.0;
const X_LABELS_BASELINE: f64 = BOTTOM + 18.0;
const X_TITLE_CENTRE: f64 = f64::midpoint(LEFT, RIGHT);
const X_TITLE_BASELINE: f64 = HEIGHT - 6.0;
const FLAG_BASELINE: f64 = TOP - 5.0;
const FLAG_WIDTH: f64 = 50.0;

/// A line of more points than this is thinned out.
const MAX_LINE_POINTS: usize = 4_000;
/// Samples in one square of this many pixels hide each other.
const SAMPLE_SQUARE: f64 = 2.0;

/// A pair of axes. Its methods turn values into marks, and [`Chart::draw`] puts those in a frame.
pub(super) struct Chart {
    pub x: ChartAxis,
    pub y: ChartAxis,
}

/// A place in a chart, in the units of its axes.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub x: f64,
    pub y: f64,
}

/// A place in the picture.
#[derive(Clone, Copy)]
struct Pixel {
    x: f64,
    y: f64,
}

/// The texts around a chart.
pub(super) struct Captions<'a> {
    pub title: &'a str,
    pub legend: Option<Markup>,
    pub x_title: &'a str,
}

/// How a line looks.
#[derive(Clone, Copy)]
pub(super) enum LineStyle {
    /// In the colour of the series around it.
    Solid,
    /// The same, but as pale as a sample.
    Faint,
    /// In the colour of the series with this index.
    OfSeries(usize),
}

/// What a shaded rectangle stands for.
#[derive(Clone, Copy)]
pub(super) enum BandStyle {
    Interval,
    Bar,
    /// Repetitions that do not count.
    LeftOut,
}

/// Whether a sample is drawn even where another one already is.
#[derive(Clone, Copy)]
pub(super) enum Overlaps {
    Drawn,
    /// This keeps the page small when there are very many samples.
    Skipped,
}

impl Position {
    pub(super) fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }
}

/// Gives `marks` the colour of the series with this index.
pub(super) fn in_colour(series: usize, marks: &Markup) -> Markup {
    html! { g class=(colour_class(series)) { (marks) } }
}

impl Chart {
    /// The finished figure.
    pub(super) fn draw(&self, captions: &Captions<'_>, marks: &Markup) -> Markup {
        let title = printable(captions.title);
        html! {
            figure {
                figcaption { (title) }
                @if let Some(legend) = &captions.legend { (legend) }
                div.scroll {
                    svg viewBox=(format!("0 0 {WIDTH} {HEIGHT}")) role="img" aria-label=(title) {
                        (self.y_ticks())
                        (self.x_ticks())
                        text x=(X_TITLE_CENTRE) y=(X_TITLE_BASELINE) text-anchor="middle" {
                            (printable(captions.x_title))
                        }
                        (marks)
                    }
                }
            }
        }
    }

    fn y_ticks(&self) -> Markup {
        html! {
            @for tick in &self.y.ticks {
                @let y = self.y.pixel(tick.value, BOTTOM, TOP);
                line.grid x1=(LEFT) x2=(RIGHT) y1=(y) y2=(y) {}
                text x=(Y_LABELS_END) y=(y + Y_LABEL_DROP) text-anchor="end" { (tick.label) }
            }
        }
    }

    fn x_ticks(&self) -> Markup {
        html! {
            @for tick in &self.x.ticks {
                @let x = self.x.pixel(tick.value, LEFT, RIGHT);
                text x=(x) y=(X_LABELS_BASELINE) text-anchor="middle" { (printable(&tick.label)) }
            }
        }
    }

    pub(super) fn line(
        &self,
        style: LineStyle,
        points: impl IntoIterator<Item = Position>,
    ) -> Markup {
        let mut pixels: Vec<Pixel> = points.into_iter().map(|point| self.pixel(point)).collect();
        if pixels.len() > MAX_LINE_POINTS {
            pixels = thinned_out(&pixels);
        }
        let pairs: Vec<String> = pixels
            .iter()
            .map(|Pixel { x, y }| format!("{x},{y}"))
            .collect();

        let class = match style {
            LineStyle::Solid => String::new(),
            LineStyle::Faint => "sample".into(),
            LineStyle::OfSeries(series) => colour_class(series),
        };
        html! { polyline class={ "line " (class) } points=(pairs.join(" ")) {} }
    }

    /// A vertical line through an interval.
    pub(super) fn whisker(&self, style: LineStyle, x: f64, ys: Range<f64>) -> Markup {
        self.line(
            style,
            [Position::new(x, ys.start), Position::new(x, ys.end)],
        )
    }

    /// A full-size dot, which shows `tip` when the pointer rests on it.
    pub(super) fn dot(&self, point: Position, tip: &str) -> Markup {
        let Pixel { x, y } = self.pixel(point);
        html! { circle class="" cx=(x) cy=(y) r="4" { title { (printable(tip)) } } }
    }

    /// A small, pale dot for each point.
    pub(super) fn samples(
        &self,
        points: impl Iterator<Item = Position>,
        overlaps: Overlaps,
    ) -> Markup {
        let mut taken_squares = HashSet::new();
        let pixels = points.map(|point| self.pixel(point));
        let drawn = pixels.filter(|pixel| match overlaps {
            Overlaps::Drawn => true,
            Overlaps::Skipped => taken_squares.insert(pixel.square()),
        });
        html! {
            @for Pixel { x, y } in drawn {
                circle.sample cx=(x) cy=(y) r="2.5" {}
            }
        }
    }

    /// A shaded rectangle, at least a pixel wide and high so that it shows.
    pub(super) fn band(
        &self,
        style: BandStyle,
        xs: Range<f64>,
        ys: Range<f64>,
        tip: &str,
    ) -> Markup {
        let bottom_left = self.pixel(Position::new(xs.start, ys.start));
        let top_right = self.pixel(Position::new(xs.end, ys.end));
        let width = format!("{:.1}", (top_right.x - bottom_left.x).max(1.0));
        let height = format!("{:.1}", (bottom_left.y - top_right.y).max(1.0));

        let class = match style {
            BandStyle::Interval => "",
            BandStyle::Bar => "bar",
            BandStyle::LeftOut => "left-out",
        };
        html! {
            rect class={ "band " (class) }
                x=(bottom_left.x) y=(top_right.y) width=(width) height=(height) {
                title { (printable(tip)) }
            }
        }
    }

    /// The values from the bottom of the plot to its top.
    pub(super) fn whole_height(&self) -> Range<f64> {
        self.y.range.clone()
    }

    /// A word of warning above the plot, near `x`. The axis is narrowed so that it fits at the end.
    pub(super) fn flag(&self, x: f64, text: &str) -> Markup {
        let x = self.x.pixel(x, LEFT, RIGHT - FLAG_WIDTH);
        html! { text."left-out" x=(x) y=(FLAG_BASELINE) { (text) } }
    }

    fn pixel(&self, point: Position) -> Pixel {
        Pixel {
            x: self.x.pixel(point.x, LEFT, RIGHT),
            y: self.y.pixel(point.y, BOTTOM, TOP),
        }
    }
}

/// Keeps only the two extremes of each column of pixels, which leaves every dip visible.
fn thinned_out(line: &[Pixel]) -> Vec<Pixel> {
    let mut extremes = Vec::new();
    for column in line.chunk_by(|a, b| a.column() == b.column()) {
        let Pixel { x, y: first } = column[0];
        let ys = || column.iter().map(|pixel| pixel.y);
        extremes.push(Pixel {
            x,
            y: ys().fold(first, f64::min),
        });
        extremes.push(Pixel {
            x,
            y: ys().fold(first, f64::max),
        });
    }
    extremes
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "a pixel lies in the picture, and rounding down is the aim"
)]
impl Pixel {
    fn column(self) -> i32 {
        self.x as i32
    }

    /// The column and row of the square, [`SAMPLE_SQUARE`] pixels wide, that it lies in.
    fn square(self) -> [i32; 2] {
        [self.x, self.y].map(|coordinate| (coordinate / SAMPLE_SQUARE) as i32)
    }
}
