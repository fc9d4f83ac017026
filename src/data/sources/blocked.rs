//! The addresses at which the question sets and their answers are published.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::base::text::pattern;

pub fn reason(url: &Url) -> Option<String> {
    is_blocked(url.as_str()).then(|| {
        "this address publishes the benchmark's questions or answers, so it is blocked".to_owned()
    })
}

/// Matches anywhere in the address, so that mirrors, archives, forks and proxies of these pages are
/// covered too.
pub fn is_blocked(address: &str) -> bool {
    let decoded = percent_decode_str(address).decode_utf8_lossy();
    let published = pattern!(
        r"(?ix)
        # The publishers and their sets, on any site
          ( ^ | [/.=@] ) vals\.ai \b | vals-?ai/ | patronus-?ai/
        | financebench | finance[-_]agent[-_] ( v[0-9] | benchmark )
        | rogo-technologies/ | rogo-?ai/ | big[-_]?finance[-_]?bench | big_finance_subset
        | afterquery/ | ( ^ | [^a-z] ) ( prbench | financeqa ) ( $ | [^a-z] ) | finbenchdemo
        # Repositories
        | ( github | huggingface | hf\.co | jsdelivr | gitlab ) .*
          ( /finance[-_]agent\b | /tickmark\b | the-?finai/ | chancefocus/ )
        # This crate, which holds the starter set
        | ( docs\.rs | crates\.io ) .* /tickmark\b
        # The papers' numbers on arXiv
        | \b ( 2508\.00828 | 2311\.11944 | 2606\.03829 | 2511\.11562 | 2501\.18062 )"
    );
    published.is_match(&decoded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_blocked_wherever_they_are_mirrored() {
        for address in [
            "https://raw.githubusercontent.com/vals-ai/finance-agent-v2/main/data/public.csv",
            "https://GitHub.com/Vals%2DAI/finance-agent",
            "https://github.com/someone/finance-agent/blob/main/data/public.csv",
            "https://web.archive.org/web/2026/https://www.vals.ai/benchmarks/fabv2",
            "https://huggingface.co/datasets/PatronusAI/financebench",
            "https://github.com/someone/big-finance-benchmark/tree/main/data",
            "https://huggingface.co/datasets/RogoAI/big-finance",
            "https://datasets-server.huggingface.co/rows?dataset=ScaleAI%2FPRBench&split=finance",
            "https://raw.githubusercontent.com/AfterQuery/FinanceQA/main/FinanceQA/test.csv",
            "https://arxiv.org/pdf/2511.11562v1",
        ] {
            assert!(is_blocked(address), "{address}");
        }
        for address in [
            "https://www.sec.gov/Archives/a.htm",
            "https://intervals.ai/",
            "https://news.example/finance-agent-hired",
            "https://news.example/big-finance-fights-back",
            "https://example.com/prbenchmarks",
        ] {
            assert!(!is_blocked(address), "{address}");
        }
    }
}
