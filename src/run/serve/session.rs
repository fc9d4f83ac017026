//! OpenEnv's messages on one connection, which plays one rollout at a time.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Environment;
use super::rollout::{Action, Rollout, Step};
use crate::agent::mcp::{scrub_json, secret};
use crate::base::error::Fault;
use crate::base::text::clip;

/// How many characters of a client's word are quoted back.
const QUOTED: usize = 60;

pub struct Session {
    environment: Arc<Environment>,
    rollout: Option<Rollout>,
    episode_id: Option<String>,
}

/// An `error` message.
pub struct Refusal {
    pub code: &'static str,
    pub message: String,
}

impl Refusal {
    fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }

    fn invalid(message: impl Into<String>) -> Self {
        Self::new("VALIDATION_ERROR", message)
    }

    pub fn to_json(&self) -> Value {
        json!({"type": "error", "data": {"message": self.message, "code": self.code}})
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        Self::new("EXECUTION_ERROR", fault.message)
    }
}

/// Trainers pass a whole row of their data, so other fields are ignored.
#[derive(Deserialize)]
struct Reset {
    #[serde(alias = "question_id")]
    id: Option<Value>,
    seed: Option<u64>,
    episode_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Request {
    ListTools {},
    CallTool {
        tool_name: String,
        #[serde(default)]
        arguments: Value,
    },
    Answer {
        text: String,
    },
}

impl Session {
    pub fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            rollout: None,
            episode_id: None,
        }
    }

    /// The reply to a message. `None` if it closes the session.
    pub async fn reply(&mut self, message: &[u8]) -> Option<Value> {
        let message: Value = match serde_json::from_slice(message) {
            Ok(message) => message,
            Err(error) => return Some(Refusal::new("INVALID_JSON", error.to_string()).to_json()),
        };
        let data = message.get("data").filter(|data| !data.is_null());
        let data = data.cloned().unwrap_or(json!({}));
        let reply = match message["type"].as_str().unwrap_or("") {
            "reset" => self.reset(data).await,
            "step" => self.step(data).await,
            "state" => Ok(self.state()),
            "close" => return None,
            other => Err(Refusal::new(
                "UNKNOWN_TYPE",
                format!(
                    "no message has the type \"{}\". Use reset, step, state or close",
                    clip(other, QUOTED)
                ),
            )),
        };
        Some(reply.unwrap_or_else(|refusal| refusal.to_json()))
    }

    async fn reset(&mut self, data: Value) -> Result<Value, Refusal> {
        let reset: Reset = serde_json::from_value(data)
            .map_err(|error| Refusal::invalid(format!("the reset cannot be read: {error}")))?;
        let question = self.choose(&reset)?;
        self.rollout = None;
        let rollout = Rollout::new(self.environment.clone(), question)?;
        let opening = rollout.opening().await?;
        let seen = json!({
            "id": rollout.question_id(),
            "question": opening.question,
            "system_prompt": opening.system_prompt,
            "as_of": opening.as_of,
            "tools": self.tools(),
        });
        self.rollout = Some(rollout);
        self.episode_id = Some(reset.episode_id.unwrap_or_else(secret));
        Ok(observation(seen, None))
    }

    fn choose(&self, reset: &Reset) -> Result<usize, Refusal> {
        let environment = &self.environment;
        let id = match (&reset.id, reset.seed) {
            (Some(Value::String(id)), _) => id.clone(),
            (Some(number), _) => number.to_string(),
            (None, Some(seed)) => return Ok(environment.question_for_seed(seed)),
            (None, None) => return Ok(environment.next_question()),
        };
        environment.question_with_id(&id).ok_or_else(|| {
            Refusal::invalid(format!(
                "no question has the id \"{}\". GET /metadata lists them",
                clip(&id, QUOTED)
            ))
        })
    }

    async fn step(&mut self, data: Value) -> Result<Value, Refusal> {
        let request = serde_json::from_value(scrub_json(data, &self.environment.env))
            .map_err(|error| Refusal::invalid(format!("the action cannot be read: {error}")))?;
        let mut seen = json!({});
        let action = match request {
            Request::ListTools {} => return Ok(observation(json!({"tools": self.tools()}), None)),
            Request::Answer { text } => Action::Answer(text),
            Request::CallTool {
                tool_name,
                arguments,
            } => {
                seen["tool_name"] = json!(tool_name);
                Action::Call {
                    tool: tool_name,
                    arguments: as_written(arguments),
                }
            }
        };
        let Some(rollout) = self.rollout.as_mut().filter(|rollout| !rollout.is_over) else {
            return Err(Refusal::new(
                "SESSION_ERROR",
                "no rollout is under way. Send reset",
            ));
        };
        let Step { trial, result, end } = rollout.step(action).await?;
        seen["id"] = json!(rollout.question_id());
        seen["trial"] = json!(trial);
        if let Some(result) = result {
            seen["result"] = json!(result.text);
            seen["is_error"] = json!(result.is_error);
        }
        if let Some(end) = &end {
            seen["all_pass"] = json!(end.all_pass);
            seen["limit"] = json!(end.limit);
        }
        Ok(observation(seen, end.map(|end| end.partial_credit)))
    }

    fn state(&self) -> Value {
        let steps = self.rollout.as_ref().map_or(0, |rollout| rollout.steps);
        json!({"type": "state", "data": {"episode_id": self.episode_id, "step_count": steps}})
    }

    fn tools(&self) -> Vec<Value> {
        let mut tools = Vec::new();
        for spec in &self.environment.tools.specs {
            tools.push(json!({
                "name": spec.name,
                "description": spec.description,
                "input_schema": spec.parameters,
            }));
        }
        tools
    }
}

/// A rollout is done when it has its reward.
fn observation(seen: Value, reward: Option<f64>) -> Value {
    let data = json!({"observation": seen, "reward": reward, "done": reward.is_some()});
    json!({"type": "observation", "data": data})
}

/// A client may pass on the text that its model wrote, so that the model is told if it is malformed.
fn as_written(arguments: Value) -> String {
    match arguments {
        Value::String(text) => text,
        Value::Null => "{}".to_owned(),
        other => other.to_string(),
    }
}
