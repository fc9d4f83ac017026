//! The options that say which tools an agent has, and what it is told.

use std::path::PathBuf;

use super::options::named_command;
use crate::base::error::{InputError, bad_input};
use crate::base::text::decode::read_text;
use crate::run::{Setup, descriptions};

#[derive(clap::Args)]
#[command(next_help_heading = "The agent's conditions")]
pub struct Briefing {
    /// An MCP server whose tools are offered beside the six: a program to start, or an address
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = named_command)]
    mcp: Vec<(String, String)>,
    /// Offer only these tools, or MCP servers [default: all; none for Financial Reasoning]
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// Your own system prompt; {{date}} in it is the as-of date
    #[arg(long, value_name = "FILE")]
    system_prompt: Option<PathBuf>,
    /// Your own tool descriptions: JSON or TOML, by the tools' names
    #[arg(long, value_name = "FILE")]
    tool_descriptions: Option<PathBuf>,
}

impl Briefing {
    pub fn apply(&self, setup: &mut Setup) -> Result<(), InputError> {
        for (name, target) in &self.mcp {
            if setup
                .operation
                .mcp
                .insert(name.clone(), target.clone())
                .is_some()
            {
                bad_input!("--mcp {name} is given twice. Give each server a name of its own");
            }
        }
        setup.tools = self.tools.clone();
        setup.system_prompt = self.system_prompt.as_deref().map(read_text).transpose()?;
        setup.tool_descriptions = match &self.tool_descriptions {
            Some(file) => descriptions::read(file)?,
            None => Default::default(),
        };
        Ok(())
    }
}
