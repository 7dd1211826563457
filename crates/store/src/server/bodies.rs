//! Joins the bodies of asynchronous HTTP to plain readers. Neither holds more than a few chunks.

use std::future::poll_fn;
use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::body::{Body, Buf, Bytes, Frame, Incoming, SizeHint};
use tokio::runtime::Handle;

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

/// The body of an answer. A slow client holds no thread.
///
/// A file is read on the thread that sends it: handing each chunk to another thread costs more than the read.
pub struct Download {
    left: u64,
    content: Content,
}

enum Content {
    Bytes(Bytes),
    /// With the chunks that were sent from it. Fresh memory is slow, so each is used again once it has left.
    File(Box<dyn Read + Send>, Vec<Bytes>),
}

impl Download {
    pub fn of_bytes(bytes: impl Into<Bytes>) -> Download {
        let bytes = bytes.into();
        Download { left: bytes.len() as u64, content: Content::Bytes(bytes) }
    }

    pub fn of_file(size: u64, file: Box<dyn Read + Send>) -> Download {
        Download { left: size, content: Content::File(file, Vec::new()) }
    }

    fn next_chunk(&mut self) -> io::Result<Bytes> {
        let chunk = match &mut self.content {
            Content::Bytes(bytes) => std::mem::take(bytes),
            Content::File(file, sent) => {
                let spare = sent.iter().position(Bytes::is_unique).map(|at| sent.swap_remove(at));
                let mut buffer = Vec::from(spare.unwrap_or_default());
                buffer.resize(self.left.min(CHUNK as u64) as usize, 0);
                file.read_exact(&mut buffer)?;
                let chunk = Bytes::from(buffer);
                sent.push(chunk.clone());
                chunk
            }
        };
        self.left -= chunk.len() as u64;
        Ok(chunk)
    }
}

impl Body for Download {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        Poll::Ready((self.left > 0).then(|| self.next_chunk().map(Frame::data)))
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.left)
    }
}
