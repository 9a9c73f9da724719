//! The disk: an append-only file of records, each with a checksum.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use cmc_core::Data;
use register_core::Record;

/// What comes before a record: its length and its checksum, and then a checksum of those two.
type Header = ([u32; 2], u32);

pub struct Log(File);

impl Log {
    /// Opens or creates a log, and returns its records, oldest first.
    pub fn open(path: &Path) -> Result<(Self, Vec<Record>)> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        file.try_lock().context("another replica is using it")?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let (mut records, mut rest) = (Vec::new(), &bytes[..]);
        while let Some((record, after)) = split_entry(rest) {
            records.push(record);
            rest = after;
        }
        let whole = bytes.len() - rest.len();
        ensure!(is_torn(rest), "it is damaged at byte {whole}");
        file.set_len(whole as u64)?;
        // The last process may have died between a write and its sync.
        file.sync_all()?;
        if let Some(folder) = path::absolute(path)?.parent() {
            File::open(folder)?.sync_all()?;
        }
        Ok((Self(file), records))
    }

    /// Returns once the record is safe on the disk.
    pub fn append(&mut self, record: &Record) -> Result<()> {
        let body = record.to_bytes();
        let fields = [body.len().try_into()?, crc32fast::hash(&body)];
        let header: Header = (fields, crc32fast::hash(&fields.to_bytes()));
        self.0.write_all(&[header.to_bytes(), body].concat())?;
        Ok(self.0.sync_data()?)
    }
}

/// The length and the checksum of the first record, and what follows its header.
fn split_header(bytes: &[u8]) -> Option<(usize, u32, &[u8])> {
    let (header, rest) = bytes.split_at_checked(Header::SIZE)?;
    let (fields @ [length, checksum], own) = Header::decode(header)?;
    (own == crc32fast::hash(&fields.to_bytes())).then_some((length as usize, checksum, rest))
}

fn split_entry(bytes: &[u8]) -> Option<(Record, &[u8])> {
    let (length, checksum, rest) = split_header(bytes)?;
    let (body, rest) = rest.split_at_checked(length)?;
    let record = Record::decode(body).filter(|_| checksum == crc32fast::hash(body))?;
    Some((record, rest))
}

/// Each entry is synced before the next is written, so a crash can tear only the last.
fn is_torn(rest: &[u8]) -> bool {
    match split_header(rest) {
        Some((length, _, body)) => body.len() <= length,
        None => rest.len() < Header::SIZE || rest.iter().all(|&byte| byte == 0),
    }
}
