//! Where a build's time went: a table, and a timeline.

use crate::Detail;
use crate::page::{Align, Bar, Block, Chart, Page, Phrase, Segment, Table};
use crate::words::{count, duration};

const MOST_TICKS: f64 = 8.0;
const TICK_SECONDS: [f64; 14] =
    [0.1, 0.5, 1., 2., 5., 10., 30., 60., 120., 300., 900., 1800., 3600., 14400.];

/// One phase of one package's build, in seconds since any one moment.
#[derive(Debug, Clone, PartialEq)]
pub struct Span {
    /// What to call the package. Spans with the same name share a row.
    pub package: String,
    /// Such as `configure` or `build`.
    pub phase: String,
    /// When it started.
    pub start: f64,
    /// When it ended.
    pub end: f64,
}

/// The phases of a run.
#[derive(Debug, Clone)]
pub struct Timings {
    /// In the order of their starts, the first at zero.
    spans: Vec<Span>,
}

impl Timings {
    /// Takes the spans in any order.
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by(|a, b| a.start.total_cmp(&b.start));
        let zero = spans.first().map_or(0.0, |span| span.start);
        for span in &mut spans {
            (span.start, span.end) = (span.start - zero, span.end.max(span.start) - zero);
        }
        Self { spans }
    }

    /// A table of packages by phase, the slowest first, with ANSI styles.
    pub fn text(&self) -> String {
        self.page().text(Detail::Brief)
    }

    /// A self-contained page with a Gantt chart and that table.
    pub fn html(&self) -> String {
        self.page().html()
    }

    fn page(&self) -> Page {
        let packages = self.names(|span| &span.package);
        let phases = self.names(|span| &span.phase);
        let wall = self.spans.iter().map(|span| span.end).fold(0.0, f64::max);
        let (mut headline, mut blocks) = ("nothing was built".to_owned(), Vec::new());
        if !packages.is_empty() {
            let (wall_time, work) = (duration(wall), duration(self.seconds(|_| true)));
            let packages_built = count(packages.len(), "package");
            headline = format!("{packages_built} in {wall_time}; {work} one after another");
            blocks = vec![
                Block::Heading("Timeline"),
                Block::Chart(self.chart(&packages, &phases, wall)),
                Block::Heading("Slowest first"),
                Block::Table(self.table(&packages, &phases)),
            ];
        }
        Page { command: "timings", verdict: "timings".into(), headline, blocks }
    }

    /// Each name once, in the order of first use.
    fn names(&self, name: impl Fn(&Span) -> &str) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.spans.iter().map(name).filter(|name| seen.insert(*name)).collect()
    }

    fn seconds(&self, wanted: impl Fn(&Span) -> bool) -> f64 {
        self.spans.iter().filter(|span| wanted(span)).map(|span| span.end - span.start).sum()
    }

    fn table(&self, packages: &[&str], phases: &[&str]) -> Table {
        let mut totals: Vec<_> = packages
            .iter()
            .map(|&name| (self.seconds(|span| span.package == name), name))
            .collect();
        totals.sort_by(|a, b| b.0.total_cmp(&a.0));
        let row = |&(total, name): &(f64, &str)| {
            let time = |phase: &&str| match self.seconds(|s| s.package == name && s.phase == *phase)
            {
                seconds if seconds > 0.0 => duration(seconds).into(),
                _ => Phrase::default(),
            };
            [name.into(), duration(total).into()]
                .into_iter()
                .chain(phases.iter().map(time))
                .collect()
        };
        let mut columns = vec![("package", Align::Left), ("total", Align::Right)];
        columns.extend(phases.iter().map(|&phase| (phase, Align::Right)));
        Table::new(&columns, totals.iter().map(row).collect())
    }

    fn chart(&self, packages: &[&str], phases: &[&str], wall: f64) -> Chart {
        let segment = |span: &Span| Segment {
            series: phases.iter().position(|phase| *phase == span.phase).unwrap_or(0),
            start: span.start,
            length: span.end - span.start,
            amount: duration(span.end - span.start),
        };
        let bar = |&name: &&str| Bar {
            label: name.to_owned(),
            total: duration(self.seconds(|span| span.package == name)),
            segments: self.spans.iter().filter(|span| span.package == name).map(segment).collect(),
        };
        let step = TICK_SECONDS.into_iter().find(|step| wall / step <= MOST_TICKS);
        let step = step.unwrap_or(wall / MOST_TICKS);
        let ticks = (0..=(wall / step) as u32).map(|index| f64::from(index) * step);
        Chart {
            series: phases.iter().map(|&phase| phase.to_owned()).collect(),
            bars: packages.iter().map(bar).collect(),
            ticks: ticks.map(|at| (at, duration(at))).collect(),
        }
    }
}
