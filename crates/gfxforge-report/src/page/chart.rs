//! Horizontal bars in SVG: stacked for sizes, offset for a timeline.

use super::markup::escape;
use super::model::Chart;

/// How many series have a colour of their own in `page.css`. The rest share one more.
const COLOURS: usize = 7;

impl Chart {
    pub(super) fn html(&self) -> String {
        let segments = self.bars.iter().flat_map(|bar| &bar.segments);
        let end = segments.map(|s| s.start + s.length).fold(f64::MIN_POSITIVE, f64::max);
        let percent = |value: f64| format!("{:.3}%", value / end * 100.0);
        let rule = |(at, _): &(f64, String)| {
            format!("<line x1=\"{0}\" x2=\"{0}\" y2=\"100%\"/>", percent(*at))
        };
        let rules: String = self.ticks.iter().map(rule).collect();

        let mut out = format!("<figure>\n{}\n<div class=\"chart\">\n", self.legend());
        for bar in &self.bars {
            let (label, total) = (escape(&bar.label), escape(&bar.total));
            out +=
                &format!("<span>{label}</span><svg role=\"img\" aria-label=\"{label}: {total}\">");
            out += &rules;
            for segment in &bar.segments {
                out += &format!(
                    "<rect class=\"series{}\" x=\"{}\" y=\"3\" width=\"{}\" height=\"18\">\
                     <title>{}: {}</title></rect>",
                    segment.series.min(COLOURS),
                    percent(segment.start),
                    percent(segment.length),
                    escape(&self.series[segment.series]),
                    escape(&segment.amount),
                );
            }
            out += &format!("</svg><span class=\"number\">{total}</span>\n");
        }
        if !self.ticks.is_empty() {
            out += "<span></span><svg aria-hidden=\"true\">";
            for (at, label) in &self.ticks {
                out += &format!("<text x=\"{}\" y=\"16\">{}</text>", percent(*at), escape(label));
            }
            out += "</svg>\n";
        }
        out + "</div>\n</figure>"
    }

    fn legend(&self) -> String {
        let others = (self.series.len() > COLOURS).then_some("others");
        let names = self.series.iter().take(COLOURS).map(String::as_str).chain(others);
        let key =
            |(index, name)| format!("<span><i class=\"series{index}\"></i>{}</span>", escape(name));
        format!("<figcaption>{}</figcaption>", names.enumerate().map(key).collect::<String>())
    }
}
