//! The chart in docs/performance.md.

use super::CONNECTIONS;
use super::timing::Figures;

/// Both show on white and on black.
const GREY: &str = "#767d87";
const BLUE: &str = "#2f81f7";
const LONGEST_BAR: f64 = 170.0;

/// The first of each is the server that acs is compared with.
pub fn svg(names: [&str; 3], figures: [Figures; 3]) -> String {
    let label = |row: usize| format!(r#"<text y="{}">{}</text>"#, top(row) + 14, names[row]);
    let rates = figures.map(|it| it.per_second);
    let waits = figures.map(|it| it.p99 / 1000.0);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="116" viewBox="0 0 640 116" role="img" font-family="sans-serif" font-size="14" fill="{GREY}">
<title>Throughput and p99 latency of acs and OPA at {CONNECTIONS} connections</title>
{}
{}
{}
</svg>
"#,
        [0, 1, 2].map(label).join("\n"),
        panel(140, "Requests/s (more is better)", rates, 0),
        panel(400, "p99 in ms (less is better)", waits, 1),
    )
}

fn panel(left: usize, title: &str, values: [f64; 3], decimals: usize) -> String {
    let most = values.into_iter().fold(0.0, f64::max);
    let bar = |row: usize| {
        let (value, y, colour) = (values[row], top(row), if row == 0 { GREY } else { BLUE });
        let width = value / most * LONGEST_BAR;
        format!(
            r#"<rect y="{y}" width="{width:.0}" height="18" fill="{colour}"/><text x="{:.0}" y="{}">{value:.decimals$}</text>"#,
            width + 6.0,
            y + 14,
        )
    };
    format!(
        r#"<g transform="translate({left})"><text y="18" font-weight="bold">{title}</text>
{}
</g>"#,
        [0, 1, 2].map(bar).join("\n")
    )
}

fn top(row: usize) -> usize {
    32 + row * 28
}
