//! One request, over a TCP connection of its own.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::time::Duration;

use anyhow::{Context, Result};
use cmc_core::Data;
use register_core::{Reply, Request};

/// How long either end waits for the other.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// More bytes than any request, reply or message has.
pub const MAX_BYTES: usize = 1 << 16;

/// Never asks twice: a write that is repeated could take effect twice.
pub fn ask(replica: SocketAddr, request: &Request) -> Result<Reply> {
    let stream = TcpStream::connect_timeout(&replica, PATIENCE)
        .with_context(|| format!("cannot reach {replica}"))?;
    send(&stream, request)?;
    receive(&stream).with_context(|| {
        format!(
            "{replica} gave no answer, so a write may or may not take effect; is a majority up?"
        )
    })
}

/// Sends the only value that goes this way, which the end of the stream delimits.
pub fn send(mut stream: &TcpStream, value: &impl Data) -> io::Result<()> {
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.write_all(&value.to_bytes())?;
    stream.shutdown(Shutdown::Write)
}

pub fn receive<T: Data>(stream: &TcpStream) -> io::Result<T> {
    let mut bytes = Vec::new();
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.take(MAX_BYTES as u64).read_to_end(&mut bytes)?;
    T::decode(&bytes).ok_or(ErrorKind::InvalidData.into())
}
