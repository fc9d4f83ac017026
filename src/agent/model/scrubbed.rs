//! Removes keys from a model's replies once they are whole, since a stream brings a key in pieces.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;

use super::{Model, Request};
use crate::base::chat::Reply;
use crate::base::env::Env;
use crate::base::error::Fault;

/// `model`, with none of `env`'s secrets in its replies or its faults.
pub fn scrubbed(model: Arc<dyn Model>, env: &Env) -> Arc<dyn Model> {
    Arc::new(Scrubbed {
        model,
        env: env.clone(),
    })
}

struct Scrubbed {
    model: Arc<dyn Model>,
    env: Env,
}

#[async_trait]
impl Model for Scrubbed {
    async fn complete(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let mut result = self.model.complete(request).await;
        match &mut result {
            Ok(reply) => scrub_reply(&self.env, reply),
            Err(fault) => self.env.scrub_in_place(&mut fault.message),
        }
        result
    }
}

fn scrub_reply(env: &Env, reply: &mut Reply) {
    env.scrub_in_place(&mut reply.text);
    env.scrub_in_place(&mut reply.reasoning);
    for call in &mut reply.calls {
        env.scrub_in_place(&mut call.id);
        env.scrub_in_place(&mut call.name);
        env.scrub_in_place(&mut call.arguments);
    }
    env.scrub_json(&mut reply.raw);

    // The provider's own form may keep one text as several blocks.
    let mut by_field = BTreeMap::new();
    gather(&mut reply.raw, "", &mut by_field);
    for pieces in by_field.values_mut() {
        env.scrub_pieces(pieces);
    }
}

/// Lists the strings in `value`, in order, under the names of their fields.
fn gather<'a>(
    value: &'a mut Value,
    field: &'a str,
    by_field: &mut BTreeMap<&'a str, Vec<&'a mut String>>,
) {
    match value {
        Value::String(text) => by_field.entry(field).or_default().push(text),
        Value::Array(items) => {
            for item in items {
                gather(item, field, by_field);
            }
        }
        Value::Object(fields) => {
            for (name, item) in fields {
                gather(item, name, by_field);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::chat::ToolCall;

    #[test]
    fn a_key_is_found_across_blocks_and_behind_escapes() {
        let mut env = Env::default();
        env.set("A_API_KEY", "sk-12345678");
        let mut reply = Reply::calling(vec![ToolCall {
            id: "1".into(),
            name: "submit".into(),
            arguments: r#"{"answer": "\u0073k-12345678"}"#.into(),
        }]);
        reply.raw = json!([{"text": "é sk-1"}, {"text": "2345"}, {"text": "678 é"}]);
        scrub_reply(&env, &mut reply);
        assert_eq!(reply.calls[0].arguments, r#"{"answer":"[hidden]"}"#);
        assert_eq!(
            reply.raw,
            json!([{"text": "é [hidden]"}, {"text": ""}, {"text": " é"}])
        );
    }
}
