//! Just enough of MCP for tests that have no SDK.

use std::io::{Read, Write};
use std::net::TcpStream;

use super::{Request, Response, Server, Value, json};

/// Calls a tool at the `mcp_url` that a service was given, and returns the result's text.
pub fn call_tool(asked: &Request, tool: &str, arguments: Value) -> String {
    const PROTOCOL: &str = "2026-07-28";
    let url = url::Url::parse(asked.body["mcp_url"].as_str().unwrap()).unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let body = body.to_string();
    let head = [
        format!("POST {} HTTP/1.0", url.path()),
        format!("Host: {}", url.authority()),
        "Content-Type: application/json".into(),
        "Accept: application/json, text/event-stream".into(),
        format!("MCP-Protocol-Version: {PROTOCOL}"),
        "Mcp-Method: tools/call".into(),
        format!("Mcp-Name: {tool}"),
        format!("Content-Length: {}", body.len()),
    ];
    let mut stream = TcpStream::connect(url.authority()).unwrap();
    write!(stream, "{}\r\n\r\n{body}", head.join("\r\n")).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let json = &response[response.find('{').expect(&response)..];
    let reply = serde_json::Deserializer::from_str(json)
        .into_iter::<Value>()
        .next();
    let text = &reply.unwrap().unwrap()["result"]["content"][0]["text"];
    text.as_str().expect(&response).to_owned()
}

/// A server over HTTP with tools of these names. `call` gets a call's name, arguments and `_meta`.
pub fn tool_server(
    tools: &'static [&'static str],
    call: impl Fn(&Request, &Value) -> Response + Send + Sync + 'static,
) -> Server {
    Server::start(move |request| match request.body["method"].as_str() {
        Some("initialize") => {
            let server = json!({"name": "ledger", "version": "1"});
            let said = json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server});
            result(request, said)
        }
        Some("tools/list") => {
            let describe = |name| json!({"name": name, "description": "Ours.", "inputSchema": {"type": "object"}});
            result(
                request,
                json!({"tools": Vec::from_iter(tools.iter().map(describe))}),
            )
        }
        Some("tools/call") => call(request, &request.body["params"]),
        Some(_) => Response::status(202, ""),
        None => Response::status(405, ""),
    })
}

pub fn result(request: &Request, result: Value) -> Response {
    Response::json(
        200,
        json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result}),
    )
}

pub fn text_result(request: &Request, text: &str) -> Response {
    result(
        request,
        json!({"content": [{"type": "text", "text": text}]}),
    )
}

pub fn rpc_error(request: &Request, code: i32, message: &str) -> Response {
    let error = json!({"code": code, "message": message});
    Response::json(
        200,
        json!({"jsonrpc": "2.0", "id": request.body["id"], "error": error}),
    )
}
