//! Running a provider's `key_command`, and reading the secret that it prints.

use std::process::Stdio;
use std::time::Duration;

use serde::Deserialize;
use tokio::process::Command;

use super::aws::AwsKeys;
use super::secret::Secret;
use crate::base::config::KeyCommand;
use crate::base::env::Env;
use crate::base::text::{clip, squeeze};

const TIMEOUT: Duration = Duration::from_secs(60);
const EXCERPT_LENGTH: usize = 400;

/// The JSON that the clouds' own programs print.
#[derive(Deserialize)]
#[serde(untagged)]
enum Printed {
    Aws(AwsKeys),
    Token {
        #[serde(alias = "accessToken", alias = "token")]
        access_token: String,
    },
}

/// The secret that `command` prints, or else what went wrong. An error never quotes the command or
/// its output, since either may hold a secret.
pub async fn run(command: &KeyCommand, env: &Env) -> Result<Secret, String> {
    let (program, arguments) = match command {
        KeyCommand::Line(line) if cfg!(windows) => ("cmd", vec!["/C".to_owned(), line.clone()]),
        KeyCommand::Line(line) => ("sh", vec!["-c".to_owned(), line.clone()]),
        KeyCommand::Words(words) => {
            let (program, arguments) = words.split_first().ok_or("is empty")?;
            (program.as_str(), arguments.to_vec())
        }
    };
    let running = Command::new(program)
        .args(arguments)
        .envs(env.not_inherited())
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output();
    let output = tokio::time::timeout(TIMEOUT, running)
        .await
        .map_err(|_| format!("did not end in {} s", TIMEOUT.as_secs()))?
        .map_err(|error| format!("could not start {program}: {error}"))?;
    if !output.status.success() {
        let errors = squeeze(&env.scrub(&String::from_utf8_lossy(&output.stderr)));
        let excerpt = clip(errors.trim_end_matches('.'), EXCERPT_LENGTH);
        return Err(format!("failed ({}): {excerpt}", output.status));
    }
    read_secret(&String::from_utf8_lossy(&output.stdout))
        .ok_or_else(|| "did not print a token alone, on one line".to_owned())
}

fn read_secret(printed: &str) -> Option<Secret> {
    let printed = printed.trim_start_matches('\u{feff}').trim();
    let token = match serde_json::from_str(printed) {
        Ok(Printed::Aws(keys)) => return Some(Secret::Aws(keys)),
        Ok(Printed::Token { access_token }) => access_token,
        Err(_) if printed.starts_with('{') => return None,
        // Without `-o tsv` or `-r`, az and jq print a string in quotes.
        Err(_) => printed
            .trim_matches('"')
            .trim_start_matches("Bearer ")
            .to_owned(),
    };
    let is_one_word = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    is_one_word.then_some(Secret::Token(token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_read_as_the_clouds_programs_print_it() {
        for printed in [
            "ya29.a-b_c\n",
            "\u{feff}ya29.a-b_c\r\n",
            "\"ya29.a-b_c\"\n",
            "Bearer ya29.a-b_c",
            "{\n \"accessToken\": \"ya29.a-b_c\",\n \"tokenType\": \"Bearer\"\n}",
            r#"{"access_token": "ya29.a-b_c", "expires_in": 3599}"#,
        ] {
            let token = Secret::Token("ya29.a-b_c".to_owned());
            assert!(read_secret(printed) == Some(token), "{printed}");
        }
        for printed in ["", "\n", "Please log in", "one\ntwo", r#"{"error":"no"}"#] {
            assert!(read_secret(printed).is_none(), "{printed}");
        }
    }
}
