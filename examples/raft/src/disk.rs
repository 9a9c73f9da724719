//! The log file: the core's records, in batches that share an fsync. This only finds the records.
//! The core makes their checksums, and says which of them count.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};

use crate::raft::Reading;

/// Starts each frame. It is not UTF-8, so no key or value can pass for one. Then come a byte that
/// is 1 for the first of a batch, two bytes of length, and the record.
const MAGIC: &[u8] = b"\xffKV\xfd";
const HEADER: usize = MAGIC.len() + 3;

pub struct Disk(File);

impl Disk {
    /// Opens or creates a log, and passes on all that looks like a record, oldest first.
    pub fn open(path: &Path, read: impl FnMut(&[u8]) -> Result<Reading>) -> Result<Self> {
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.try_lock().context("another node is using it")?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let (start, last_batch) = recover(&bytes, read)?;

        // The last batch is written again, without its holes. Even a whole one may be only in the
        // page cache, and after a failed fsync no later one would save it.
        let frames = frames(&last_batch)?;
        file.seek(SeekFrom::Start(start as u64))?;
        file.write_all(&frames)?;
        file.set_len((start + frames.len()) as u64)?;
        file.sync_all()?;
        if let Some(folder) = path::absolute(path)?.parent() {
            File::open(folder)?.sync_all()?;
        }
        Ok(Self(file))
    }

    /// Returns once the records are safe. After an error, nothing more may be appended.
    pub fn append(&mut self, records: &[Vec<u8>]) -> Result<()> {
        self.0.write_all(&frames(records)?)?;
        Ok(self.0.sync_data()?)
    }
}

/// Returns where the last batch starts, and those of its records that were applied.
fn recover(
    bytes: &[u8],
    mut read: impl FnMut(&[u8]) -> Result<Reading>,
) -> Result<(usize, Vec<&[u8]>)> {
    let (mut start, mut batch) = (0, Vec::new());
    let (mut at, mut hole) = (0, None);
    while at < bytes.len() {
        let frame = frame(&bytes[at..]);
        let reading = frame.map_or(Ok(Reading::Torn), |(_, record)| read(record))?;
        let Some((is_first, record)) = frame.filter(|_| reading != Reading::Torn) else {
            hole.get_or_insert(at);
            at += 1;
            continue;
        };
        // Each batch is synced before the next is written, so a crash can harm only the last.
        if is_first {
            let is_sound = hole.is_none() && reading == Reading::Applied;
            ensure!(is_sound, "it is damaged at byte {}", hole.unwrap_or(at));
            start = at;
            batch.clear();
        }
        if reading == Reading::Applied {
            batch.push(record);
        }
        at += HEADER + record.len();
    }
    // What is left of a torn first write is its start, or zeros where that was lost.
    let is_ours = (bytes.iter().zip(MAGIC)).all(|(byte, magic)| byte == magic)
        || bytes.iter().all(|&byte| byte == 0);
    ensure!(
        is_ours || !batch.is_empty(),
        "it is some other kind of file"
    );
    Ok((start, batch))
}

/// Whether the frame that starts here is the first of its batch, and its record.
fn frame(bytes: &[u8]) -> Option<(bool, &[u8])> {
    let (&[is_first, low, high], rest) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    let record = rest.get(..u16::from_le_bytes([low, high]).into())?;
    Some((is_first == 1, record))
}

fn frames(batch: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for record in batch.iter().map(AsRef::as_ref) {
        let is_first = bytes.is_empty();
        bytes.extend(MAGIC);
        bytes.push(is_first.into());
        bytes.extend(u16::try_from(record.len())?.to_le_bytes());
        bytes.extend(record);
    }
    Ok(bytes)
}
