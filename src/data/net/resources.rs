//! This machine's own lack of files, memory or ports, which is no fault of the site being asked.

use std::io::{self, ErrorKind};
use std::net::Ipv4Addr;

use tokio::net::TcpSocket;

use crate::base::error::{Fault, FaultKind};

/// With fewer sockets than this to spare, another request may well have found none.
const SPARE_SOCKETS: usize = 8;

/// Raises the limit on open files as far as is useful and allowed, and returns it if there is one.
#[cfg(unix)]
pub fn raise_open_files() -> Option<u64> {
    use rustix::process::{Resource, getrlimit, setrlimit};

    // macOS may refuse more than the second, whatever its hard limit says.
    for wanted in [65_536, 10_240] {
        let mut limit = getrlimit(Resource::Nofile);
        let allowed = limit.maximum.unwrap_or(wanted).min(wanted);
        if limit.current? < allowed {
            limit.current = Some(allowed);
            let _ = setrlimit(Resource::Nofile, limit);
        }
    }
    getrlimit(Resource::Nofile).current
}

#[cfg(not(unix))]
pub fn raise_open_files() -> Option<u64> {
    None
}

/// The shortage that made a request fail, if one did.
pub fn behind_request(error: &reqwest::Error) -> Option<Fault> {
    let cause = super::causes(error)
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .last()?;
    if is_shortage(cause) || error.is_connect() {
        behind(cause)
    } else {
        None
    }
}

/// The shortage that made a look-up or a connection fail, if one did.
pub fn behind(error: &io::Error) -> Option<Fault> {
    if is_shortage(error) {
        return Some(fault(error));
    }
    // A resolver that cannot open a file says that the name is unknown, and a lack of ports reads
    // like a lack of IPv6.
    let is_unclear = error.raw_os_error().is_none() || error.kind() == ErrorKind::AddrNotAvailable;
    if is_unclear { check().err() } else { None }
}

/// Fails if the machine is short of sockets or ports at this moment.
pub fn check() -> Result<(), Fault> {
    let open_spares = || -> io::Result<()> {
        let mut sockets = Vec::new();
        for _ in 0..SPARE_SOCKETS {
            sockets.push(TcpSocket::new_v4()?);
        }
        sockets[0].bind((Ipv4Addr::LOCALHOST, 0).into())
    };
    match open_spares() {
        Err(error) if is_shortage(&error) => Err(fault(&error)),
        _ => Ok(()),
    }
}

fn is_shortage(error: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        if let Some(Errno::MFILE | Errno::NFILE | Errno::NOBUFS) = Errno::from_io_error(error) {
            return true;
        }
    }
    matches!(
        error.kind(),
        ErrorKind::OutOfMemory
            | ErrorKind::AddrInUse
            | ErrorKind::StorageFull
            | ErrorKind::QuotaExceeded
    )
}

fn fault(error: &io::Error) -> Fault {
    let message = format!(
        "this machine has run short of resources: {error}. Resume with a lower --parallelism, or \
         raise the system's limit"
    );
    Fault::new(FaultKind::Shortage, message)
}
