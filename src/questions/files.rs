//! The documents that a question names, as people write them in a cell.

use std::path::{Path, PathBuf};

use crate::base::text::pattern;

/// Where the file `name` is, for a set that is read from `set`.
pub fn locate(set: &Path, name: &str) -> PathBuf {
    let folder = set.parent().unwrap_or(Path::new(""));
    let path = folder.join(name.replace('\\', "/"));
    std::path::absolute(&path).unwrap_or(path)
}

/// Whether `name` is a file, or is written like one, and so is not a note such as "latest 10-K".
pub fn is_file_name(set: &Path, name: &str) -> bool {
    let has_ending = pattern!(r"(?i)[^\s.]\.[a-z][a-z0-9]{1,4}$").is_match(name);
    let is_address = pattern!(r"(?i)://|\.(com|gov|org|net)$").is_match(name);
    (has_ending && !is_address) || locate(set, name).is_file()
}

/// The names in a JSON list, or between semicolons, bars, line breaks or commas.
pub fn names_in(set: &Path, cell: &str) -> Vec<String> {
    if let Ok(names) = serde_json::from_str(cell) {
        return names;
    }
    if locate(set, cell).is_file() {
        return vec![cell.to_owned()];
    }
    // As Python prints a list.
    let inner = cell
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    let mut names = Vec::new();
    for part in inner.unwrap_or(cell).split([';', '|', '\n']) {
        let pieces: Vec<&str> = part.split(',').map(unquoted).collect();
        // A comma may belong to the name, as in "Acme, Inc. 10-K.pdf".
        if pieces
            .iter()
            .all(|name| name.is_empty() || is_file_name(set, name))
        {
            names.extend(pieces);
        } else {
            names.push(unquoted(part));
        }
    }
    names.retain(|name| !pattern!(r"(?i)^(|[-–—]|n/?a|none)$").is_match(name));
    names.into_iter().map(str::to_owned).collect()
}

fn unquoted(name: &str) -> &str {
    name.trim().trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_lists_names_in_any_usual_way() {
        let set = Path::new("set.csv");
        for cell in [
            "a b.pdf; c.xlsx",
            "a b.pdf,c.xlsx,",
            "a b.pdf\nc.xlsx\n",
            "a b.pdf | c.xlsx",
            r#"["a b.pdf", "c.xlsx"]"#,
            "['a b.pdf', 'c.xlsx']",
        ] {
            assert_eq!(names_in(set, cell), ["a b.pdf", "c.xlsx"], "{cell}");
        }
        assert_eq!(
            names_in(set, "Acme, Inc. 10-K.pdf"),
            ["Acme, Inc. 10-K.pdf"]
        );
        assert!(names_in(set, "N/A").is_empty());
    }

    #[test]
    fn notes_and_addresses_are_not_file_names() {
        for text in [
            "latest 10-K",
            "Acme Inc.",
            "EX-99.1",
            "3",
            "sec.gov",
            "https://a.example/b.pdf",
        ] {
            assert!(!is_file_name(Path::new("set.csv"), text), "{text}");
        }
    }
}
