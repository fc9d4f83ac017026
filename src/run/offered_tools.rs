//! The tools that a run can offer, and the names by which users ask for them.

use std::sync::Arc;

use super::services::Services;
use crate::agent::tools::Tool;
use crate::base::error::{InputError, bad_input};
use crate::base::text::pattern;

/// An added tool takes the place of an earlier one with its name.
pub fn available_tools(services: &Services) -> Result<Vec<Arc<dyn Tool>>, InputError> {
    let mut available: Vec<Arc<dyn Tool>> = Vec::new();
    for tool in services.tools() {
        let name = tool.spec().name;
        if !pattern!(r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$").is_match(&name) {
            bad_input!("\"{name}\" cannot name a tool. Use up to 64 letters, digits, _ and -");
        }
        available.retain(|earlier| earlier.spec().name != name);
        available.push(tool);
    }
    Ok(available)
}

pub fn check_tool_names<'a>(
    named: impl IntoIterator<Item = &'a String>,
    available: &[Arc<dyn Tool>],
) -> Result<(), InputError> {
    let names: Vec<String> = available.iter().map(|tool| tool.spec().name).collect();
    if let Some(unknown) = named.into_iter().find(|name| !names.contains(name)) {
        bad_input!(
            "there is no tool called \"{unknown}\". The tools are: {}",
            names.join(", ")
        );
    }
    Ok(())
}
