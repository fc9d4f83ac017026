//! From `--agent NAME=COMMAND` or `NAME=URL` to an agent of a run.

use url::Url;

use super::services::Services;
use crate::agent::mcp::{Service, is_url};
use crate::agent::model::prices;
use crate::base::env::Env;
use crate::base::error::{InputError, bad_input};
use crate::store::{Agent, AgentKind, Operation};

/// A service's address goes into `operation`, since it may change within a run.
pub fn outside_agent(
    name: &str,
    target: &str,
    operation: &mut Operation,
    services: &Services,
    notes: &mut Vec<String>,
) -> Result<Agent, InputError> {
    let env = &services.net.env;
    let mut agent = Agent {
        name: name.to_owned(),
        price: prices::price(name, &services.config, env)?,
        ..Agent::default()
    };
    if is_url(target) {
        notes.extend(Service::new(name, target, env)?.reach_note());
        operation
            .services
            .insert(name.to_owned(), target.to_owned());
        agent.kind = AgentKind::Service;
    } else {
        agent.command = Some(target.to_owned());
        agent.kind = AgentKind::Command;
    }
    check_storable(name, target, env)?;
    Ok(agent)
}

/// Refuses a command or an address that would put a secret into the run's folder.
pub fn check_storable(name: &str, target: &str, env: &Env) -> Result<(), InputError> {
    let is_leaked = env.is_leaked_in(target.as_bytes());
    if !is_url(target) && is_leaked {
        bad_input!(
            "the command of {name} holds a key, and would be stored in the run. Have it read the key from its environment"
        );
    }
    if is_leaked || Url::parse(target).is_ok_and(|url| url.password().is_some()) {
        bad_input!(
            "the address of {name} holds a key or a password, and would be stored in the run. Send \
             it in a header"
        );
    }
    Ok(())
}
