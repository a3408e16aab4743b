//! The request log. Paths, queries, headers and bodies may hold credentials, so it has none of them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Instant, SystemTime};

use anyhow::{Context, ensure};
use http::request::Parts;
use http::{Method, StatusCode};
use quotapace::{Cost, Options};
use quotapace_http::{Outgoing, Plan};
use quotapace_sim::trace::Trace;

use super::failure::Failure;
use super::tally::Progress;

const HEADER: &str = "time,cost,method,status,attempts,duration_ms,error";
/// If the disk falls this many rows behind, calls wait for it.
const BACKLOG: usize = 8192;

pub struct Record {
    writer: SyncSender<Message>,
}

enum Message {
    Row(String),
    /// Answered once all before it is written.
    Flush(SyncSender<()>),
}

/// Written when it is dropped, so that a call whose client hangs up is there too.
pub struct Row {
    record: &'static Record,
    progress: Arc<Progress>,
    came: (SystemTime, Instant),
    method: Method,
    cost: u32,
    status: Option<StatusCode>,
    error: &'static str,
}

impl Record {
    /// Begins a file, or adds to a record. Any other file is refused.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let file = open(path).with_context(|| format!("{} cannot be written", path.display()))?;
        let (writer, messages) = mpsc::sync_channel(BACKLOG);
        let path = path.to_owned();
        std::thread::spawn(move || {
            if let Err(error) = write(&file, &messages) {
                tracing::warn!(%error, "no more is recorded in {}", path.display());
            }
        });
        Ok(Self { writer })
    }

    pub fn begin(&'static self, request: &Parts, progress: &Arc<Progress>) -> Row {
        Row {
            record: self,
            progress: Arc::clone(progress),
            came: (SystemTime::now(), Instant::now()),
            method: request.method.clone(),
            cost: 1,
            status: None,
            error: "hung_up",
        }
    }

    pub fn finish(&self) {
        let (written, is_written) = mpsc::sync_channel(1);
        // Either fails only if the writer has failed, and has said so.
        _ = self.writer.send(Message::Flush(written));
        _ = is_written.recv();
    }
}

impl Row {
    /// As a limiter that is told nothing does, so that a model's calls cost their tokens.
    pub fn price(&mut self, request: &Outgoing, stated: Option<Cost>) {
        let plan = Plan::new(request, None, stated, Options::default);
        self.cost = plan.cost().units.min(Trace::MAX_COST);
    }

    pub fn end(&mut self, result: Result<StatusCode, &Failure>) {
        let (status, error) = result.map_or_else(|it| (it.status, it.kind), |status| (status, ""));
        (self.status, self.error) = (Some(status), error);
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        let Self { cost, error, .. } = self;
        let since_epoch = self.came.0.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let time = jiff::Timestamp::UNIX_EPOCH + since_epoch;
        // A client chooses its method's name, which a spreadsheet could take for a formula.
        let is_word =
            |name: &&str| name.len() <= 16 && name.bytes().all(|it| it.is_ascii_uppercase());
        let method = Some(self.method.as_str()).filter(is_word).unwrap_or_default();
        let status = self.status.as_ref().map_or("", StatusCode::as_str);
        let (attempts, millis) = (self.progress.attempts(), self.came.1.elapsed().as_millis());
        let row = format!("{time:.3},{cost},{method},{status},{attempts},{millis},{error}\n");
        _ = self.record.writer.send(Message::Row(row));
    }
}

fn open(path: &Path) -> anyhow::Result<File> {
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    let mut start = Vec::new();
    (&file).take(HEADER.len() as u64 + 1).read_to_end(&mut start)?;
    if start.is_empty() {
        writeln!(file, "{HEADER}")?;
        return Ok(file);
    }
    let is_record = start.trim_ascii_end() == HEADER.as_bytes();
    ensure!(is_record, "it exists, and is no record of this proxy; name a new file");
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    if last != *b"\n" {
        writeln!(file)?;
    }
    Ok(file)
}

/// Each write is of whole rows, so that the file can be opened at any time.
fn write(mut file: &File, messages: &Receiver<Message>) -> io::Result<()> {
    while let Ok(first) = messages.recv() {
        let (mut rows, mut waiting) = (String::new(), None);
        for message in std::iter::once(first).chain(messages.try_iter().take(BACKLOG)) {
            match message {
                Message::Row(row) => rows += &row,
                Message::Flush(written) => waiting = Some(written),
            }
        }
        let before = file.metadata()?.len();
        file.write_all(rows.as_bytes()).inspect_err(|_| _ = file.set_len(before))?;
        waiting.map(|written| written.send(()));
    }
    Ok(())
}
