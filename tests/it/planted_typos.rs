//! How many planted typos `questions --check` finds, and how many sound checks it flags.

use regex::Regex;

use crate::support::*;

/// Six kinds of typo, each at every place in the number where it can fall. They are grouped by kind.
fn typos(number: &str, rest: &str) -> [Vec<String>; 6] {
    let digits: Vec<usize> = number
        .match_indices(|c: char| c.is_ascii_digit())
        .map(|(at, _)| at)
        .collect();
    let plain = number.replace(',', "");
    let edited = |text: &str, edit: &dyn Fn(&mut Vec<u8>)| {
        let mut bytes = text.as_bytes().to_vec();
        edit(&mut bytes);
        String::from_utf8(bytes).unwrap()
    };
    let [mut swapped, mut wrong, mut dropped, mut doubled] = [const { Vec::new() }; 4];
    for pair in digits.windows(2) {
        swapped.push(edited(number, &|it| it.swap(pair[0], pair[1])));
    }
    for (at, step) in digits.iter().flat_map(|at| (1..10).map(|step| (*at, step))) {
        wrong.push(edited(number, &|it| {
            it[at] = b'0' + (it[at] - b'0' + step) % 10
        }));
    }
    for (at, _) in plain.match_indices(|c: char| c.is_ascii_digit()) {
        dropped.push(format!("{}{}", &plain[..at], &plain[at + 1..]));
        doubled.push(edited(&plain, &|it| it.insert(at, it[at])));
    }
    let value: f64 = plain.parse().unwrap();
    let decimals = plain.split_once('.').map_or(0, |(_, it)| it.len());
    let shifted = vec![format!("{:.*}", decimals + 1, value / 10.0)];
    // A last decimal that is dropped may leave a sound rounding, which is no typo.
    let is_wrong = |typo: &String| {
        let places = typo.split_once('.').map_or(0, |(_, it)| it.len()) as i32;
        let error = typo.replace(',', "").parse().map(|it: f64| it - value);
        !typo.ends_with('.') && error.is_ok_and(|it| it.abs() > 0.501 * 10_f64.powi(-places))
    };
    let in_place = |typos: Vec<String>| {
        let typos = typos.into_iter().filter(is_wrong);
        typos.map(|typo| typo + rest).collect()
    };
    let rescaled = [(" million", " billion"), (" billion", " million")]
        .iter()
        .filter_map(|(from, to)| Some(format!("{number}{to}{}", rest.strip_prefix(from)?)))
        .collect();
    [
        in_place(swapped),
        in_place(wrong),
        in_place(dropped),
        in_place(doubled),
        in_place(shifted),
        rescaled,
    ]
}

/// For each figure of each check, a copy of its question with one typo of each kind in that check alone.
fn plant(questions: &[Value]) -> Vec<Value> {
    let figure = Regex::new(
        r"(?x) \$ (?<a> [0-9][0-9,]* [0-9] (?: \.[0-9]+ )? | [0-9] (?: \.[0-9]+ )? )
        | (?<b> [0-9][0-9,]* \. [0-9]+ | [0-9]{1,3} (?: ,[0-9]{3} )+ )",
    )
    .unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut planted = Vec::new();
    for question in questions {
        for check in question["checks"].as_array().unwrap() {
            let criteria = check["criteria"].as_str().unwrap();
            for found in figure.captures_iter(criteria) {
                let number = found.name("a").or(found.name("b")).unwrap();
                let kinds = typos(number.as_str(), &criteria[number.end()..]);
                for typo in kinds.into_iter().filter_map(|kind| random.choice(kind)) {
                    let mut copy = question.clone();
                    copy["id"] = json!(format!("typo-{}", planted.len()));
                    copy["checks"] = json!([check]);
                    copy["checks"][0]["criteria"] =
                        json!(format!("{}{typo}", &criteria[..number.start()]));
                    planted.push(copy);
                }
            }
        }
    }
    planted
}

/// How many checks have a problem of one of these kinds, or of any if there are none.
fn flagged(questions: &[Value], kinds: &[&str]) -> usize {
    let mut count = 0;
    for question in questions {
        let problems = question["problems"].as_array().unwrap();
        for number in 1..=question["checks"].as_array().unwrap().len() {
            count += usize::from(problems.iter().any(|it| {
                it["check"] == number
                    && (kinds.is_empty() || kinds.iter().any(|k| it["kind"] == *k))
            }));
        }
    }
    count
}

fn assert_finds_typos(sandbox: &Sandbox, set: &str, options: &str) {
    let list = |line: String| sandbox.run(&line).json().as_array().unwrap().clone();
    let checked = |set: &str| list(format!("questions {set} --check --json {options}"));
    let questions = list(format!("questions {set} --json"));
    let planted = plant(&questions);
    sandbox.write("planted.json", json!(planted).to_string());
    let results = checked("planted.json");
    let found = flagged(&results, &["near_figure", "gold_fails"]);
    let named = flagged(&results, &["near_figure"]);
    let checks = questions.iter().map(|it| it["checks"].as_array().unwrap());
    let sound = checks.flatten().count();
    let false_alarms = flagged(&checked(set), &[]);
    println!(
        "{set}: {found} of {} typos found, {named} with a near figure; \
         {false_alarms} of {sound} sound checks flagged",
        planted.len()
    );
    assert!(planted.len() >= 100 && 10 * found >= 9 * planted.len());
    assert!(20 * false_alarms < sound);
}

#[test]
fn typos_in_the_starter_set_are_found() {
    let corpus = format!("--corpus {}", project("questions/starter/corpus").display());
    assert_finds_typos(&Sandbox::new(), "starter", &corpus);
}

#[test]
#[ignore = "needs ../shared"]
fn typos_in_a_generated_set_are_found() {
    let sandbox = Sandbox::new();
    let files = sandbox.files(&shared("data/companyfacts"));
    let facts = shlex::try_join(files.iter().map(|path| path.to_str().unwrap())).unwrap();
    sandbox
        .run(&format!(
            "generate --facts {facts} --count 100 --seed 1 --as-of 2025-12-31 --out set.toml"
        ))
        .exits(0);
    assert_finds_typos(&sandbox, "set.toml", "");
}
