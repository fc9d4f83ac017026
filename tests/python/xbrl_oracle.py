"""Recomputes each question in problems.json from the SEC's files and the question's own words.

It shares no code or table with the generator. Usage: xbrl_oracle.py AS_OF FACTS_FILE...
"""

import gzip
import json
import math
import re
import sys
from collections import defaultdict
from datetime import date, datetime, timedelta
from pathlib import Path

TAGS = {
    "revenue": "Revenues RevenueFromContractWithCustomerExcludingAssessedTax SalesRevenueNet Revenue",
    "cost_of_revenue": "CostOfRevenue CostOfGoodsAndServicesSold",
    "research": "ResearchAndDevelopmentExpense",
    "operating_income": "OperatingIncomeLoss",
    "interest": "InterestExpense InterestExpenseNonoperating",
    "tax": "IncomeTaxExpenseBenefit IncomeTaxExpenseContinuingOperations",
    "net_income": "NetIncomeLoss ProfitLossAttributableToOwnersOfParent",
    "eps": "EarningsPerShareDiluted DilutedEarningsLossPerShare",
    "operating_cash_flow": "NetCashProvidedByUsedInOperatingActivities",
    "capex": "PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets "
    "PurchaseOfPropertyPlantAndEquipmentClassifiedAsInvestingActivities",
    "depreciation": "DepreciationDepletionAndAmortization DepreciationAmortizationAndAccretionNet",
    "compensation": "ShareBasedCompensation AdjustmentsForSharebasedPayments",
    "buybacks": "PaymentsForRepurchaseOfCommonStock PaymentsToAcquireOrRedeemEntitysShares",
    "dividends": "PaymentsOfDividends PaymentsOfDividendsCommonStock",
    "cash": "CashAndCashEquivalentsAtCarryingValue CashAndCashEquivalents",
    "receivables": "AccountsReceivableNetCurrent",
    "inventory": "InventoryNet",
    "payables": "AccountsPayableCurrent",
    "current_assets": "AssetsCurrent CurrentAssets",
    "current_liabilities": "LiabilitiesCurrent CurrentLiabilities",
    "assets": "Assets",
    "liabilities": "Liabilities",
    "debt": "LongTermDebtNoncurrent",
    "equity": "StockholdersEquity EquityAttributableToOwnersOfParent",
}
MONTHS = {"fiscal year": 12, "nine months": 9, "six months": 6, "quarter": 3}
DAY = r"[A-Z][a-z]+ \d+, \d{4}"


class Company:
    def __init__(self, path: str, as_of: str) -> None:
        published = json.loads(gzip.decompress(Path(path).read_bytes()))
        self.cik, self.name = int(published["cik"]), published["entityName"]
        self.rows: dict[str, list[dict]] = defaultdict(list)
        for taxonomy in published["facts"].values():
            for tag, concept in taxonomy.items():
                for unit, rows in concept["units"].items():
                    self.rows[tag] += [{**row, "unit": unit} for row in rows if row["filed"] <= as_of]
        pretax = ("IncomeLossFromContinuingOperationsBeforeIncomeTaxesE", "ProfitLossBeforeTax")
        pretax += ("IncomeLossFromContinuingOperationsBeforeIncomeTaxesM",)
        self.tags = {item: tags.split() for item, tags in TAGS.items()}
        self.tags["pretax"] = sorted(tag for tag in self.rows if tag.startswith(pretax))

    def versions(self, item: str, end: date, months: int) -> list[float]:
        """What each periodic report gave for a period that ends within ten days of `end`, the earliest first."""
        by_filing: dict[tuple[str, str], float] = {}
        for tag in self.tags[item]:
            for row in self.rows[tag]:
                last = date.fromisoformat(row["end"])
                if abs((last - end).days) > 10 or not row["form"].startswith(("10-", "20-F")):
                    continue
                if "start" not in row or round((last - date.fromisoformat(row["start"])).days / 30.4) == months:
                    by_filing.setdefault((row["filed"], row["accn"]), row["val"])
        return [value for _, value in sorted(by_filing.items())]


class Period:
    def __init__(self, company: Company, end: date, months: int) -> None:
        self.company, self.end, self.months = company, end, months

    def back(self, months: int, length: int | None = None) -> "Period":
        return Period(self.company, self.end - timedelta(months * 30.4), length or self.months)

    def __call__(self, name: str) -> float:
        if name in MEASURES:
            return MEASURES[name](self)
        values = set(self.company.versions(name, self.end, self.months))
        assert len(values) == 1, f"{name} at {self.end} has the values {values}"
        return values.pop()

    def share(self, part: str, whole: str) -> float:
        return 100 * self(part) / self(whole)

    def change(self, name: str) -> float:
        return self(name) - self.back(12)(name)

    def growth(self, name: str, years: int = 1) -> float:
        assert self(name) > 0 and self.back(12 * years)(name) > 0
        return 100 * math.expm1(math.log(self(name) / self.back(12 * years)(name)) / years)

    def average(self, name: str) -> float:
        return self(name) - self.change(name) / 2

    def quarter(self, name: str) -> float:
        return self(name) - self.back(3, self.months - 3)(name)

    def trailing(self, name: str) -> float:
        return self.back(self.months, 12)(name) + self.change(name)

    def revision(self, name: str) -> float:
        versions = self.company.versions(name, self.end, self.months)
        return versions[-1] - versions[0]


MEASURES = {
    "gross_margin": lambda p: 100 - p.share("cost_of_revenue", "revenue"),
    "operating_margin": lambda p: p.share("operating_income", "revenue"),
    "expense_ratio": lambda p: p("gross_margin") - p("operating_margin"),
    "net_margin": lambda p: p.share("net_income", "revenue"),
    "free_cash_flow": lambda p: p("operating_cash_flow") - p("capex"),
    "free_cash_flow_margin": lambda p: p.share("free_cash_flow", "revenue"),
    "research_intensity": lambda p: p.share("research", "revenue"),
    "capital_intensity": lambda p: p.share("capex", "revenue"),
    "tax_rate": lambda p: p.share("tax", "pretax"),
    "current_ratio": lambda p: p("current_assets") / p("current_liabilities"),
    "liabilities_to_equity": lambda p: p("liabilities") / p("equity"),
    "revenue_growth": lambda p: p.growth("revenue"),
    "return_on_assets": lambda p: 100 * p("net_income") / p.average("assets"),
    "receivable_days": lambda p: 365 * p.average("receivables") / p("revenue"),
    "inventory_days": lambda p: 365 * p.average("inventory") / p("cost_of_revenue"),
    "payable_days": lambda p: 365 * p.average("payables") / p("cost_of_revenue"),
}

# Any other kind asks for its subject itself.
KINDS = {
    "annual_growth": Period.growth,
    "quarter_growth": Period.growth,
    "three_year_cagr": lambda p, subject: p.growth(subject, 3),
    "five_year_cagr": lambda p, subject: p.growth(subject, 5),
    "margin_change": Period.change,
    "margin_bridge": lambda p, _: -p.change("expense_ratio"),
    "profit_bridge": lambda p, _: p.change("operating_margin") / 100 * p("revenue"),
    "incremental_margin": lambda p, _: 100 * p.change("operating_income") / p.change("revenue"),
    "fourth_quarter": Period.quarter,
    "fourth_quarter_margin": lambda p, _: 100 * p.quarter("operating_income") / p.quarter("revenue"),
    "quarter_cash_flow": Period.quarter,
    "trailing_twelve_months": Period.trailing,
    "trailing_margin": lambda p, _: 100 * p.trailing("operating_income") / p.trailing("revenue"),
    "cash_conversion": lambda p, _: p.share("free_cash_flow", "net_income"),
    "cash_flow_after_compensation": lambda p, _: p("free_cash_flow") - p("compensation"),
    "net_buybacks": lambda p, _: p("buybacks") - p("compensation"),
    "payout": lambda p, _: p.share("buybacks", "free_cash_flow") + p.share("dividends", "free_cash_flow"),
    "leverage": lambda p, _: p("debt") / (p("operating_income") + p("depreciation")),
    "interest_coverage": lambda p, _: p("operating_income") / p("interest"),
    "dupont": lambda p, _: 100 * p("net_income") / p.average("equity"),
    "cash_cycle": lambda p, _: p("receivable_days") + p("inventory_days") - p("payable_days"),
    "projection": lambda p, _: p("operating_income") * (1 + p.growth("revenue") / 100),
    "restated_flow": Period.revision,
    "restated_balance": Period.revision,
}


def day(words: str) -> date:
    return datetime.strptime(words, "%B %d, %Y").date()


def period_asked(problem: dict, company: Company) -> Period:
    """The latest period that the question names, at the length that its kind works from."""
    text = re.sub(f"by {DAY}", "", problem["question"])
    end = max(map(day, re.findall(DAY, text)))
    if problem["kind"].startswith(("trailing", "quarter_cash_flow")):
        # A reader has to find out how much of the fiscal year has gone.
        periods = (Period(company, end, months) for months in (9, 6, 3))
        return next(p for p in periods if company.versions("net_income", end, p.months))
    named = [MONTHS[length] for length in re.findall(f"the ({'|'.join(MONTHS)}) ended", text)]
    return Period(company, end, max(named, default=12))


def recompute(problem: dict, companies: list[Company]) -> float:
    subject = problem["id"].split("-")[1]
    named = [company for company in companies if company.name in problem["question"]]
    if problem["kind"] != "peer_ranking":
        (company,) = named
        return KINDS.get(problem["kind"], Period.__call__)(period_asked(problem, company), subject)
    values = {}
    for company in named:
        (end,) = re.findall(rf"{re.escape(company.name)} \(for the fiscal year ended ({DAY})", problem["question"])
        values[company.name] = Period(company, day(end), 12)(subject)
    assert "; ".join(sorted(values, key=lambda name: -values[name])) in problem["answer"]
    return max(values.values()) - min(values.values())


def check(problem: dict, companies: list[Company]) -> None:
    for fact in problem["facts"]:
        (company,) = (company for company in companies if company.cik == fact["cik"])
        cited = (fact["accession"], fact["unit"], fact["start"], fact["end"], fact["value"])
        rows = company.rows[fact["tag"]]
        assert any(cited == (r["accn"], r["unit"], r.get("start"), r["end"], r["val"]) for r in rows), fact
    names = {fact["name"]: fact["value"] for fact in problem["facts"]}
    assert re.fullmatch(r"[\w ()+*/-]+", problem["formula"])
    for value in (eval(problem["formula"], {"__builtins__": {}}, names), recompute(problem, companies)):
        assert math.isclose(value, problem["value"], rel_tol=1e-9), value


def main() -> None:
    as_of, *paths = sys.argv[1:]
    companies = [Company(path, as_of) for path in paths]
    problems = json.loads(Path("problems.json").read_text())
    for problem in problems:
        try:
            check(problem, companies)
        except Exception as error:
            error.add_note(json.dumps(problem, indent=1))
            raise
    distinct = {(problem["formula"], problem["facts"][0]["cik"]) for problem in problems}
    assert len(distinct) == len({problem["question"] for problem in problems}) == len(problems)
    print(f"{len(problems)} distinct questions of {len({problem['kind'] for problem in problems})} kinds match")


if __name__ == "__main__":
    main()
