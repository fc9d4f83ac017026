"""Solves each generated problem from the numbers in its text, and compares the answers."""

import json
import re
from pathlib import Path

import numpy as np
import numpy_financial as npf
from scipy.optimize import brentq

SOLVERS = {
    "simple-interest": lambda loan, rate, months: sum([loan * rate / 1200] * int(months)),
    "future-value": lambda amount, rate, years: npf.fv(rate / 400, 4 * years, 0, -amount),
    "present-value": lambda amount, years, rate: -npf.pv(rate / 100, years, 0, amount),
    "loan-payment": lambda loan, years, rate: -npf.pmt(rate / 1200, 12 * years, loan),
    "annuity-due": lambda amount, years, rate: npf.fv(rate / 100, years, -amount, 0, when="begin"),
    "net-present-value": lambda cost, a, b, c, rate: npf.npv(rate / 100, [-cost, a, b, c]),
    "growth-rate": lambda start, end, years: 100 * npf.irr([-start, *[0] * (int(years) - 1), end]),
    "years-to-target": lambda start, end, rate: npf.nper(np.expm1(rate / 100), 0, -start, end),
    "price-earnings": lambda income, preferred, shares, price: price / ((income - preferred) / shares),
    "dividend-yield": lambda dividend, price: 400 * dividend / price,
    "current-yield": lambda coupon, quote: 100 * (coupon * 10) / (quote * 10),
    "bond-price": lambda face, coupon, years, rate: -npf.pv(rate / 200, 2 * years, face * coupon / 200, face),
    "margin-call": lambda price, initial, kept: brentq(
        lambda at: (at - price * (1 - initial / 100)) / at - kept / 100, 0.01, price
    ),
    "portfolio-weight": lambda a, p, b, q, cash: 100 * a * p / np.dot([a, b, 1], [p, q, cash]),
    "cost-of-capital": lambda equity, debt, owners, lenders, tax: np.average(
        [owners, lenders * (1 - tax / 100)], weights=[equity, debt]
    ),
    "enterprise-multiple": lambda equity, debt, cash, ebit, charges: (equity - (cash - debt)) / (charges + ebit),
    "sample-volatility": lambda *returns: np.std(returns, ddof=1),
    "maximum-drawdown": lambda *values: 100 * np.max(1 - values / np.maximum.accumulate(values)),
    "expected-return": lambda high, boom, low, slump, middle: np.average(
        [high, low, middle], weights=[boom, slump, 100 - boom - slump]
    ),
    "sharpe-ratio": lambda gain, risk, safe: gain / risk - safe / risk,
    "two-asset-volatility": lambda w, a, b, r: (
        np.sqrt(np.array([w, 100 - w]) @ [[a * a, r * a * b], [r * a * b, b * b]] @ [w, 100 - w]) / 100
    ),
    "capm": lambda safe, market, beta: (1 - beta) * safe + beta * market,
    "value-at-risk": lambda value, risk, z, days: z * np.sqrt(days * (value * risk / 100) ** 2),
    "recovery": lambda first, second: brentq(
        lambda gain: (1 - first / 100) * (1 - second / 100) * (1 + gain / 100) - 1, 0, 500
    ),
    "fee-in-basis-points": lambda fee, assets: assets * 1e6 * fee / 1e4 / 4,
    "change-in-basis-points": lambda start, end: 100 * (end - start),
    "relative-change": lambda margin, rise: 100 * ((margin + rise) / margin - 1),
    "monthly-to-annual": lambda rate: npf.fv(rate / 100, 12, 0, -100) - 100,
    "annualised-volatility": lambda points, days: np.sqrt(days * (points / 100) ** 2),
    "mixed-scales": lambda income, shares: income * 1e9 / (shares * 1e3),
    "duration-loss": lambda value, duration, points: value * 1e6 * duration * points / 1e4,
    "real-return": lambda amount, nominal, inflation: (
        100 * (amount * (1 + nominal / 100) / (1 + inflation / 100) / amount - 1)
    ),
}


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"-?\d+(?:,\d{3})*(?:\.\d+)?", text.replace("$", ""))]


problems = json.loads(Path("problems.json").read_text())
for problem in problems:
    solved = SOLVERS[problem["id"].rpartition("-")[0]](*numbers(problem["question"]))
    assert numbers(problem["answer"]) == [round(float(solved), 2)], (problem, solved)
print(f"{len(problems)} answers of {len({problem['id'].rpartition('-')[0] for problem in problems})} types match")
