use super::*;

/// The address that a model's paths follow. Nothing is sent to it.
fn base(name: &str, variables: &str) -> String {
    let mut env = Env::default();
    let keys = "AZURE_OPENAI_API_KEY=k AWS_BEARER_TOKEN_BEDROCK=k ANTHROPIC_FOUNDRY_API_KEY=k \
                GOOGLE_OAUTH_ACCESS_TOKEN=k GOOGLE_CLOUD_PROJECT=p AWS_REGION=eu-west-1";
    for pair in keys.split(' ').chain(variables.split_whitespace()) {
        let (name, value) = pair.split_once('=').unwrap();
        env.set(name, value);
    }
    let (cloud, model) = name.split_once('/').unwrap();
    let given = Given {
        name,
        model,
        protocol: None,
        root: None,
        credentials: None,
        env: &env,
    };
    let endpoint = endpoint(Cloud::named(cloud).unwrap(), given).unwrap();
    endpoint.base.as_str().replace("https://", "")
}

#[test]
fn each_model_is_sought_at_its_clouds_own_address() {
    let pasted = "AZURE_OPENAI_ENDPOINT=https://acme.openai.azure.com/openai/deployments/x?a=1";
    let foundry = "ANTHROPIC_FOUNDRY_RESOURCE=acme";
    #[rustfmt::skip]
    let cases = [
        ("azure/gpt-6.1-sol", pasted, "acme.openai.azure.com/openai/v1"),
        ("azure/claude-opus-5-5", foundry, "acme.services.ai.azure.com/anthropic"),
        ("azure/anthropic/research", pasted, "acme.openai.azure.com/anthropic"),
        ("bedrock/anthropic.claude-opus-5-5", "", "bedrock-mantle.eu-west-1.api.aws/anthropic"),
        ("bedrock/openai.gpt-6.1-sol", "", "bedrock-mantle.eu-west-1.api.aws/openai/v1"),
        ("bedrock/openai.gpt-oss-120b", "", "bedrock-mantle.eu-west-1.api.aws/v1"),
        ("bedrock/eu.anthropic.claude-opus-5-5", "", "bedrock-runtime.eu-west-1.amazonaws.com/anthropic"),
        ("vertex/gemini-4-argon", "", "aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google"),
        ("vertex/claude-opus-5-5", "CLOUD_ML_REGION=eu", "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/anthropic"),
        ("vertex/meta/llama-5", "GOOGLE_CLOUD_LOCATION=us-east5", "us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/endpoints/openapi"),
    ];
    for (name, variables, expected) in cases {
        assert_eq!(base(name, variables), expected);
    }
}
