//! Numbers that name something instead of measuring it.

use std::ops::Range;

use crate::base::text::pattern;

const ADDRESSES: &str = r"
      [a-z]+ :// [^\s)\]>\x22]+
    | \b [0-9]{10} - [0-9]{2} - [0-9]{6} \b  # an accession number
";

const DATES_IN_DIGITS: &str = r"
      \b (?:19|20)[0-9]{2} [-/] [0-9]{1,2} [-/] [0-9]{1,2} (?: T [0-9:.]+ Z? )?  # 2024-11-01
    | \b [0-9]{1,2} / [0-9]{1,2} / (?:19|20)? [0-9]{2} \b                        # 3/31/24
    | \b [0-9]{1,2} : [0-9]{2} \b                                                # 16:30
    | \b (?: FY \x20? )? (?:19|20)[0-9]{2} [-–/] [0-9]{2} \b                     # FY 2022-23
";

const MONTH_THEN_DAY: &str = r"
    \b (?: jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec )
    (?: uary|ruary|ch|il|e|y|ust|t|tember|ober|ember )? \.?
    \x20 [0-3]?[0-9]
    (?: (?: [-–] | \x20and\x20 | \x20to\x20 ) [0-3]?[0-9] )?  # a second day
    (?: ,? \x20 (?:19|20)[0-9]{2} \b                          # the year,
      | [.,]? (?: [^0-9.,%] | $ )                             # or else the number ends here
    )
";

const DAY_THEN_MONTH: &str = r"
    \b [0-3]?[0-9] \x20
    (?: january|february|march|april|may|june|july|august|september|october|november|december
      | jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec
    ) \b
";

const FORMS: &str = r"
    \b (?: 10-?K | 10-?Q | 8-?K | 6-K | 11-K | 20-F | 40-F | 1[34][A-G](?:-?9)? | 424B[0-9]
         | 10b5-1 | 401\(k\)
    ) (?: s | /A )? \b
";

const STOCK_INDICES: &str = r"
      S&P \x20? [0-9]+
    | \b (?: nasdaq|russell|fortune|ftse ) [-\x20] [0-9]+
";

/// "Items 7 and 8", "pp. 45–47".
const SEVERAL_PARTS: &str = r"
    \b (?: items | notes | pages | pp\. ) \x20 [0-9]{1,3} [a-c]?
    (?: (?: [-–] | ,\x20 | \x20and\x20 ) [0-9]{1,3} [a-c]? \b )+
";

/// "Item 7A", "ASC 606-10".
const ONE_PART: &str = r"
    \b (?: items? | notes? | exhibits? | sections? | forms? | rules? | parts? | pages? | pp?\.
         | steps? | tables? | levels? | tiers? | phase | class | series | schedule | chapter
         | asc | asu | ifrs | topic | cik | no\. | fy | fiscal | year | quarter
    )
    \x20? \#? [0-9]+ (?: [.-] [0-9]+ )* [a-z]?
    (?: [.,]? (?: [^0-9.,%] | $ ) )  # the number ends here
";

const LIST_NUMBERS: &str = r"
      ^ [\x20\t*\#>-]* \(? [0-9]{1,2} [.)] \** \s  # 1. at the start of a line
    | \[ [0-9]{1,2} \]                             # [3]
    | [\s:;] \( [1-9] \) \s+ [a-z]                 # (1) in a sentence
";

const PERIODS: &str = r"
      ['’] [0-9]{2} \b                                              # '24
    | \b [0-9]+ [-\x20] (?: years? | yr | months? | weeks? ) \b     # 5-year
    | \b [0-9]+ - (?: day | quarter | for-[0-9]+ ) \b               # 30-day, and a 4-for-1 split
    | \b [0-9]+ - (?: calendar | trading | business ) \b            # 14-calendar day
    | \b [0-9]+ \x20 (?: calendar | trading | business ) \x20day \b
";

const CITATIONS: &str = r"
      \b cik: \x20? [0-9]+
    | 【 [^】]* 】          # a source, as some models cite it
    | \[ \^ [0-9]+ \]       # a Markdown footnote
";

/// Of two that match at one place, the earlier wins.
const NAMES: [&str; 11] = [
    ADDRESSES,
    DATES_IN_DIGITS,
    MONTH_THEN_DAY,
    DAY_THEN_MONTH,
    FORMS,
    STOCK_INDICES,
    SEVERAL_PARTS,
    ONE_PART,
    LIST_NUMBERS,
    PERIODS,
    CITATIONS,
];

/// Where the names stand in `text`, in order.
pub fn find(text: &str) -> Vec<Range<usize>> {
    // With Unicode's word boundaries, one dash or curly quote would put the text on the slow engine.
    let name = pattern!(&format!("(?imx){}", NAMES.join("|")).replace(r"\b", r"(?-u:\b)"));
    name.find_iter(text).map(|found| found.range()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_name_is_found_whole() {
        let names = "https://x.com/12|0000320193-24-000123|2024-11-01T16:30Z|3/31/24|16:30|\
            FY 2022-23|Sept. 28 to 30, 2024|28 September|10-K/A|S&P 500|Russell 2000|Items 7 and 8|\
            ASC 606-10|Note #3|## 1. |[3]|’24|5-year|4-for-1|20 trading day|CIK: 1234|【4†L1】|[^2]";
        for name in names.split('|') {
            assert_eq!(find(name).first(), Some(&(0..name.len())), "{name}");
        }
    }
}
