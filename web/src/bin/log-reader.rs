//! Reads one request log in a Web Worker. It is a module of its own, so that a visitor who opens
//! no log never fetches it.
//!
//! It says `null` when it runs, and is sent `[file, choice]`. It then sends the part that it has
//! read as numbers, and last the outcome. The choice and the outcome are in postcard's bytes.

mod worker;

use std::io::{self, Read};

use js_sys::{Array, Uint8Array};
use quotapace_planner::log;
use wasm_bindgen::prelude::*;
use web_sys::{File, FileReaderSync};
use worker::wire::{decoded, encoded};
use worker::{send, serve};

/// Each slice costs a round trip to the browser, so they are large.
const SLICE_BYTES: usize = 4_000_000;

fn main() {
    serve(|request| {
        let request: Array = request.unchecked_into();
        let file: File = request.get(0).unchecked_into();
        let choice = decoded(request.get(1)).expect("the page sends a choice");
        let size = file.size() as u64;
        let source = io::BufReader::with_capacity(SLICE_BYTES, Source { file, offset: 0.0 });
        send(&encoded(&log::read(source, size, choice)));
    });
}

struct Source {
    file: File,
    offset: f64,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        send(&(self.offset / self.file.size().max(1.0)).into());
        let slice =
            self.file.slice_with_f64_and_f64(self.offset, self.offset + buffer.len() as f64);
        let bytes = slice.and_then(|slice| FileReaderSync::new()?.read_as_array_buffer(&slice));
        let bytes = Uint8Array::new(
            &bytes
                .map_err(|_| {
                    io::Error::other("the browser cannot read it. If it has changed, open it again")
                })?
                .into(),
        );
        let len = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..len]);
        self.offset += len as f64;
        Ok(len)
    }
}
