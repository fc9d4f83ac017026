//! An invented company, with each of the traps that real facts hold.

use chrono::{Days, Months};
use serde_json::{Value, json};

use super::catalogue::ITEMS;
use super::*;
use crate::data::facts::CompanyFacts;

const AS_OF: &str = "2025-12-31";

fn day(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

struct Facts(Value);

impl Facts {
    fn new(cik: u64) -> Self {
        Self(
            json!({"cik": cik, "entityName": format!("Acme {}", ["North", "South"][cik as usize % 2]), "facts": {}}),
        )
    }

    /// `period` is `START END`, or a balance's day. `filing` is `FORM DAY`.
    fn add(&mut self, tag: &str, period: &str, millions: f64, filing: &str) -> &mut Self {
        let (start, end) = period
            .split_once(' ')
            .map_or((None, period), |(start, end)| (Some(start), end));
        let (form, filed) = filing.rsplit_once(' ').unwrap();
        let (unit, value) = match tag {
            "EarningsPerShareDiluted" => ("USD/shares", millions),
            _ => ("USD", millions * 1e6),
        };
        let list = &mut self.0["facts"]["us-gaap"][tag]["units"][unit];
        if list.is_null() {
            *list = json!([]);
        }
        let fact = json!({"start": start, "end": end, "val": value, "accn": filed, "form": form, "filed": filed, "fy": 1999});
        list.as_array_mut().unwrap().push(fact);
        self
    }

    /// A calendar year, in the 10-K filed early in `filed`.
    fn year(&mut self, tag: &str, year: i32, millions: f64, filed: i32) -> &mut Self {
        self.add(
            tag,
            &format!("{year}-01-01 {year}-12-31"),
            millions,
            &format!("10-K {filed}-02-15"),
        )
    }

    fn company(&self, as_of: &str) -> Company {
        let published = serde_json::from_value(self.0.clone()).unwrap();
        Company::of(&CompanyFacts::known_on(published, day(as_of)).unwrap())
    }

    /// The values of all the questions of a kind, in order.
    async fn values(&self, kind: &str, as_of: &str) -> Vec<f64> {
        let problems = selection(kind, as_of)
            .at_most_count(vec![self.company(as_of)])
            .await;
        let mut values: Vec<f64> = problems
            .iter()
            .map(|it| (it.value * 100.0).round() / 100.0)
            .collect();
        values.sort_by(f64::total_cmp);
        values
    }
}

fn selection(kind: &str, as_of: &str) -> Selection {
    Selection {
        count: 100,
        seed: 1,
        as_of: day(as_of),
        filed_after: None,
        kinds: vec![kind.to_owned()],
        difficulties: Vec::new(),
    }
}

/// Every item for every quarter of seven years, with the first year's figures revised.
fn complete(cik: u64) -> Facts {
    let mut facts = Facts::new(cik);
    for (key, item) in ITEMS
        .iter()
        .filter(|(key, _)| *key != "reported_gross_profit")
    {
        let size = match key.as_str() {
            "revenue" | "assets" => 9000,
            "cost_of_revenue" | "operating_cash_flow" | "pretax_income" => 3000,
            _ => 300 + draw(cik, key) % 900,
        };
        let amount = |quarter: u32| {
            (size * u64::from(20 + quarter) / 20
                + draw(cik, &format!("{key}{quarter}")) % (size / 4)) as f64
        };
        for quarter in 0..28 {
            let start = |quarter| day("2018-01-01") + Months::new(3 * quarter);
            let end = start(quarter + 1) - Days::new(1);
            let first = quarter / 4 * 4;
            let filing = format!(
                "{} {}",
                if quarter % 4 == 3 { "10-K" } else { "10-Q" },
                end + Days::new(40)
            );
            let tag = &item.us_gaap[0];
            let (period, value) = if item.balance {
                (end.to_string(), amount(quarter))
            } else {
                facts.add(
                    tag,
                    &format!("{} {end}", start(quarter)),
                    amount(quarter),
                    &filing,
                );
                (
                    format!("{} {end}", start(first)),
                    (first..=quarter).map(amount).sum(),
                )
            };
            facts.add(tag, &period, value, &filing);
            if quarter == 3 {
                facts.add(tag, &period, value * 1.25, "10-K/A 2019-03-01");
            }
        }
    }
    facts
}

#[tokio::test]
async fn every_kind_and_subject_can_be_asked_in_every_wording() {
    let companies = [complete(1).company(AS_OF), complete(2).company(AS_OF)];
    let judge = NumericJudge::default();
    assert!(KINDS.len() >= 20);
    for kind in KINDS.iter() {
        let candidates = Candidate::all(kind, &companies, 1);
        for subject in &kind.subjects {
            let prefix = format!("{}-{}", kind.name, subject.replace('.', "_"));
            let mut of_subject = candidates.iter().filter(|it| it.id().starts_with(&prefix));
            let problem = loop {
                let candidate = of_subject.next().expect(&prefix);
                if let Some(problem) = selection("", AS_OF).write(candidate)
                    && is_gradable(&problem, &judge).await
                {
                    let wordings: HashSet<_> = (0..40)
                        .map(|seed| candidate.wording(seed, day(AS_OF)))
                        .collect();
                    assert!(
                        wordings.len() >= 3 && wordings.len() == kind.wordings.len(),
                        "{prefix}"
                    );
                    assert!(wordings.iter().all(|it| !it.contains("{{")), "{wordings:?}");
                    break problem;
                }
            };
            assert_eq!(problem.checks.iter().filter(|it| it.dealbreaker).count(), 1);
        }
    }
}

#[tokio::test]
async fn a_restated_figure_is_asked_of_only_before_its_revision_or_as_one() {
    let mut facts = Facts::new(1);
    facts.year("NetIncomeLoss", 2022, 500.0, 2023).add(
        "NetIncomeLoss",
        "2022-01-01 2022-12-31",
        430.0,
        "10-K/A 2023-08-01",
    );
    assert_eq!(facts.values("annual_lookup", "2023-07-31").await, [500e6]);
    assert!(facts.values("restated_flow", "2023-07-31").await.is_empty());
    assert!(facts.values("annual_lookup", "2023-08-01").await.is_empty());
    assert_eq!(facts.values("restated_flow", "2023-08-01").await, [-70e6]);
}

#[tokio::test]
async fn a_mistake_of_scale_is_no_restatement() {
    let mut facts = Facts::new(1);
    facts
        .year("Revenues", 2022, 0.5, 2023)
        .year("Revenues", 2022, 500.0, 2024);
    assert!(facts.values("restated_flow", AS_OF).await.is_empty());
}

#[tokio::test]
async fn figures_from_either_side_of_a_recast_are_not_compared() {
    let mut facts = Facts::new(1);
    for (year, revenue) in [
        (2020, 1000.0),
        (2021, 1100.0),
        (2022, 1200.0),
        (2023, 1331.0),
    ] {
        facts.year("Revenues", year, revenue, year + 1);
    }
    assert_eq!(facts.values("three_year_cagr", AS_OF).await, [10.0]);
    facts.year("Revenues", 2022, 900.0, 2024);
    assert!(facts.values("three_year_cagr", AS_OF).await.is_empty());
}

#[tokio::test]
async fn growth_in_eps_never_crosses_a_split() {
    let mut facts = Facts::new(1);
    for (year, eps) in [(2021, 8.0), (2022, 10.0), (2023, 12.0), (2024, 1.5)] {
        facts.year("NetIncomeLoss", year, -1.0, year + 1);
        facts.year("EarningsPerShareDiluted", year, eps, year + 1);
    }
    facts.year("EarningsPerShareDiluted", 2023, 1.2, 2025);
    assert_eq!(facts.values("annual_growth", AS_OF).await, [25.0]);
}

#[tokio::test]
async fn each_period_takes_its_own_tag_but_never_one_for_a_part() {
    let part = "RevenueFromContractWithCustomerExcludingAssessedTax";
    let mut facts = Facts::new(1);
    facts
        .year("SalesRevenueNet", 2021, 800.0, 2022)
        .year("Revenues", 2022, 900.0, 2023);
    facts.year(part, 2023, 950.0, 2024);
    assert_eq!(
        facts.values("annual_lookup", AS_OF).await,
        [800e6, 900e6, 950e6]
    );
    facts.year(part, 2022, 850.0, 2023);
    assert_eq!(facts.values("annual_lookup", AS_OF).await, [800e6, 900e6]);
    facts.year("InterestAndDividendIncomeOperating", 2021, 2000.0, 2022);
    assert_eq!(facts.values("annual_lookup", AS_OF).await, [900e6]);
}

#[tokio::test]
async fn only_periodic_reports_are_sources_and_only_annual_ones_give_years() {
    let mut facts = Facts::new(1);
    facts
        .year("NetIncomeLoss", 2022, 500.0, 2023)
        .add(
            "NetIncomeLoss",
            "2022-01-01 2022-12-31",
            0.5,
            "DEF 14A 2023-04-01",
        )
        .add(
            "NetIncomeLoss",
            "2022-04-01 2023-03-31",
            520.0,
            "10-Q 2023-05-01",
        )
        .add(
            "NetIncomeLoss",
            "2023-01-01 2023-12-31",
            600.0,
            "8-K 2024-01-20",
        );
    assert_eq!(facts.values("annual_lookup", AS_OF).await, [500e6]);
}

#[tokio::test]
async fn a_year_that_is_known_only_as_a_comparative_is_only_a_base() {
    let mut facts = Facts::new(1);
    facts
        .year("Revenues", 2022, 800.0, 2024)
        .year("Revenues", 2023, 1000.0, 2024);
    assert_eq!(facts.values("annual_lookup", AS_OF).await, [1000e6]);
    assert_eq!(facts.values("annual_growth", AS_OF).await, [25.0]);
}

#[tokio::test]
async fn a_derived_quarter_must_agree_with_a_reported_one() {
    let mut facts = Facts::new(1);
    facts.year("Revenues", 2022, 1000.0, 2023).add(
        "Revenues",
        "2022-01-01 2022-09-30",
        700.0,
        "10-Q 2022-11-01",
    );
    assert_eq!(facts.values("fourth_quarter", AS_OF).await, [300e6]);
    facts.add(
        "Revenues",
        "2022-10-01 2022-12-31",
        280.0,
        "10-K 2023-02-15",
    );
    assert!(facts.values("fourth_quarter", AS_OF).await.is_empty());
}

#[tokio::test]
async fn a_result_that_an_input_would_pass_for_is_not_asked() {
    let mut facts = Facts::new(1);
    facts.year("Revenues", 2022, 1000.0, 2023).add(
        "Revenues",
        "2022-01-01 2022-09-30",
        501.0,
        "10-Q 2022-11-01",
    );
    assert!(facts.values("fourth_quarter", AS_OF).await.is_empty());
}

#[tokio::test]
async fn a_figure_that_a_new_filing_only_repeats_is_not_new() {
    let mut facts = Facts::new(1);
    facts
        .year("Revenues", 2022, 800.0, 2023)
        .year("Revenues", 2022, 800.0, 2024);
    facts.year("Revenues", 2023, 900.0, 2024);
    let fresh = Selection {
        filed_after: Some(day("2023-02-15")),
        ..selection("annual_lookup", AS_OF)
    };
    let problems = fresh.at_most_count(vec![facts.company(AS_OF)]).await;
    assert_eq!(Vec::from_iter(problems.iter().map(|it| it.value)), [900e6]);
}

#[tokio::test]
async fn an_ifrs_filer_is_asked_in_its_own_currency() {
    let fact = |value: f64| json!({"start": "2020-01-01", "end": "2020-12-31", "val": value, "accn": "a", "form": "20-F", "filed": "2021-04-01"});
    let mut facts = Facts::new(1);
    facts.0["facts"]["ifrs-full"] = json!({
        "Revenue": {"units": {"TWD": [fact(1_339_254.8e6)], "USD": [fact(47_694.3e6)]}},
        "CostOfSales": {"units": {"TWD": [fact(628_124.7e6)]}},
    });
    let problems = selection("annual_lookup", AS_OF)
        .at_most_count(vec![facts.company(AS_OF)])
        .await;
    assert!(
        problems[0]
            .question
            .ends_with("State amounts in millions of TWD.")
    );
    assert!(problems[0].answer.ends_with(": TWD 1,339,254.8 million."));
    assert_eq!(facts.values("margin", AS_OF).await, [53.1]);
}
