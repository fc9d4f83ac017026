#![no_main]

use std::io::{Cursor, Write};

use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

/// Each name is also the id and the kind of the relationship that leads to its part.
const PARTS: &str = "officeDocument a styles sharedStrings numbering footnotes notesSlide comments";

// A changed archive fails its checksums, so the input is the parts' XML, with a zero byte between
// parts, and is packed here. The `document` target covers the archive itself.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parts = || PARTS.split(' ').zip(bytes.split(|byte| *byte == 0));
    let link = |name| format!(r#"<Relationship Id="{name}" Type="{name}" Target="{name}"/>"#);
    let links: String = parts().map(|(name, _)| link(name)).collect();
    let links = format!("<r>{links}</r>");
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: &[u8]| {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive.start_file(name, options).unwrap();
        archive.write_all(content).unwrap();
    };
    add("_rels/.rels", links.as_bytes());
    for (name, content) in parts() {
        add(name, content);
        add(&format!("_rels/{name}.rels"), links.as_bytes());
    }
    let _ = tickmark::read_document(&archive.finish().unwrap().into_inner());
});
