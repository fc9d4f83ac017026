//! Reading a crypto ticker as a coin and the currency in which it is priced.

use crate::base::text::simplify;

const CURRENCIES: [&str; 24] = [
    "usdt", "usdc", "usd", "eur", "gbp", "jpy", "aud", "brl", "cad", "chf", "cny", "hkd", "inr",
    "krw", "mxn", "nzd", "rub", "sgd", "try", "zar", "btc", "eth", "bnb", "dai",
];

/// Coins whose own symbol looks like a pair.
const LIKE_PAIRS: [&str; 13] = [
    "steth", "wsteth", "weeth", "wbeth", "cbeth", "rseth", "ezeth", "cbbtc", "renbtc", "fdusd",
    "pyusd", "rlusd", "crvusd",
];

/// The coin and the currency, in lower case. A coin alone is priced in dollars.
pub fn pair(ticker: &str) -> (String, String) {
    let ticker = ticker.trim_end_matches("=X");
    if let Some((coin, currency)) = ticker.rsplit_once(['-', '/', '.']) {
        return (simplify(coin), simplify(currency));
    }
    let joined = simplify(ticker);
    if !LIKE_PAIRS.contains(&joined.as_str()) {
        for currency in CURRENCIES {
            // One letter before a currency makes a coin, such as WBTC or TUSD.
            if let Some(coin) = joined.strip_suffix(currency).filter(|coin| coin.len() > 1) {
                return (coin.to_owned(), currency.to_owned());
            }
        }
    }
    (joined, "usd".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coin_alone_is_priced_in_dollars() {
        for (ticker, coin, currency) in [
            ("BTC", "btc", "usd"),
            ("eth", "eth", "usd"),
            ("USDT", "usdt", "usd"),
            ("WBTC", "wbtc", "usd"),
            ("stETH", "steth", "usd"),
            ("ethbtc", "eth", "btc"),
            ("btcusdt", "btc", "usdt"),
            ("usdtusd", "usdt", "usd"),
            ("opusd", "op", "usd"),
            ("BTC/SEK", "btc", "sek"),
            ("T-USD", "t", "usd"),
        ] {
            assert_eq!(pair(ticker), (coin.into(), currency.into()), "{ticker}");
        }
    }
}
