//! Two axes, with a legend of models beside them.

use super::canvas::{At, Canvas, Font, HEIGHT, INK, MARGIN, RULE, SOFT, TOP};
use crate::report::words::ending;

const LEFT: f64 = MARGIN + 64.0;
const RIGHT: f64 = 820.0;
pub const BOTTOM: f64 = HEIGHT - 90.0;
pub const TICK: Font = Font::new(15.0, SOFT);
/// Characters of a name in the legend.
const NAME_SHOWN: usize = 44;

/// A scale from zero, in round steps.
pub struct Axis {
    step: f64,
    steps: usize,
    unit: Unit,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Share,
    Dollars,
    Seconds,
}

impl Axis {
    pub const SHARE: Self = Self {
        step: 0.2,
        steps: 5,
        unit: Unit::Share,
    };

    /// One that holds all of `values`.
    pub fn holding(values: impl Iterator<Item = f64>, unit: Unit) -> Self {
        if let Unit::Share = unit {
            return Self::SHARE;
        }
        let most = values
            .filter(|value| *value > 0.0)
            .reduce(f64::max)
            .unwrap_or(1.0);
        let power = 10_f64.powf((most / 5.0).log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|size| size * power);
        let step = steps
            .find(|step| step * 6.0 >= most)
            .unwrap_or(10.0 * power);
        Self {
            step,
            steps: (most / step).ceil() as usize,
            unit,
        }
    }

    /// From 0 to 1.
    pub fn place(&self, value: f64) -> f64 {
        value / (self.step * self.steps as f64)
    }

    /// Each step's place and label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10() - 1e-9).ceil().max(0.0) as usize;
        (0..=self.steps).map(move |count| {
            let value = self.step * count as f64;
            let label = match self.unit {
                Unit::Share => format!("{:.0}%", value * 100.0),
                Unit::Dollars if decimals == 1 => format!("${value:.2}"),
                Unit::Dollars => format!("${value:.decimals$}"),
                Unit::Seconds => format!("{value:.decimals$} s"),
            };
            (self.place(value), label)
        })
    }
}

/// The point of the plot that is so far across and so far up, each from 0 to 1.
pub fn at(across: f64, up: f64) -> At {
    (LEFT + across * (RIGHT - LEFT), BOTTOM - up * (BOTTOM - TOP))
}

pub fn vertical_axis(canvas: &mut Canvas, axis: &Axis) {
    for (up, label) in axis.ticks() {
        let (x, y) = at(0.0, up);
        canvas.line(&[(x, y), at(1.0, up)], RULE, 1.0);
        canvas.text((x - 18.0, y), TICK.to_the_left(), &label);
    }
}

pub fn horizontal_axis(canvas: &mut Canvas, axis: &Axis, title: &str) {
    for (across, label) in axis.ticks() {
        canvas.text((at(across, 0.0).0, BOTTOM + 26.0), TICK.centred(), &label);
    }
    canvas.text(
        (at(0.5, 0.0).0, BOTTOM + 56.0),
        Font::new(17.0, INK).centred(),
        title,
    );
}

/// Each model's mark and name, with a line of detail under it.
pub fn legend(canvas: &mut Canvas, entries: &[(String, String)]) {
    for (index, (name, detail)) in entries.iter().enumerate() {
        let y = TOP + 10.0 + 48.0 * index as f64;
        canvas.mark((RIGHT + 54.0, y), index);
        canvas.text(
            (RIGHT + 74.0, y),
            Font::new(15.0, INK),
            &ending(name, NAME_SHOWN),
        );
        canvas.text((RIGHT + 74.0, y + 19.0), Font::new(13.0, SOFT), detail);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_holds_its_values_in_a_few_round_steps() {
        for (most, unit, labels) in [
            (0.0, Unit::Dollars, "$0.00 $0.20 $0.40 $0.60 $0.80 $1.00"),
            (0.0031, Unit::Dollars, "$0.000 $0.001 $0.002 $0.003 $0.004"),
            (7.0, Unit::Dollars, "$0 $2 $4 $6 $8"),
            (1250.0, Unit::Seconds, "0 s 500 s 1000 s 1500 s"),
        ] {
            let axis = Axis::holding([most].into_iter(), unit);
            let ticks: Vec<String> = axis.ticks().map(|(_, label)| label).collect();
            assert_eq!(ticks.join(" "), labels);
        }
    }
}
