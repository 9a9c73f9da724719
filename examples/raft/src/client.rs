//! Finds the leader and asks it.

use std::net::{SocketAddr, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::store;
use crate::wire::{self, Greeting, Request, Response};

const PATIENCE: Duration = Duration::from_secs(30);
const ONE_TRY: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(20);

pub fn ask(nodes: &[SocketAddr], request: &Request) -> Result<Option<String>> {
    let writes = !store::command(request)?.is_empty();
    let deadline = Instant::now() + PATIENCE;
    let (mut node, mut turn) = (0, 0);
    while Instant::now() < deadline {
        match try_node(nodes[node % nodes.len()], request) {
            Response::Done(text) => return Ok(text),
            Response::Refused(reason) => bail!(reason),
            // A second copy could undo a write that another client made in between.
            Response::Unknown if writes => {
                bail!("the leader was lost; the write may yet take effect")
            }
            Response::Elsewhere(Some(leader)) => node = leader,
            // Each node gets a turn, since one that is cut off keeps naming its last leader.
            Response::Elsewhere(None) | Response::Unknown => {
                turn += 1;
                node = turn;
            }
        }
        sleep(PAUSE);
    }
    bail!("no leader was found; is a majority of the nodes running?")
}

fn try_node(address: SocketAddr, request: &Request) -> Response {
    let Ok(stream) = TcpStream::connect_timeout(&address, Duration::from_secs(1)) else {
        return Response::Elsewhere(None);
    };
    stream
        .set_read_timeout(Some(ONE_TRY))
        .and_then(|()| wire::write_json(&stream, &Greeting::Client(request.clone())))
        .and_then(|()| wire::read_json(&stream))
        .unwrap_or(Response::Unknown)
}
