//! One of a server's tools, as the toolbox runs it.

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::model::{
    CallToolRequestParams, CallToolResult, ContentBlock, JsonObject, ResourceContents,
};
use serde_json::{Value, json};

use super::{ToolServer, layout};
use crate::agent::tools::{Context, Output, Tool};
use crate::base::chat::ToolSpec;
use crate::base::error::{Fault, ToolError};
use crate::base::text::{clip, thousands};
use crate::store::{Evidence, ServerTool};

/// The key in a call's `_meta` by which a server can keep to the episode's date.
const AS_OF: &str = "tickmark/as_of";
/// In characters, as for a text that `retrieve_information` sends whole.
const LONGEST_RESULT: usize = crate::agent::tools::RETRIEVAL_BUDGET;
const LONGEST_ARGUMENT_CITED: usize = 60;

pub struct RemoteTool {
    pub tool: ServerTool,
    /// `None` where a stored run's server is not configured.
    pub server: Option<Arc<ToolServer>>,
}

#[async_trait]
impl Tool for RemoteTool {
    fn spec(&self) -> ToolSpec {
        self.tool.spec.clone()
    }

    async fn call(&self, arguments: Value, context: &Context<'_>) -> Result<Output, ToolError> {
        let unknown = || {
            Fault::fatal(format!(
                "there is no MCP server called {}",
                self.tool.server
            ))
        };
        let server = self.server.as_ref().ok_or_else(unknown)?;
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let address = self.address(&arguments);
        let mut request = CallToolRequestParams::new(self.tool.own_name.clone())
            .with_arguments(arguments.clone());
        let meta = JsonObject::from_iter([(AS_OF.to_owned(), json!(context.as_of()))]);
        request.meta = Some(meta.into());

        let result = server.call(request, context.meter()).await?;
        let mut text = text_of(&result);
        server.net.env.scrub_in_place(&mut text);
        let shown = first_part(&text);
        if result.is_error == Some(true) {
            return Err(ToolError::Mistake(shown.to_owned()));
        }
        let mut for_model = shown.to_owned();
        if shown.len() < text.len() {
            for_model += &format!(
                "\n[The result is cut here. It has {} characters, so ask for less.]",
                thousands(text.chars().count())
            );
        }
        let shown = shown.to_owned();
        let ServerTool { own_name, spec, .. } = self.tool.clone();
        let lay_out = move || layout::for_audit(&shown, &own_name, &spec.description, &arguments);
        // That is our bookkeeping, not the tool's work.
        let text = context.meter().wait(context.meter().compute(lay_out)).await;
        Ok(Output::from(for_model).with_evidence([Evidence::Data { url: address, text }]))
    }
}

impl RemoteTool {
    /// Where the audit cites a result, as in `mcp://ledger/revenue?ticker=ACME&year=2024`.
    fn address(&self, arguments: &JsonObject) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        for (name, value) in arguments.iter().filter(|(_, value)| !value.is_null()) {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            query.append_pair(name, &clip(&text, LONGEST_ARGUMENT_CITED));
        }
        let ServerTool {
            server, own_name, ..
        } = &self.tool;
        let address = format!("mcp://{server}/{own_name}?{}", query.finish());
        address.trim_end_matches('?').to_owned()
    }
}

/// Models are sent text alone, so they are told of any other part.
fn text_of(result: &CallToolResult) -> String {
    let mut parts = Vec::new();
    for block in &result.content {
        parts.push(match block {
            ContentBlock::Text(part) => part.text.clone(),
            ContentBlock::Resource(embedded) => match &embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => text.clone(),
                _ => "[A file is left out.]".to_owned(),
            },
            ContentBlock::ResourceLink(link) => format!("{}: {}", link.name, link.uri),
            _ => "[An image or a sound is left out.]".to_owned(),
        });
    }
    // A server should repeat its structured result as text, but some give only a remark.
    if let Some(structured) = &result.structured_content
        && !is_shown_in(structured, &parts.join("\n"))
    {
        parts.push(structured.to_string());
    }
    if parts.iter().all(|part| part.trim().is_empty()) {
        return "[The result is empty.]".to_owned();
    }
    parts.join("\n")
}

/// Whether `text` seems to hold `value`, going by the first number or word of each of its lists.
fn is_shown_in(value: &Value, text: &str) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(|field| is_shown_in(field, text)),
        Value::Array(items) => items.first().is_none_or(|item| is_shown_in(item, text)),
        Value::Null | Value::Bool(_) => true,
        // Anything after these may be escaped or written another way.
        Value::Number(_) | Value::String(_) => {
            let written = value.to_string();
            let mut words = written.split(|letter: char| !letter.is_ascii_alphanumeric());
            let first = words.nth(usize::from(value.is_string())).unwrap_or("");
            text.contains(first)
        }
    }
}

/// As much as a model is sent. Half a figure would read as another figure, so it ends between words.
fn first_part(text: &str) -> &str {
    let Some((limit, _)) = text.char_indices().nth(LONGEST_RESULT) else {
        return text;
    };
    let in_figure = |letter: char| letter.is_ascii_digit() || matches!(letter, '.' | ',');
    let end = text[..limit]
        .rfind(char::is_whitespace)
        .filter(|end| *end > limit / 2);
    text[..end.unwrap_or(limit)].trim_end_matches(|letter| end.is_none() && in_figure(letter))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_structured_result_is_shown_once() {
        let text = |said: &str| {
            let result = json!({
                "content": [{"type": "text", "text": said}],
                "structuredContent": {"result": [{"name": "Nestlé", "sales": 91.4}]},
            });
            text_of(&serde_json::from_value(result).unwrap())
        };
        let repeated = r#"{"name": "Nestl\u00e9", "sales": 91.40}"#;
        assert_eq!(text(repeated), repeated);
        assert_eq!(
            text("Found one."),
            "Found one.\n{\"result\":[{\"name\":\"Nestlé\",\"sales\":91.4}]}"
        );
    }

    #[test]
    fn a_long_result_is_never_cut_inside_a_figure() {
        for (row, ending) in [("12,345.67 ", "12,345.67"), ("[12345.67]", "][")] {
            let text = format!("xyz{}", row.repeat(LONGEST_RESULT));
            let shown = first_part(&text);
            assert!(shown.ends_with(ending) && shown.len() > LONGEST_RESULT - 20);
        }
    }
}
