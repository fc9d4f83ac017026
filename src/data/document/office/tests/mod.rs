//! Office files, from bytes to text.

mod deck;
mod number_formats;
mod refusals;
mod word;
mod workbook;

use std::io::{Cursor, Write};

use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::data::document::{Origin, read};

fn text(bytes: &[u8]) -> String {
    read(bytes, Origin::default()).unwrap().text
}

fn refusal(bytes: &[u8]) -> String {
    read(bytes, Origin::default()).unwrap_err().to_string()
}

fn archive(files: &[(String, String)]) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name.as_str(), options).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A file whose main part is the first. Each part leads to all, with their names as ids and kinds.
fn package(parts: &[(&str, impl AsRef<str>)]) -> Vec<u8> {
    let link = |kind: &str, name: &str| {
        format!(r#"<Relationship Id="{name}" Type="x/{kind}" Target="../Parts/{name}.xml"/>"#)
    };
    let links: String = parts.iter().map(|(name, _)| link(name, name)).collect();
    let main = link("officeDocument", parts[0].0);
    let mut files = vec![("_rels/.rels".to_owned(), format!("<r>{main}</r>"))];
    for (name, content) in parts {
        files.push((format!("parts/{name}.xml"), content.as_ref().to_owned()));
        files.push((
            format!("parts/_rels/{name}.xml.rels"),
            format!("<r>{links}</r>"),
        ));
    }
    archive(&files)
}
