//! The cost of a rollback as the world grows round the same 200 moving bodies. `PLOT=file.svg` draws it.

use plotters::prelude::*;

use crate::Result;
use crate::report::Report;
use crate::rollback::rollbacks;
use crate::worlds::Layout;

const AWAKE: usize = 200;

pub fn run(report: &Report) -> Result {
    let mut points = Vec::new();
    // 100 is `rollback/level`, and 1,000 is `rollback/city`.
    for size in [0usize, 4, 12, 36, 100, 320, 1000] {
        let terrain_cells = (500 * size).isqrt() as u32 + 1;
        let layout = Layout { awake: AWAKE, asleep: 20 * size, statics: 50 * size, terrain_cells };
        let (objects, times) = (AWAKE + 70 * size, rollbacks(&mut layout.ridge()?, &mut layout.rapier()?, 1));
        report.row(&format!("growth/{objects}"), times, "ms", 0.85);
        points.push((objects as f64, times));
    }
    std::env::var_os("PLOT").map_or(Ok(()), |path| plot(path.as_ref(), &points))
}

fn plot(path: &std::path::Path, points: &[(f64, [f64; 2])]) -> Result {
    let (paper, font) = (SVGBackend::new(path, (720, 400)).into_drawing_area(), ("sans-serif", 17));
    paper.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&paper)
        .margin(16)
        .margin_right(36)
        .x_label_area_size(50)
        .y_label_area_size(66)
        .build_cartesian_2d((150.0..1e5).log_scale(), (0.5..1e3).log_scale())?;
    let whole = |number: &f64| format!("{number:.0}");
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_desc("Bodies and static boxes, of which 200 move")
        .y_desc("An 8-tick rollback, ms")
        .x_label_formatter(&whole)
        .y_label_formatter(&whole)
        .label_style(font)
        .draw()?;
    for (side, name, color) in [(1, "Plain Rapier, cloned", RGBColor(200, 90, 0)), (0, "Ridge", RGBColor(0, 90, 180))] {
        let line = points.iter().map(|(objects, times)| (*objects, times[side]));
        let key = move |(x, y)| PathElement::new([(x, y), (x + 20, y)], color.stroke_width(3));
        chart.draw_series(LineSeries::new(line, color.filled().stroke_width(3)).point_size(4))?.label(name).legend(key);
    }
    chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft).label_font(font).draw()?;
    Ok(paper.present()?)
}
