//! The signals that ask a command to stop.

/// Returns on Ctrl-C, or when the system asks us to stop. It listens from the moment that it is
/// called.
pub fn interruption() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = listen();
    async move {
        #[cfg(unix)]
        if let Ok(mut signals) = signals {
            let received = signals.iter_mut().map(|signal| Box::pin(signal.recv()));
            futures::future::select_all(received).await;
            return;
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}

#[cfg(unix)]
fn listen() -> std::io::Result<Vec<tokio::signal::unix::Signal>> {
    use std::io::IsTerminal;
    use tokio::signal::unix::{SignalKind, signal};

    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate()];
    // Only a process on a terminal ends with it: one under nohup must go on.
    if std::io::stderr().is_terminal() {
        kinds.push(SignalKind::hangup());
    }
    kinds.into_iter().map(signal).collect()
}
