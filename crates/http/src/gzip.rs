//! Reading a copy of a body that passes compressed, as under a proxy.

use std::io::{Read, Write};

use flate2::{read, write};

use crate::Answer;

/// Its first byte begins no text.
pub(crate) fn begins(body: &[u8]) -> bool {
    body.first() == Some(&0x1f)
}

/// As much as can be unpacked, up to [`Answer::BODY_LIMIT`].
pub(crate) fn unpack(body: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    // What came before a fault or a cut still counts.
    _ = read::MultiGzDecoder::new(body).take(Answer::BODY_LIMIT as u64).read_to_end(&mut text);
    text
}

/// Unpacks a body piece by piece, and keeps none of it.
#[derive(Debug)]
pub(crate) struct Unpacker(write::MultiGzDecoder<Vec<u8>>);

impl Unpacker {
    pub fn new() -> Self {
        Self(write::MultiGzDecoder::new(Vec::new()))
    }

    /// Gives `take` the text in `piece`, a little at a time. Junk gives none.
    pub fn unpack(&mut self, mut piece: &[u8], mut take: impl FnMut(&[u8])) {
        while let Ok(used @ 1..) = self.0.write(piece) {
            piece = &piece[used..];
            _ = self.0.flush();
            take(self.0.get_ref());
            self.0.get_mut().clear();
        }
    }
}
