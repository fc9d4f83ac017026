//! Proxies and certificates that are named in `.env`.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::support::chat::*;
use crate::support::*;

const ASK: &str = "doctor --judge vllm/a --models-only";

fn judging() -> Server {
    Server::start(|_| verdict(true))
}

#[test]
fn a_proxy_in_dotenv_is_used_unless_the_host_is_excepted_or_the_process_names_another() {
    let [model, proxy, other_proxy] = [judging(), judging(), judging()];
    let counts = || [model.count(), proxy.count(), other_proxy.count()];
    let sandbox = Sandbox::with(&model);
    let line = format!("HTTP_PROXY={}\n", proxy.url);
    sandbox.write(".env", &line).run(ASK).exits(0);
    assert_eq!(counts(), [0, 1, 0]);
    assert!(proxy.requests()[0].path.starts_with(&model.url));

    sandbox.write(".env", format!("{line}no_proxy=127.0.0.1"));
    sandbox.run(ASK).exits(0);
    assert_eq!(counts(), [1, 1, 0]);

    let sandbox = sandbox.env("http_proxy", &other_proxy.url);
    sandbox.write(".env", &line).run(ASK).exits(0);
    assert_eq!(counts(), [1, 1, 1]);
}

#[test]
fn https_goes_through_a_tunnel_and_the_proxys_password_is_never_shown() {
    let model = judging();
    let proxy = Server::start(|request| {
        let sent = request.header("proxy-authorization");
        Response::status(407, format!("{sent} is not open@sesame1"))
    });
    let address = format!("me:open%40sesame1@{}", proxy.address);
    for scheme in ["https", "http"] {
        let output = Sandbox::new()
            .env("VLLM_BASE_URL", &format!("{scheme}://{}", model.address))
            .write(".env", format!("{scheme}_proxy={address}"))
            .run(ASK)
            .exits(1);
        let request = proxy.requests().pop().unwrap();
        assert_eq!(request.path == model.address, scheme == "https");
        let sent = "bWU6b3BlbkBzZXNhbWUx";
        assert_eq!(
            request.header("proxy-authorization"),
            format!("Basic {sent}")
        );
        assert!(!output.out.contains("sesame") && !output.out.contains(sent));
    }
    assert_eq!(model.count(), 0);
}

#[test]
fn a_proxy_or_certificate_that_cannot_be_used_is_refused_before_any_request() {
    let model = judging();
    let sandbox = Sandbox::with(&model);
    sandbox.write("empty.pem", "no certificate");
    for (line, cause) in [
        (
            "HTTP_PROXY=ftp://127.0.0.1",
            "HTTP_PROXY is not the address",
        ),
        ("SSL_CERT_FILE=missing.pem", "cannot read missing.pem"),
        ("SSL_CERT_FILE=empty.pem", "holds no readable certificate"),
    ] {
        sandbox.write(".env", line).run(ASK).exits(2).says(cause);
    }
    assert_eq!(model.count(), 0);
}

/// The address of a judge behind the sandbox's `cert.pem`.
fn judging_over_tls(sandbox: &Sandbox) -> String {
    let certificate = CertificateDer::from_pem_file(sandbox.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path("key.pem")).unwrap();
    #[allow(deprecated, reason = "ring is the only provider that is built")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let Response::Whole(.., body) = verdict(true) else {
        unreachable!()
    };
    let head = format!("HTTP/1.1 200 X\r\ncontent-length: {}\r\n\r\n", body.len());
    let response = [head.into_bytes(), body].concat();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("https://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, socket);
            if stream.read_exact(&mut [0]).is_ok() {
                stream.write_all(&response).unwrap();
                let _ = stream.read_to_end(&mut Vec::new());
            }
        }
    });
    address
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_in_dotenv_is_trusted() {
    let sandbox = Sandbox::new();
    let request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    Output::of(sandbox.program("openssl").args(request.split(' '))).exits(0);
    let address = judging_over_tls(&sandbox);
    let sandbox = sandbox.env("VLLM_BASE_URL", &address);
    let untrusted = sandbox.run(ASK).exits(1);
    untrusted.says("certificate").says("SSL_CERT_FILE");
    sandbox.write(".env", "SSL_CERT_FILE=cert.pem");
    sandbox.run(ASK).exits(0);
}
