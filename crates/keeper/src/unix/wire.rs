//! What a keeper and its holder or follower say to each other. Both ends are on one machine.

use std::io::{self, IoSlice, IoSliceMut, Read};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize};

/// Each message is JSON, padded to this length so that a read never takes in the next one's streams.
const LENGTH: usize = 40;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// From the keeper: it is about to start the command.
    Keeper(u32),
    /// From the keeper: the command could not be started.
    NotStarted,
    /// From the keeper: the shell's pid. A monitor's stdout and stderr come with it.
    Running(u32),
    /// From the keeper: the shell's wait status.
    Ended(i32),
    /// From the keeper: the command is no longer the listener's, and its end will not be told.
    Released,
    /// From a holder: it was sent this signal.
    Signal(i32),
}

pub(super) fn send(
    socket: &UnixStream,
    message: Message,
    streams: &[UnixStream],
) -> io::Result<()> {
    let text = format!("{:LENGTH$}", serde_json::to_string(&message)?);
    let fds: Vec<BorrowedFd<'_>> = streams.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut extra = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        extra.push(SendAncillaryMessage::ScmRights(&fds));
    }
    let text = [IoSlice::new(text.as_bytes())];
    Ok(retry_on_intr(|| sendmsg(socket, &text, &mut extra, SendFlags::empty())).map(drop)?)
}

/// The next message with its streams. It is an error that the other end has gone.
pub(super) fn receive(mut socket: &UnixStream) -> io::Result<(Message, Vec<UnixStream>)> {
    let mut text = [0; LENGTH];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut extra = RecvAncillaryBuffer::new(&mut space);
    let first = retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut text)], &mut extra, RecvFlags::empty())
    })?;
    socket.read_exact(&mut text[first.bytes..])?;
    let mut streams = Vec::new();
    for message in extra.drain() {
        if let RecvAncillaryMessage::ScmRights(fds) = message {
            streams.extend(fds.map(UnixStream::from));
        }
    }
    Ok((serde_json::from_slice(&text)?, streams))
}
