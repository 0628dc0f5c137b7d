//! The HTML page in headless Chromium.

use std::os::unix::fs::MetadataExt;

use gfxforge_fixtures::{Folder, output};
use serde_json::{Value, json};

use crate::{broken_install, gfxforge, hostile};

/// Opens the report of `arguments`, runs `script` in it as a function body, and gives its result.
fn in_browser(folder: &Folder, arguments: &str, script: &str) -> Value {
    let page = gfxforge(folder, &format!("{arguments} --format html")).stdout;
    let probe = format!(
        "<script>const all = (selector) => [...document.querySelectorAll(selector)];\
         addEventListener('load', () => {{ const result = (() => {{ {script} }})();\
         document.body.textContent = '@@' + JSON.stringify(result) + '@@'; }});</script></body>"
    );
    folder.write("page.html", page.replace("</body>", &probe));
    let mut chromium = folder.command(
        "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
         --disable-background-networking --disable-component-update --user-data-dir=profile \
         --window-size=1200,900 --dump-dom page.html",
    );
    if folder.path("page.html").metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let dom = output(&mut chromium);
    serde_json::from_str(dom.split("@@").nth(1).unwrap()).unwrap_or_else(|_| panic!("{dom}"))
}

#[test]
#[ignore = "full tier: needs Chromium"]
fn the_grid_leads_to_a_library_the_filter_narrows_and_the_chart_is_to_scale() {
    let script = "
        const tiles = all('td.tile').map((tile) => tile.textContent);
        const link = document.querySelector('td.tile.bad a'), fold = document.querySelector(link.hash);
        const wasOpen = fold.open;
        link.click();
        const drilled = [wasOpen, fold.open, fold.innerText.includes('no code that runs on gfx1030')];
        const bars = all('.chart svg').map((bar) => [...bar.querySelectorAll('rect')]
            .reduce((sum, part) => sum + part.getBoundingClientRect().width / bar.clientWidth, 0));
        const box = document.getElementById('filter');
        box.value = 'ger<137>';
        box.dispatchEvent(new Event('input'));
        const found = new Set(all('li').filter((item) => item.checkVisibility()).map((item) => item.title));
        return { tiles, drilled, bars: bars.map((share) => Math.round(share * 10)), found: [...found],
                 fetched: performance.getEntriesByType('resource').length,
                 overflows: document.documentElement.scrollWidth > innerWidth };";
    let expected = json!({
        "tiles": ["ok", "missing", "blocked", "blocked"],
        "drilled": [false, true, true],
        "bars": [10, 5],
        "found": ["_Z3gerILi137EEvPf"],
        "fetched": 0,
        "overflows": false,
    });
    assert_eq!(in_browser(&broken_install(), "verify p --target gfx90a,gfx1030", script), expected);
}

#[test]
#[ignore = "full tier: needs Chromium"]
fn a_name_makes_no_element() {
    let script = "return [all('img').length, document.title, all('li')[0].textContent.startsWith('<img src=x')];";
    let expected = json!([0, "incomplete · gfxforge verify", true]);
    assert_eq!(in_browser(&hostile::install(), "verify p", script), expected);
}
