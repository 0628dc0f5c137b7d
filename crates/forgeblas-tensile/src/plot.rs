//! The report as an SVG bar chart: a panel for each type, and a bar for each problem.

use crate::report::Rates;

const LABELS: usize = 190;
const PANEL: usize = 230;
const ROW: usize = 24;
const TOP: usize = 84;
/// The length of a bar that matches the vendor, and the ratio at which bars are cut off.
const PARITY: f64 = 130.0;
const LONGEST: f64 = 1.4;
const TENSILE: &str = "#1f6feb";
const FALLBACK: &str = "#b0b8c1";

pub(crate) fn svg(device: &str, all: &[Rates]) -> String {
    let panels: Vec<_> = all.chunk_by(|a, b| a.kind.input == b.kind.input).collect();
    let rows = panels.first().copied().unwrap_or_default();
    let (width, bottom) = (LABELS + PANEL * panels.len().max(2), TOP + ROW * rows.len());
    let device = device.replace('&', "&amp;").replace('<', "&lt;");
    let mut text = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="10" y="22" font-size="15" font-weight="bold">Speed as a share of cuBLAS (the dashed line), on {device}</text>
<rect x="10" y="35" width="12" height="12" fill="{TENSILE}"/><text x="27" y="45">+tensile</text>
<rect x="90" y="35" width="12" height="12" fill="{FALLBACK}"/><text x="107" y="45">~tensile</text>
"##,
        bottom + 10
    );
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
            panel.iter().enumerate().filter_map(|(row, rates)| bars(rates, x, TOP + ROW * row)),
        );
        text += &format!(
            "<path d=\"M{parity} {}V{bottom}\" stroke=\"#333\" stroke-dasharray=\"3\"/>\n",
            TOP - 4
        );
    }
    text + "</svg>\n"
}

fn bars(rates: &Rates, x: usize, y: usize) -> Option<String> {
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
