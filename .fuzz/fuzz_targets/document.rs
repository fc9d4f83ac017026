#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // PDFs go to a library whose panics are caught, and the fuzzer would count those as crashes.
    if !bytes.windows(5).any(|window| window == b"%PDF-") {
        let _ = tickmark::read_document(bytes);
    }
});
