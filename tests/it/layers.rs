//! The rules on imports that `docs/architecture.md` states.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::*;

/// Imports point down this list.
const FOLDERS: [&str; 10] = [
    "cli",
    "report",
    "benchmarks",
    "run",
    "grading",
    "agent",
    "data",
    "store",
    "questions",
    "base",
];

/// A module's path from the crate's root, such as `["agent", "model", "http"]`.
type Module = Vec<String>;

/// Each module of `src/` with the modules that it names, its unit tests aside.
fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let root = project("src");
    let mut sources = BTreeMap::new();
    for file in Sandbox::new().files(root.to_str().unwrap()) {
        if file.extension().is_some_and(|ending| ending == "rs") && file.parent() != Some(&root) {
            let name = file.strip_prefix(&root).unwrap().with_extension("");
            let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
            let module: Module = parts.filter(|part| part != "mod").collect();
            sources.insert(module, std::fs::read_to_string(&file).unwrap());
        }
    }
    let mut imports = BTreeMap::new();
    for (module, source) in &sources {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let mut named = BTreeSet::new();
        for mut path in paths_in(code, module) {
            while !sources.contains_key(&path) && path.pop().is_some() {}
            named.insert(path);
        }
        imports.insert(module.clone(), named);
    }
    imports
}

/// Every path in `code` that starts with `crate` or `super`, from the crate's root.
fn paths_in(code: &str, module: &Module) -> Vec<Module> {
    let path = Regex::new(r"\b(?<stem>(crate|super)(::\w+)*)(::\{(?<group>[^;]*)\};)?").unwrap();
    let mut paths = Vec::new();
    for found in path.captures_iter(code) {
        let group = found.name("group").map_or("", |group| group.as_str());
        for member in group.split(',').map(str::trim) {
            let mut resolved = module.clone();
            for part in found["stem"].split("::").chain(member.split("::")) {
                match part {
                    "crate" => resolved.clear(),
                    "super" => resolved.truncate(resolved.len().saturating_sub(1)),
                    name => resolved.push(name.to_owned()),
                }
            }
            paths.push(resolved);
        }
    }
    paths
}

#[test]
fn imports_point_down() {
    let level = |module: &Module| {
        let level = FOLDERS.iter().position(|folder| *folder == module[0]);
        level.unwrap_or_else(|| panic!("{} is none of the ten folders", module[0]))
    };
    let mut upward = Vec::new();
    for (module, named) in imports() {
        for target in named.iter().filter(|target| !target.is_empty()) {
            if level(target) < level(&module) {
                upward.push(format!(
                    "{} imports {}",
                    module.join("::"),
                    target.join("::")
                ));
            }
        }
    }
    assert_eq!(upward, [""; 0]);
}

/// A file may use its own folder's `mod.rs`. Between the files and folders inside one folder, imports run one way.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut edges = BTreeSet::new();
    for (module, named) in imports() {
        for target in named {
            if let Some(fork) = module
                .iter()
                .zip(&target)
                .position(|(ours, theirs)| ours != theirs)
            {
                edges.insert((module[..=fork].join("::"), target[..=fork].join("::")));
            }
        }
    }
    // An import can be part of a circle only if another leads to it and another leads on from it.
    loop {
        let before = edges.clone();
        edges.retain(|(from, to)| {
            before.iter().any(|edge| edge.1 == *from) && before.iter().any(|edge| edge.0 == *to)
        });
        if edges.len() == before.len() {
            break;
        }
    }
    assert_eq!(edges, BTreeSet::new());
}
