use gfxforge_report::{Span, Timings};

fn timings() -> Timings {
    let spans = [
        ("<b>", "build", 130.0, 200.0),
        ("a", "configure", 100.0, 110.0),
        ("a", "build", 110.0, 150.0),
    ];
    let span = |(package, phase, start, end): (&str, &str, f64, f64)| Span {
        package: package.into(),
        phase: phase.into(),
        start,
        end,
    };
    Timings::new(spans.map(span).into())
}

#[test]
fn the_table_has_the_slowest_first() {
    let expected = "\
timings: 2 packages in 1 min 40 s; 2 min 00 s one after another

package       total  configure       build
<b>      1 min 10 s             1 min 10 s
a            50.0 s     10.0 s      40.0 s
";
    assert_eq!(anstream::adapter::strip_str(&timings().text()).to_string(), expected);
}

#[test]
fn the_chart_places_each_phase_on_one_axis() {
    let html = timings().html();
    assert!(html.contains(r#"x="30.000%" y="3" width="70.000%""#), "{html}");
    assert!(html.contains("<span>&lt;b&gt;</span>"));
    assert!(Timings::new(Vec::new()).html().contains("nothing was built"));
}
