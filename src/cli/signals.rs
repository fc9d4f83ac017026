//! The signals that ask a command to stop.

/// Returns on Ctrl-C, or when the system asks us to stop. It listens from the moment that it is called.
pub fn interruption() -> impl Future<Output = ()> {
    #[cfg(unix)]
    let signals = {
        use std::io::IsTerminal;
        use tokio::signal::unix::{SignalKind, signal};
        // Only a process on a terminal ends with it: one under nohup must go on.
        [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(std::io::stderr().is_terminal().then(SignalKind::hangup))
            .map(signal)
            .collect::<Result<Vec<_>, _>>()
            .ok()
    };
    async move {
        #[cfg(unix)]
        if let Some(mut signals) = signals {
            futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv())))
                .await;
            return;
        }
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    }
}
