//! The report and the survey as SVG charts.

use crate::report::Rates;
use crate::survey::Sample;

const LABELS: usize = 190;
const PANEL: usize = 230;
const ROW: usize = 24;
const TOP: usize = 84;
/// The length of a bar that matches the vendor, and the ratio at which bars are cut off.
const PARITY: f64 = 130.0;
const LONGEST: f64 = 1.4;
const TENSILE: &str = "#1f6feb";
const FALLBACK: &str = "#b0b8c1";

fn heading(device: &str, width: usize, height: usize) -> String {
    let device = device.replace('&', "&amp;").replace('<', "&lt;");
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="22" font-size="15" font-weight="bold">Speed as a share of cuBLAS (the dashed line), on {device}</text>
<rect x="10" y="35" width="12" height="12" fill="{TENSILE}"/><text x="27" y="45">+tensile</text>
<rect x="90" y="35" width="12" height="12" fill="{FALLBACK}"/><text x="107" y="45">~tensile</text>
"##
    )
}

/// A panel for each type, and a bar for each problem.
pub(crate) fn bars(device: &str, all: &[Rates]) -> String {
    let panels: Vec<_> = all.chunk_by(|a, b| a.kind.input == b.kind.input).collect();
    let rows = panels.first().copied().unwrap_or_default();
    let (width, bottom) = (LABELS + PANEL * panels.len().max(2), TOP + ROW * rows.len());
    let mut text = heading(device, width, bottom + 10);
    for (row, rates) in rows.iter().enumerate() {
        let (x, y) = (LABELS - 10, TOP + ROW * row + 13);
        text += &format!(
            "<text x=\"{x}\" y=\"{y}\" text-anchor=\"end\">{} {}</text>\n",
            rates.size, rates.kind.transposes
        );
    }
    for (column, panel) in panels.iter().enumerate() {
        let x = LABELS + PANEL * column;
        let parity = x as f64 + PARITY;
        text += &format!(
            "<text x=\"{x}\" y=\"{}\" font-weight=\"bold\">{}</text>\n",
            TOP - 10,
            panel[0].kind.input
        );
        text.extend(
            panel
                .iter()
                .enumerate()
                .filter_map(|(row, rates)| pair_of_bars(rates, x, TOP + ROW * row)),
        );
        text += &format!(
            "<path d=\"M{parity} {}V{bottom}\" stroke=\"#333\" stroke-dasharray=\"3\"/>\n",
            TOP - 4
        );
    }
    text + "</svg>\n"
}

fn pair_of_bars(rates: &Rates, x: usize, y: usize) -> Option<String> {
    let vendor = rates.vendor?;
    let length = |rate: f64| (rate / vendor).min(LONGEST) * PARITY;
    Some(format!(
        r#"<rect x="{x}" y="{y}" width="{:.1}" height="11" fill="{TENSILE}"/><rect x="{x}" y="{}" width="{:.1}" height="6" fill="{FALLBACK}"/><text x="{:.1}" y="{}">{:.2}</text>
"#,
        length(rates.tensile),
        y + 12,
        length(rates.fallback),
        x as f64 + length(rates.tensile).max(PARITY) + 4.0,
        y + 10,
        rates.tensile / vendor
    ))
}

/// A row for each group of shapes and a dot for each shape, on a logarithmic scale.
pub(crate) fn dots(device: &str, samples: &[Sample]) -> String {
    const DOUBLING: f64 = 110.0;
    const TICKS: [f64; 7] = [0.125, 0.25, 0.5, 0.75, 1.0, 2.0, 4.0];
    const HEIGHT: usize = 34;
    let (top, bottom) = (TOP - 20, TOP - 20 + HEIGHT * samples.len());
    let x = |share: f64| LABELS as f64 + 20.0 + (share.clamp(0.1, 6.0) / 0.1).log2() * DOUBLING;
    let mut text = heading(device, x(f64::INFINITY) as usize + 20, bottom + 30);
    for tick in TICKS {
        let stroke = if tick == 1.0 { r##"#333" stroke-dasharray="3"## } else { "#e4e7eb" };
        text += &format!(
            "<path d=\"M{0:.0} {top}V{bottom}\" stroke=\"{stroke}\"/>\
             <text x=\"{0:.0}\" y=\"{1}\" text-anchor=\"middle\">{tick}</text>\n",
            x(tick),
            bottom + 16
        );
    }
    for (row, sample) in samples.iter().enumerate() {
        let (end, y) = (LABELS + 10, top + HEIGHT * row + HEIGHT / 2);
        text += &format!(
            "<text x=\"{end}\" y=\"{}\" text-anchor=\"end\">{}</text>\n",
            y + 4,
            sample.title
        );
        let fallback: Vec<_> = sample.shapes.iter().map(|shape| shape.fallback).collect();
        let tensile = sample.shapes.iter().map(|shape| shape.tensile).collect();
        for (colour, shares) in [(FALLBACK, fallback), (TENSILE, tensile)] {
            // A line of no length with round ends is a dot. They are staggered to show each one.
            let dot = |(at, share)| format!("M{:.0} {}h0", x(share), y - 8 + at % 5 * 4);
            text += &format!(
                "<path d=\"{}\" stroke=\"{colour}\" stroke-width=\"5\" stroke-linecap=\"round\"/>\n",
                shares.into_iter().enumerate().map(dot).collect::<String>()
            );
        }
    }
    text + "</svg>\n"
}
