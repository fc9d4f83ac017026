//! What several modules' unit tests share.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Markup made of the pieces that trip tokenizers and table readers, in any order.
pub fn markup() -> impl Strategy<Value = String> {
    let pieces = "<|>|</|/>|/|=|\"|'| |\n|<!--|-->|--!>|<!|<?|-|&|&amp;|&#146;|&nbsp|&#x41;|;|\
        é|—|a|$|(|)|%|1,204|2024|Item 1.|<p>|</p>|<div|</div>|<td|<td>|</td>|<TD colspan=2>|\
        <td rowspan='3'>|<tr>|</tr>|<table>|</table>|<b>|</b>|<sup>|</sup>|<br>|<pre>|</pre>|\
        <li>|<h2>|<script>|</script>|</SCRIPT |<title>|</title>|<a href=x.htm>|</a>| style| hidden|\
        <span style=\"display:none\">|</span>|<hr style='page-break-after:always'>";
    let piece = proptest::sample::select(pieces.split('|').collect::<Vec<_>>());
    proptest::collection::vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

pub fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/data")
        .join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

pub fn shared_files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let files = shared(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|file| file.extension().is_some_and(|ending| ending == extension))
        .collect()
}
