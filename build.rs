//! Links the command at a fixed address on Linux.
//!
//! Otherwise the loader rewrites some 200,000 pointers at every start, which takes about as long as
//! reading a filing. The heap, the stack and shared libraries still get random addresses.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = var("TARGET").unwrap_or_default();
    // A static C library comes with start-up code for one kind of executable only.
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|all| all.contains("crt-static"));
    if target.ends_with("-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
