//! Joins the bodies of asynchronous HTTP to plain readers. Neither holds more than a chunk.

use std::future::poll_fn;
use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Buf, Bytes, Frame, Incoming, SizeHint};
use tokio::runtime::Handle;
use tokio::task::{JoinHandle, spawn_blocking};

use super::SILENCE;
use crate::blob::CHUNK;

/// The body of a request, for a thread that may block.
pub struct Upload {
    body: Incoming,
    chunk: Bytes,
    runtime: Handle,
}

impl Upload {
    pub fn new(body: Incoming) -> Upload {
        Upload { body, chunk: Bytes::new(), runtime: Handle::current() }
    }

    /// The size that the request states.
    pub fn size(&self) -> Option<u64> {
        self.body.size_hint().exact()
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let next = poll_fn(|context| Pin::new(&mut self.body).poll_frame(context));
            match self.runtime.block_on(async { tokio::time::timeout(SILENCE, next).await }) {
                Ok(None) => return Ok(0),
                Ok(Some(Ok(frame))) => self.chunk = frame.into_data().unwrap_or_default(),
                Ok(Some(Err(_))) | Err(_) => return Err(io::ErrorKind::UnexpectedEof.into()),
            }
        }
        let count = buffer.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut buffer[..count]);
        Ok(count)
    }
}

type Source = Box<dyn Read + Send>;

/// The body of an answer. A slow client holds no thread.
pub struct Download {
    left: u64,
    next: Next,
}

enum Next {
    Bytes(Bytes),
    Unread(Source),
    Reading(JoinHandle<io::Result<(Vec<u8>, Source)>>),
}

impl Download {
    pub fn of_bytes(bytes: impl Into<Bytes>) -> Download {
        let bytes = bytes.into();
        Download { left: bytes.len() as u64, next: Next::Bytes(bytes) }
    }

    pub fn of_reader(size: u64, source: Source) -> Download {
        Download { left: size, next: Next::Unread(source) }
    }

    fn read_on(&self, mut source: Source) -> Next {
        let count = self.left.min(CHUNK as u64) as usize;
        Next::Reading(spawn_blocking(move || {
            let mut chunk = vec![0; count];
            source.read_exact(&mut chunk).map(|()| (chunk, source))
        }))
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        while self.left > 0 {
            match std::mem::replace(&mut self.next, Next::Bytes(Bytes::new())) {
                Next::Bytes(bytes) => {
                    self.left = 0;
                    return Poll::Ready(Some(Ok(Frame::data(bytes))));
                }
                Next::Unread(source) => self.next = self.read_on(source),
                Next::Reading(mut task) => {
                    let polled = Pin::new(&mut task).poll(context);
                    self.next = Next::Reading(task);
                    let (chunk, source) = ready!(polled)??;
                    self.left -= chunk.len() as u64;
                    self.next = Next::Unread(source);
                    return Poll::Ready(Some(Ok(Frame::data(chunk.into()))));
                }
            }
        }
        Poll::Ready(None)
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}
