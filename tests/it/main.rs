//! Drives the real command against servers on loopback. Ignored tests need `../shared`, Python or other programs.

mod agent;
mod audit;
mod cluster;
mod data;
mod demo;
mod documents;
mod faults;
mod finben;
mod formats;
mod grading;
mod layers;
mod library;
mod look_ahead;
mod outside;
mod providers;
mod questions;
mod replay;
mod resume;
mod scores;
mod secrets;
mod snapshots;
mod stalls;
mod stored;
mod support;
mod trading;
mod viewer;
