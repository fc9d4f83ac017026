//! Small files that would take vast memory, stack or time.

use std::io::Write;

use flate2::{Compress, Compression, FlushCompress};

use super::*;

const TOO_LARGE: &str = "limit of 256 MB";
const FONT: &str = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>";
const HELLO: &[u8] = b"BT /F 10 Tf 50 700 Td (Hello) Tj ET ";

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Compressed spaces, made by repeating one block. The stream is cut off before its checksum.
fn spaces(megabytes: usize) -> Vec<u8> {
    let mut block = Vec::with_capacity(1 << 20);
    Compress::new(Compression::default(), false)
        .compress_vec(&vec![b' '; 1 << 20], &mut block, FlushCompress::Full)
        .unwrap();
    [vec![0x78, 0x9c], block.repeat(megabytes)].concat()
}

fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    let head = format!("<<{entries}/Length {}>>stream\n", data.len());
    [head.as_bytes(), data, b"\nendstream"].concat()
}

/// A one-page PDF. Its `objects` are numbered from 4, and the first is the page's content.
fn pdf(resources: &str, objects: &[Vec<u8>]) -> Vec<u8> {
    let mut file = format!(
        "%PDF-1.5\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n\
         2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
         3 0 obj<</Type/Page/Resources<<{resources}>>/Contents 4 0 R>>endobj\n"
    )
    .into_bytes();
    for (object, number) in objects.iter().zip(4..) {
        file.extend(format!("{number} 0 obj\n").bytes());
        file.extend(object);
        file.extend(b"\nendobj\n");
    }
    file.extend(b"trailer\n<</Root 1 0 R>>\n%%EOF");
    file
}

#[track_caller]
fn assert_refused(source: impl AsRef<[u8]>, cause: &str) {
    let refusal = refusal(source);
    assert!(refusal.contains(cause), "{refusal}");
}

#[test]
fn a_stream_is_refused_wherever_it_would_be_decoded() {
    let large = |entries| stream(&format!("{entries}/Filter[/Fl/Fl]"), &zlib(&spaces(2200)));
    let hello = stream("", HELLO);
    assert_refused(pdf(FONT, &[large("")]), TOO_LARGE);
    for (resources, entries) in [
        (FONT, "/Type/ObjStm/N 1/First 4"),
        ("/Font<</F<</Subtype/Type1/ToUnicode 5 0 R>>>>", ""),
    ] {
        assert_refused(pdf(resources, &[hello.clone(), large(entries)]), TOO_LARGE);
    }
}

#[test]
fn streams_that_add_up_are_refused() {
    let parts = format!("[{}]", "5 0 R ".repeat(300)).into_bytes();
    let megabyte = stream("", &vec![b' '; 1 << 20]);
    assert_refused(pdf(FONT, &[parts, megabyte]), TOO_LARGE);
}

#[test]
fn each_filter_is_measured() {
    let runs = stream("/Filter/RunLengthDecode", &[129, b' '].repeat(3 << 20));
    assert_refused(pdf(FONT, &[runs]), TOO_LARGE);
    let wide = "/Filter/Fl/DecodeParms<</Predictor 2/Columns 99999999999>>";
    assert_refused(pdf(FONT, &[stream(wide, &zlib(HELLO))]), "columns");
}

#[test]
fn chained_filters_damaged_streams_and_large_images_are_still_read() {
    let hex: String = zlib(HELLO)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let mut bad_checksum = zlib(HELLO);
    *bad_checksum.last_mut().unwrap() ^= 1;
    let image = stream("/Subtype/Image/Width 9/Height 9/Filter/Fl", &spaces(300));
    let resources = format!("{FONT}/XObject<</I 5 0 R>>");
    for content in [
        stream("/Filter[/AHx/Fl]", hex.as_bytes()),
        stream("/Filter/Fl", &bad_checksum),
        stream("", &[HELLO, b"/I Do"].concat()),
    ] {
        assert_eq!(
            text(pdf(&resources, &[content, image.clone()])),
            "[Page 1]\n\nHello"
        );
    }
}

#[test]
fn a_form_that_draws_itself_is_stopped() {
    let form = stream("/Subtype/Form/BBox[0 0 9 9]", b"/X Do /X Do");
    let file = pdf("/XObject<</X 5 0 R>>", &[stream("", b"/X Do"), form]);
    assert_refused(file, "passes the limit");
}

#[test]
fn costly_fonts_colours_and_strings_are_refused() {
    let with = |resources, object: &[u8]| pdf(resources, &[stream("", HELLO), object.to_vec()]);
    assert_refused(
        with("/Font<</F 5 0 R>>", b"<</W[0 4000000000 500]>>"),
        "widths",
    );
    let colours = "/ColorSpace<</C 5 0 R>>";
    let nested = format!("{}/G{}", "[/Pattern ".repeat(40), "]".repeat(40));
    assert_refused(with(colours, nested.as_bytes()), "colour");
    assert_refused(
        with(colours, &stream("/FunctionType 4", &[b'{'; 20_000])),
        "colour",
    );
    let long = format!("BT /F 1 Tf ({}) Tj ET", "a".repeat(2 << 20));
    assert_refused(pdf(FONT, &[stream("", long.as_bytes())]), "characters");
}

#[test]
fn a_web_page_that_is_deeper_than_its_tags_say_is_read() {
    assert_eq!(
        text(format!("<main>{}Deep", "<div></x>".repeat(20_000))),
        "Deep"
    );
}

#[test]
fn text_that_is_repeated_or_in_too_many_rows_is_refused() {
    let name = "n".repeat(1 << 20);
    let labelled = format!(
        "<?xml version=\"1.0\"?><{name}>{}",
        "<a>1</a><b><c>1</c></b>".repeat(300)
    );
    assert_refused(labelled, "bytes repeated");
    assert_refused("a,b\n".repeat(limits::PARTS + 1), "5,000,000 rows");
}
