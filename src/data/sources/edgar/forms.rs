//! The names of forms, as people type them and as EDGAR writes them.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::base::text::{pattern, simplify, squeeze};

/// A search finds nothing unless a form is spelt exactly so.
const SPELLINGS: &str = "3,4,5,144,D,SD,10,10-K,10-K405,10-KSB,10-KT,10-Q,10-QSB,10-QT,10-D,\
    10-12B,10-12G,11-K,8-K,6-K,20-F,40-F,1-A,1-K,8-A12B,8-A12G,25-NSE,15-12B,15-12G,\
    S-1,S-3,S-3ASR,S-4,S-8,S-8 POS,S-11,F-1,F-3,F-3ASR,F-4,F-6,F-10,POS AM,\
    424B1,424B2,424B3,424B4,424B5,424B7,424B8,425,\
    DEF 14A,DEFA14A,DEFC14A,DEFM14A,DEFR14A,DEF 14C,PRE 14A,PREC14A,PREM14A,PRE 14C,\
    SC 13E3,SC 14D9,SC TO-C,SC TO-I,SC TO-T,13F-HR,13F-NT,NT 10-K,NT 10-Q,NT 20-F,\
    N-1A,N-2,N-CEN,N-CSR,N-CSRS,N-PX,NPORT-P";

/// A usual name, and the forms that it covers. EDGAR renamed the two schedules in December 2024.
const FAMILIES: [(&str, &[&str]); 4] = [
    ("13D", &["SC 13D", "SCHEDULE 13D"]),
    ("13G", &["SC 13G", "SCHEDULE 13G"]),
    ("13F", &["13F-HR", "13F-NT"]),
    (
        "424B",
        &[
            "424B1", "424B2", "424B3", "424B4", "424B5", "424B7", "424B8",
        ],
    ),
];

/// What each simplified name stands for.
static KNOWN: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let mut known = HashMap::new();
    for (name, members) in FAMILIES {
        for name in std::iter::once(&name).chain(members) {
            known.insert(simplify(name), members.to_vec());
        }
    }
    // A member that is a form in its own right, such as 13F-HR, stands only for itself.
    for name in SPELLINGS.split(',') {
        known.insert(simplify(name), vec![name]);
    }
    known
});

/// A form under one of EDGAR's names.
struct Form {
    /// Without `/A`.
    root: String,
    is_amendment: bool,
}

impl Form {
    /// All that `name` stands for. One that is not known is taken as it is typed.
    fn named(name: &str) -> Vec<Self> {
        let name = squeeze(name).to_uppercase();
        let name = pattern!("^FORM ").replace(name.trim(), "");
        let mut root = name.trim_end_matches("/A").trim_end();
        let mut is_amendment = root != name;
        // As in `10-KA`, since a file's name cannot hold a slash.
        if !KNOWN.contains_key(&simplify(root))
            && let Some(amended) = root.strip_suffix('A')
            && KNOWN.contains_key(&simplify(amended))
        {
            root = amended;
            is_amendment = true;
        }
        let as_typed = vec![root];
        let roots = KNOWN.get(&simplify(root)).unwrap_or(&as_typed);
        let form = |root: &&str| Self {
            root: (*root).to_owned(),
            is_amendment,
        };
        roots.iter().map(form).collect()
    }

    fn has_root_of(&self, other: &Self) -> bool {
        simplify(&self.root) == simplify(&other.root)
    }
}

/// The forms that a search asks for. Asking for a form includes its amendments.
pub struct Forms(Vec<Form>);

impl Forms {
    pub fn named(names: &[String]) -> Self {
        Self(names.iter().flat_map(|name| Form::named(name)).collect())
    }

    /// Whether a filing of the form `name` is wanted. If no form was named, any is.
    pub fn include(&self, name: &str) -> bool {
        let is_wanted = |form: &Form| {
            let mut of_root = self.0.iter().filter(|wanted| wanted.has_root_of(form));
            of_root.any(|wanted| form.is_amendment || !wanted.is_amendment)
        };
        self.0.is_empty() || Form::named(name).iter().any(is_wanted)
    }

    /// Whether `name` is an original, of which only the amendments are wanted.
    pub fn include_only_amendments_of(&self, name: &str) -> bool {
        !self.include(name) && self.include(&format!("{name}/A"))
    }

    /// EDGAR's names, without `/A`.
    pub fn roots(&self) -> Vec<String> {
        distinct(self.0.iter().map(|form| form.root.clone()))
    }

    /// EDGAR's names.
    pub fn names(&self) -> Vec<String> {
        distinct(self.0.iter().map(|form| {
            let mark = if form.is_amendment { "/A" } else { "" };
            format!("{}{mark}", form.root)
        }))
    }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for name in names {
        if !kept.contains(&name) {
            kept.push(name);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forms(names: &str) -> Forms {
        Forms::named(&names.split(',').map(String::from).collect::<Vec<_>>())
    }

    #[test]
    fn a_typed_name_becomes_edgars_names() {
        for (typed, names) in [
            ("SC 13D", "SC 13D,SCHEDULE 13D"),
            ("Schedule 13G,13g", "SC 13G,SCHEDULE 13G"),
            ("13D/A", "SC 13D/A,SCHEDULE 13D/A"),
            ("Form 13-F", "13F-HR,13F-NT"),
            ("13F-HR", "13F-HR"),
            ("10k,def14a,DEFA14A", "10-K,DEF 14A,DEFA14A"),
            ("10-KA,1-A,N-1A,4/A", "10-K/A,1-A,N-1A,4/A"),
            ("abs-15g/a", "ABS-15G/A"),
        ] {
            assert_eq!(forms(typed).names().join(","), names);
        }
    }

    #[test]
    fn a_form_includes_its_amendments_and_no_other_form() {
        for (wanted, form, is_included) in [
            ("SC 13G", "SCHEDULE 13G/A", true),
            ("SC 13G/A", "SCHEDULE 13G", false),
            ("SC 13G", "SC 13D", false),
            ("13F", "13F-NT", true),
            ("13F-HR", "13F-NT", false),
            ("13F-HR", "13F", true),
            ("424B", "424B5", true),
            ("424B2", "424B5", false),
            ("10-K", "NT 10-K", false),
            ("10-K", "", false),
            ("ex99.1", "EX-99.1", true),
        ] {
            assert_eq!(forms(wanted).include(form), is_included, "{wanted} {form}");
        }
    }
}
