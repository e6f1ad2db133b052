//! What armbench tells the watchdog, and how that goes over their socket.

use crate::process::sibling::{START_FILE_COUNT, StartOrder};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

const FILES_SPACE: usize = rustix::cmsg_space!(ScmRights(START_FILE_COUNT));

/// The kind of an order, and a number.
pub(super) type Header = [i32; 2];

pub(super) const PREPARE: i32 = 1;
pub(super) const START: i32 = 2;
pub(super) const WATCH: i32 = 3;
pub(super) const SPARE: i32 = 4;
pub(super) const NO_GROUP: i32 = 0;

pub(super) enum Order<'a> {
    /// This is the program from now on. It follows the header as JSON, whose length is the number.
    Prepare(&'a StartOrder),
    /// Start the program with these files, and watch its group.
    Start(&'a [BorrowedFd<'a>; START_FILE_COUNT]),
    /// This process group runs now, or none does.
    Watch(Option<i32>),
    /// End nothing.
    Spare,
}

impl Order<'_> {
    pub(super) fn send(&self, mut socket: &UnixStream) -> io::Result<()> {
        let mut space = [MaybeUninit::uninit(); FILES_SPACE];
        let mut attachment = SendAncillaryBuffer::new(&mut space);
        let mut json = Vec::new();
        let header: Header = match self {
            Self::Prepare(program) => {
                json = serde_json::to_vec(program)?;
                [PREPARE, json.len().try_into().map_err(io::Error::other)?]
            }
            Self::Start(files) => {
                attachment.push(SendAncillaryMessage::ScmRights(*files));
                [START, 0]
            }
            Self::Watch(group) => [WATCH, group.unwrap_or(NO_GROUP)],
            Self::Spare => [SPARE, 0],
        };

        let message = [header.map(i32::to_ne_bytes).as_flattened(), &json].concat();
        let parts = [IoSlice::new(&message)];
        let sent = sendmsg(socket, &parts, &mut attachment, SendFlags::NOSIGNAL)?;
        socket.write_all(&message[sent..])
    }
}

/// Reads the rest of an [`Order::Prepare`].
pub(super) fn read_program(mut socket: &UnixStream, length: i32) -> Option<StartOrder> {
    let mut json = vec![0; usize::try_from(length).ok()?];
    socket.read_exact(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}
