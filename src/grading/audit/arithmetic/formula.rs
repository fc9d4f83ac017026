//! The steps of arithmetic that people do in their heads.

use super::operand::Operand;
use crate::base::figures::Unit;
use crate::grading::audit::answer::claim::Claim;
use crate::grading::audit::language::wording::{Direction, phrase};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    /// Of two or more.
    Sum,
    /// The same, taking away those that are negative.
    SignedSum,
    /// The first less all the others.
    Difference,
    /// All but the last, less the last, as net debt is.
    Net,
    /// From the second to the first.
    Growth,
    /// The same for each of so many years.
    AnnualGrowth(u8),
    Ratio,
    /// The first's part of the two together.
    Share,
    /// What the first leaves of the second, as costs leave a margin.
    Remainder,
    Product,
    Mean,
    Days,
    /// One figure for a longer or a shorter period.
    Times(u8),
    Over(u8),
    /// The figure for so many days, for a whole year.
    Annualised(u16),
    /// What a rate leaves of the whole.
    Complement,
    /// The first over the second, less the third over the fourth.
    MarginChange,
    /// The first less the second, over the third less the fourth.
    ShareOfChange,
    /// The change from a loss to a profit, or back.
    Swing,
    /// The first with the second added back, over the third.
    MarginBeforeCharge,
    /// The first less the second, over the third.
    MarginBeforeGain,
}

pub struct Formula<'o, 'c, 'a> {
    pub step: Step,
    pub operands: Vec<&'o Operand<'c, 'a>>,
}

/// What the words round a figure say of how it was worked out.
pub struct Cues {
    pub is_change: bool,
    /// It is a cell with no sign and no word of a fall, so as a change it is a rise.
    pub is_unsigned_rise: bool,
    pub is_ratio: bool,
    pub is_margin: bool,
    pub is_of_revenue: bool,
    pub is_tax_rate: bool,
    pub is_share: bool,
    pub is_total: bool,
    pub is_net: bool,
    pub is_mean: bool,
    pub is_days: bool,
    pub is_annual: bool,
    /// The length of a period that its sentence gives in days.
    pub days: Option<u16>,
    /// The ratio of a split, if the figure may be a price.
    pub split: Option<u8>,
}

impl Cues {
    pub fn of(claim: &Claim) -> Self {
        let near = &format!("{} ; {}", claim.wording, claim.label.text);
        let ratio = phrase!(
            r"margin | share | ratio | \b (?: of | rate | per | mix | times | cover[a-z]* ) \b | / | yield | intensity | conver"
        );
        Self {
            is_change: claim.is_change || matches!(claim.figure.unit, Unit::Points | Unit::BasisPoints),
            is_ratio: claim.figure.unit == Unit::Multiple || ratio.is_match(near) || claim.context.contains("% of"),
            is_unsigned_rise: claim.position.column.is_some()
                && !phrase!(r"declin | decreas | drop | fall | fell | loss | down | cut | reduc | lower | below | less | discount").is_match(&claim.context),
            is_margin: phrase!(r"margin").is_match(near),
            is_of_revenue: phrase!(r"of \s (?: (?: net | total | its ) \s )? (?: sales | revenue )").is_match(near)
                || (claim.position.column.is_some() && phrase!(r"% \s of \s (?: net \s )? (?: sales | revenue )").is_match(&claim.context)),
            is_share: phrase!(r"share | mix | capital | total").is_match(&claim.context),
            is_tax_rate: phrase!(r"tax \s rate").is_match(near),
            is_total: phrase!(r"total | \b sum | combined | together | cumulative").is_match(near)
                && !(claim.figure.is_rate() && phrase!(r"of \s (?: the \s )? total").is_match(near)),
            is_net: phrase!(r"\b net \b").is_match(near),
            is_mean: phrase!(r"average | \b avg | \b mean \b | midpoint").is_match(&claim.context),
            days: phrase!(r"\b ([0-9]{2,3}) [\s-] day").captures(&claim.context).and_then(|it| it[1].parse().ok()),
            split: claim.split.filter(|_| claim.figure.decimals > 1 && claim.unit().is_none()),
            is_days: phrase!(r"\b (?: days | d[isp]o ) \b").is_match(&claim.context),
            is_annual: phrase!(r"cagr | compound | annual | run.rate | \b (?: a | per | each ) \s (?: year | quarter | month )").is_match(&claim.context),
        }
    }
}

impl Step {
    pub fn apply(self, values: &[f64]) -> f64 {
        let (first, rest) = (values[0], &values[1..]);
        let others: f64 = rest.iter().sum();
        match self {
            Self::Sum | Self::SignedSum => first + others,
            Self::Difference | Self::Swing => first - others,
            Self::MarginBeforeCharge => (first + rest[0]) / rest[1],
            Self::MarginBeforeGain => (first - rest[0]) / rest[1],
            Self::Net => first + others - 2.0 * values[values.len() - 1],
            Self::Growth => first / others - 1.0,
            Self::AnnualGrowth(years) => (first / others).powf(1.0 / f64::from(years)) - 1.0,
            Self::Ratio => first / others,
            Self::Share => first / (first + others),
            Self::Remainder => 1.0 - first / others,
            Self::Product => first * others,
            Self::Mean => (first + others) / values.len() as f64,
            Self::Days => first / others * 365.0,
            Self::Times(count) => first * f64::from(count),
            Self::Over(count) => first / f64::from(count),
            Self::Annualised(days) => first * 365.0 / f64::from(days),
            Self::Complement => 1.0 - first,
            Self::ShareOfChange => (first - rest[0]) / (rest[1] - rest[2]),
            Self::MarginChange => first / rest[0] - rest[1] / rest[2],
        }
    }

    pub fn write(self, terms: &[&str]) -> String {
        let (first, last) = (terms[0], terms[terms.len() - 1]);
        match self {
            Self::Sum | Self::SignedSum => terms.join(" + "),
            Self::Difference | Self::Swing => terms.join(" - "),
            Self::MarginBeforeCharge => format!("({first} + {}) / {last}", terms[1]),
            Self::MarginBeforeGain => format!("({first} - {}) / {last}", terms[1]),
            Self::Net => format!("{} - {last}", terms[..terms.len() - 1].join(" + ")),
            Self::Growth => format!("{first} / {last} - 1"),
            Self::AnnualGrowth(years) => format!("({first} / {last})^(1/{years}) - 1"),
            Self::Ratio => format!("{first} / {last}"),
            Self::Share => format!("{first} / ({first} + {last})"),
            Self::Remainder => format!("1 - {first} / {last}"),
            Self::Product => format!("{first} * {last}"),
            Self::Mean => format!("({}) / {}", terms.join(" + "), terms.len()),
            Self::Days => format!("{first} / {last} * 365"),
            Self::Times(count) => format!("{first} * {count}"),
            Self::Over(count) => format!("{first} / {count}"),
            Self::Annualised(days) => format!("{first} * 365 / {days}"),
            Self::Complement => format!("1 - {first}"),
            Self::ShareOfChange => format!("({first} - {}) / ({} - {last})", terms[1], terms[2]),
            Self::MarginChange => format!("{first} / {} - {} / {last}", terms[1], terms[2]),
        }
    }

    /// The steps that could give `claim` from two operands, in this order.
    pub fn between(claim: &Claim, cues: &Cues, first: &Operand, second: &Operand) -> Vec<Self> {
        let is_larger = first.amount() > second.amount();
        let unit = claim.figure.unit;
        let mut steps = Vec::new();
        let mut add = |holds: bool, more: &[Self]| steps.extend(more.iter().filter(|_| holds));
        let is_additive = is_larger && may_add(claim, cues, &[first, second]);
        add(is_additive, &[Self::Difference, Self::Sum]);
        add(is_additive && cues.is_mean, &[Self::Mean]);
        let are_amounts = first.is_amount() && second.is_amount();
        if unit == Unit::Percent && are_amounts {
            let is_share = cues.is_margin || cues.is_of_revenue || cues.is_tax_rate;
            add(cues.is_change || !is_share, &[Self::Growth]);
            add(cues.is_annual, &[2, 3, 4, 5].map(Self::AnnualGrowth));
            let may_be_negative =
                first.is_negative || first.is_profit() || first.is_change() || cues.is_margin;
            let is_effect = cues.is_ratio && first.is_change() && !second.is_change();
            if (is_effect || !claim.is_rise_or_fall()) && (claim.sign() > 0.0 || may_be_negative) {
                add(true, &[Self::Ratio]);
                add(cues.is_share && !cues.is_margin, &[Self::Share]);
                add(
                    cues.is_margin && !is_larger && first.is_cost(),
                    &[Self::Remainder],
                );
            }
        } else if !claim.figure.is_rate() {
            let divides = match unit {
                Unit::Money => {
                    are_amounts
                        && !claim.is_change
                        && (cues.is_ratio || cues.is_mean || first.distance + second.distance < 1.2)
                }
                _ => first.is_rate == second.is_rate && first.is_multiple == second.is_multiple,
            };
            add(divides, &[Self::Ratio]);
            add(are_amounts && cues.is_days, &[Self::Days]);
            let is_factor = if second.is_amount() {
                is_larger && second.unit == 1.0 && !first.is_like(second)
            } else {
                (second.distance < 0.6 || second.shared.label != 0)
                    && !second.has_input(first)
                    && second.may_be_factor()
            };
            add(
                unit != Unit::Multiple
                    && first.is_amount()
                    && is_factor
                    && !(claim.is_change && second.is_change()),
                &[Self::Product],
            );
        }
        steps
    }

    fn compares(self) -> bool {
        matches!(
            self,
            Self::Difference | Self::Growth | Self::AnnualGrowth(_) | Self::MarginChange
        )
    }
}

/// Whether `terms` are of the claim's kind, and such as people add or subtract.
pub fn may_add(claim: &Claim, cues: &Cues, terms: &[&Operand]) -> bool {
    let unit = claim.figure.unit;
    let is_alike = |it: &&Operand| {
        it.is_rate == claim.figure.is_rate() && it.is_multiple == (unit == Unit::Multiple)
    };
    let is_in_column = |it: &&Operand| claim.position.column.is_some() && it.distance < 0.75;
    // Percentages add up only as parts of one whole, which stand together.
    terms.iter().all(is_alike)
        && (unit != Unit::Percent
            || cues.is_total
            || (claim.figure.digits == 100.0 && terms.iter().all(is_in_column))
            || terms.iter().all(|it| it.distance == 0.0)
            || (cues.is_margin && terms.iter().all(is_in_column)))
}

impl Formula<'_, '_, '_> {
    /// In digits of `claim`, from the operands as they are written and as they were before rounding.
    pub fn results(&self, claim: &Claim) -> [f64; 2] {
        let first = self.operands[0];
        let keeps_unit = match self.step {
            Step::Sum
            | Step::SignedSum
            | Step::Difference
            | Step::Net
            | Step::Mean
            | Step::Annualised(_)
            | Step::Times(_)
            | Step::Over(_) => true,
            Step::Product => self.operands[1].is_rate || claim.position.column.is_some(),
            _ => false,
        };
        let is_as_first =
            keeps_unit && (claim.position.column.is_some() || claim.figure.digits < 1e6);
        let unit = claim
            .unit()
            .unwrap_or(if is_as_first { first.unit } else { 1.0 });
        let result = |digits: fn(&Operand) -> f64| {
            let values: Vec<f64> = self
                .operands
                .iter()
                .map(|it| digits(it) * it.unit * self.sign_of(it))
                .collect();
            self.step.apply(&values) / unit
        };
        [result(|it| it.unrounded), result(|it| it.digits)]
    }

    /// Whether the largest term gives `claim` without the others, or the smallest is of another scale.
    pub fn has_idle_terms(&self, claim: &Claim) -> bool {
        if !matches!(
            self.step,
            Step::Sum | Step::SignedSum | Step::Difference | Step::Net | Step::Share
        ) {
            return false;
        }
        let alone = |term| {
            Self {
                step: self.step,
                operands: vec![term],
            }
            .results(claim)
        };
        let is_lost = |result: f64| result.abs() < (claim.bounds.1 - claim.bounds.0) / 100.0;
        let terms = || self.operands.iter().copied();
        let largest = terms().max_by(|a, b| a.amount().total_cmp(&b.amount()));
        largest.is_some_and(|it| alone(it).iter().any(|result| claim.rounds(*result)))
            || terms().any(|it| is_lost(alone(it)[0]))
    }

    pub fn sign_of(&self, operand: &Operand) -> f64 {
        if matches!(self.step, Step::SignedSum | Step::Swing) && operand.is_negative {
            -1.0
        } else {
            1.0
        }
    }

    /// Whether this takes a table's upper row from its lower one, against the order of reading.
    pub fn is_reversed(&self) -> bool {
        let line = |at: usize| {
            Some(self.operands.get(at)?.claim()?.position)
                .filter(|it| it.column.is_some())
                .map(|it| it.line)
        };
        self.step == Step::Difference
            && self.operands.len() == 2
            && !self.operands.iter().any(|it| it.is_negative)
            && line(0)
                .zip(line(1))
                .is_some_and(|(first, second)| first > second)
            && !self.operands[0].is_like(self.operands[1])
    }

    /// Which way a thing moved, if this compares its figures for two periods.
    pub fn direction(&self) -> Option<Direction> {
        if let (Step::MarginChange, [part, base, earlier, earlier_base]) =
            (self.step, &self.operands[..])
        {
            let rise = part.amount() / base.amount() - earlier.amount() / earlier_base.amount();
            let is_plain =
                part.is_profit() && !part.is_cost() && !part.is_negative && !earlier.is_negative;
            return is_plain.then(|| Direction::of_change(rise));
        }
        let [first, second] = self.operands[..] else {
            return None;
        };
        // An outlay that is printed in brackets rises as its digits do. A loss may be said to go either way.
        let is_unsigned = |it: &Operand| !it.is_negative || it.is_outlay();
        let is_plain = self.step.compares()
            && first.is_like(second)
            && is_unsigned(first)
            && is_unsigned(second);
        let rise = first.amount() - second.amount();
        let is_after = first.is_after(second).filter(|_| is_plain)?;
        Some(Direction::of_change(if is_after { rise } else { -rise }))
    }
}
