"""The clouds' own SDKs, as peers for tests/it/clouds.rs. Every address that they are given is on loopback.

cloud_sdks.py account TOKEN_URL   prints a service account's key file
cloud_sdks.py verify FORM.txt     checks the signature of an assertion by the account in login.json
cloud_sdks.py send CASES.json     sends each case's body with its client, under its variables
cloud_sdks.py sign REQUESTS.json  prints botocore's Authorization header for each request
"""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qs


def account(token_url):
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return {
        "type": "service_account",
        "project_id": "acme-research",
        "client_email": "runs@acme-research.iam.example",
        "private_key_id": "key-1",
        "private_key": key.decode(),
        "token_uri": token_url,
    }


def verify(form):
    from cryptography.hazmat.primitives import serialization
    from google.auth import jwt

    private = json.loads(Path("login.json").read_text())["private_key"].encode()
    public = serialization.load_pem_private_key(private, None).public_key()
    pem = public.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    jwt.decode(parse_qs(form)["assertion"][0], certs=pem)


def google_token():
    from google.auth.transport.requests import Request
    from google.oauth2 import service_account

    def on_loopback(url, **arguments):
        assert url.startswith("http://127.0.0.1:"), url
        return Request()(url, **arguments)

    credentials = service_account.Credentials.from_service_account_file(
        os.environ["GOOGLE_APPLICATION_CREDENTIALS"], scopes=["https://www.googleapis.com/auth/cloud-platform"]
    )
    credentials.refresh(on_loopback)
    return credentials.token


def send_gemini(model, body):
    from google import genai
    from google.genai import types
    from google.oauth2.credentials import Credentials

    login = {}
    if "GOOGLE_APPLICATION_CREDENTIALS" in os.environ:
        # Beside an address of the user's own, this client does not read the two variables.
        project, location = os.environ["GOOGLE_CLOUD_PROJECT"], os.environ["GOOGLE_CLOUD_LOCATION"]
        login = {"credentials": Credentials(google_token()), "project": project, "location": location}
    client = genai.Client(vertexai=True, http_options={"api_version": "v1"}, **login)
    config = body["generationConfig"] | {name: body[name] for name in ("tools", "systemInstruction")}
    contents = [types.Content.model_validate_json(json.dumps(content)) for content in body["contents"]]
    config = types.GenerateContentConfig.model_validate_json(json.dumps(config))
    list(client.models.generate_content_stream(model=model, contents=contents, config=config))


def create_method(client):
    import anthropic
    import openai
    from openai.providers import bedrock, vertex

    env = os.environ

    def azure_v1():
        return openai.OpenAI(base_url=env["AZURE_OPENAI_ENDPOINT"] + "/openai/v1/", api_key=env["AZURE_OPENAI_API_KEY"])

    def vertex_openai():
        # This client takes only a whole address, so the path is the one that it builds for Google's host.
        path = openai.OpenAI(provider=vertex(token_provider=google_token)).base_url.path
        return openai.OpenAI(
            provider=vertex(base_url=env["GOOGLE_VERTEX_BASE_URL"] + path, token_provider=google_token)
        )

    return {
        "azure responses": lambda: azure_v1().responses,
        "azure chat": lambda: azure_v1().chat.completions,
        "azure dated": lambda: openai.AzureOpenAI().chat.completions,
        "foundry": lambda: anthropic.AnthropicFoundry().messages,
        "bedrock messages": lambda: anthropic.AnthropicBedrockMantle().messages,
        "bedrock responses": lambda: openai.OpenAI(provider=bedrock()).responses,
        "bedrock chat": lambda: openai.OpenAI(provider=bedrock()).chat.completions,
        "vertex messages": lambda: anthropic.AnthropicVertex(access_token=google_token()).messages,
        "vertex responses": lambda: vertex_openai().responses,
    }[client]().create


def send(case):
    with patch.dict(os.environ, case["variables"] | {"AWS_EC2_METADATA_DISABLED": "true"}):
        if case["client"] == "vertex gemini":
            send_gemini(case["model"], case["body"])
        else:
            list(create_method(case["client"])(**case["body"] | {"model": case["model"]}))


def sign(request):
    """Signs the same headers for the same moment, since a signature covers both."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    headers = request["headers"]
    signed = headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    unsigned = AWSRequest("POST", request["url"], {name: headers[name] for name in signed}, request["body"].encode())
    unsigned.context["timestamp"] = headers["x-amz-date"]
    signer = SigV4Auth(Credentials(*request["keys"]), request["service"], request["region"])
    signature = signer.signature(signer.string_to_sign(unsigned, signer.canonical_request(unsigned)), unsigned)
    signer._inject_signature_to_request(unsigned, signature)
    return unsigned.headers["Authorization"]


command, argument = sys.argv[1:]
if command == "account":
    print(json.dumps(account(argument)))
elif command == "verify":
    verify(Path(argument).read_text())
else:
    action = {"send": send, "sign": sign}[command]
    print(json.dumps([action(item) for item in json.loads(Path(argument).read_text())]))
