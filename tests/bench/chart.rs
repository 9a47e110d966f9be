//! The chart in docs/performance.md.

use std::fmt::Write;
use std::fs;

use omp_map_tests::{Result, root};

use crate::speed::Speedup;

const WIDTH: usize = 720;
const LEFT: f64 = 180.0;
const TOP: usize = 56;
const ROW: usize = 28;
const SERIES: [(&str, &str); 2] = [("LLVM", "#2166ac"), ("Cranelift", "#e08214")];

/// Draws a pair of bars for each workload, on a logarithmic axis on which 1 is Clang.
pub fn write(speedups: &[Speedup]) -> Result {
    let mut sorted: Vec<_> = speedups.iter().collect();
    sorted.sort_by(|a, b| b.ratios[0].median.total_cmp(&a.ratios[0].median));

    let logarithms = speedups.iter().flat_map(|s| s.ratios).map(|ratio| ratio.median.log2());
    let lowest = logarithms.clone().fold(0.0, f64::min);
    let highest = logarithms.fold(1.0, f64::max);
    let x = |ratio: f64| LEFT + (ratio.log2() - lowest) / (highest - lowest) * 480.0;
    let bottom = TOP + ROW * sorted.len();

    let mut svg = String::new();
    writeln!(
        svg,
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="26" font-size="15" font-weight="bold">Times faster than Clang 22 at mapping data</text>"##,
        bottom + 32
    )?;
    for ((name, colour), left) in SERIES.into_iter().zip([520, 610]) {
        writeln!(svg, r#"<rect x="{left}" y="15" width="12" height="12" fill="{colour}"/>"#)?;
        writeln!(svg, r#"<text x="{}" y="26">{name}</text>"#, left + 18)?;
    }
    for power in lowest.ceil() as i32..=highest as i32 {
        let ratio = 2f64.powi(power);
        let (x, y) = (x(ratio), bottom + 18);
        writeln!(svg, r##"<path d="M{x:.0} {}V{bottom}" stroke="#ddd"/>"##, TOP - 8)?;
        writeln!(svg, r#"<text x="{x:.0}" y="{y}" text-anchor="middle">{ratio}×</text>"#)?;
    }
    for (row, Speedup { workload, ratios, .. }) in sorted.into_iter().enumerate() {
        let top = TOP + ROW * row;
        let (end, y) = (LEFT - 8.0, top + 15);
        writeln!(svg, r#"<text x="{end}" y="{y}" text-anchor="end">{workload}</text>"#)?;
        for ((ratio, (_, colour)), y) in ratios.iter().zip(SERIES).zip([top, top + 11]) {
            let (left, right) = (x(ratio.median.min(1.0)), x(ratio.median.max(1.0)));
            let width = (right - left).max(1.0);
            writeln!(
                svg,
                r#"<rect x="{left:.0}" y="{y}" width="{width:.0}" height="10" fill="{colour}"/>
<text x="{:.0}" y="{}" font-size="10">{:.1}</text>"#,
                right + 5.0,
                y + 9,
                ratio.median
            )?;
        }
    }
    svg.push_str("</svg>\n");
    Ok(fs::write(root().join("docs/performance.svg"), svg)?)
}
