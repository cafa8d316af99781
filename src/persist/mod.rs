//! The model file: one JSON document, described in `docs/file-format.md`.

mod curves;
mod enhanced;
mod format1;
mod linked;
mod process;
mod record;

use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::model::Model;
use record::ModelRecord;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::fs;
use std::io::{self, Read, Write};
use std::iter::successors;
use std::path::{Path, PathBuf};

/// The version of the format that is written, and the newest that is read.
pub const FORMAT_VERSION: u64 = 2;
const FORMAT_NAME: &str = "gpemu model";

/// What every version of the format starts with.
#[derive(Deserialize)]
struct Envelope<'a> {
    format: String,
    version: u64,
    /// The CRC-32 of the text of `model`.
    checksum: Option<u32>,
    #[serde(borrow)]
    model: Option<&'a RawValue>,
}

/// Bytes that fail to grow where a `Vec` would abort the host.
struct Growing(Vec<u8>);

impl Write for Growing {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        self.0.try_reserve(more.len())?;
        self.0.write(more)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The text that every model starts with.
fn opening() -> String {
    format!(r#"{{"format":"{FORMAT_NAME}","#)
}

/// A file without the byte-order mark and the blank lines that an editor may put before it.
fn content(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

/// Where a path leads through any links, whether or not a file is there yet.
fn destination(path: &Path) -> io::Result<PathBuf> {
    /// The most links that Linux follows.
    const LINKS: usize = 40;
    let next = |path: &PathBuf| Some(path.parent()?.join(fs::read_link(path).ok()?));
    let chain: Vec<PathBuf> = successors(Some(path.into()), next).take(LINKS + 2).collect();
    let ends = chain.len() <= LINKS + 1;
    chain
        .into_iter()
        .last()
        .filter(|_| ends)
        .ok_or_else(|| io::Error::other("its links form a loop"))
}

fn no_memory() -> Error {
    error!(TooLarge, "out of memory: there is no room for the text of the model")
}

impl Model {
    /// The contents of the model's file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Growing(Vec::new());
        serde_json::to_writer(&mut bytes, &ModelRecord::new(self)).map_err(|cause| {
            if cause.is_io() { no_memory() } else { error!(Internal, "{cause}") }
        })?;
        let Growing(mut bytes) = bytes;
        let checksum = crc32fast::hash(&bytes);
        let head =
            format!(r#"{}"version":{FORMAT_VERSION},"checksum":{checksum},"model":"#, opening());
        bytes.try_reserve_exact(head.len() + 2).map_err(|_| no_memory())?;
        bytes.splice(..0, head.into_bytes());
        bytes.extend(b"}\n");
        Ok(bytes)
    }

    /// The model that [`Self::to_bytes`] wrote. Everything in it is checked.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let bytes = content(bytes);
        let envelope: Envelope = serde_json::from_slice(bytes).map_err(|cause| {
            let unfinished =
                bytes.starts_with(opening().as_bytes()) && !bytes.trim_ascii_end().ends_with(b"}");
            let fault = if cause.is_eof() || unfinished {
                "the model is cut short"
            } else {
                "this is not a gpemu model"
            };
            error!(Format, "{fault}: {cause}")
        })?;
        let version = envelope.version;
        ensure!(envelope.format == FORMAT_NAME && version > 0, Format, "this is not a gpemu model");
        ensure!(
            version <= FORMAT_VERSION,
            Format,
            "the model is in format {version}, and this gpemu reads up to format \
             {FORMAT_VERSION}: upgrade to a newer gpemu"
        );
        let body = envelope.model.map_or("", RawValue::get);
        let intact = envelope.checksum == Some(crc32fast::hash(body.as_bytes()));
        ensure!(
            intact,
            Format,
            "the model has been edited or damaged: its checksum does not match"
        );
        // The checksum shows that some gpemu wrote these records, so what is unknown is newer.
        let newer = |cause| {
            error!(
                Format,
                "the model is not valid for this gpemu ({cause}): upgrade to a newer gpemu"
            )
        };
        let model = match version {
            1 => format1::restore(serde_json::from_str(body).map_err(newer)?),
            _ => serde_json::from_str::<ModelRecord>(body).map_err(newer)?.restore(),
        };
        model.map_err(|cause| match cause.kind {
            ErrorKind::TooLarge => cause,
            _ => error!(Format, "the model is not valid: {cause}"),
        })
    }

    /// Writes a temporary file and renames it, so that a failure leaves any old file whole.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.to_bytes()?;
        let write = || {
            // Through a link, and with the permissions that the old file has or a new one would
            // get.
            let old = fs::metadata(path).ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return fs::write(path, &bytes);
            } else if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
                return Err(io::Error::new(
                    io::ErrorKind::PermissionDenied,
                    "the file is read-only",
                ));
            }
            let path = destination(path)?;
            let folder = path
                .parent()
                .filter(|folder| !folder.as_os_str().is_empty())
                .unwrap_or(".".as_ref());
            let mut file =
                tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
            if let Some(old) = old {
                file.as_file().set_permissions(old.permissions())?;
            }
            file.write_all(&bytes)?;
            file.as_file().sync_all()?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| error!(Io, "cannot save to '{}': {cause}", path.display()))
    }

    /// Reads a file that [`Self::save`] wrote.
    pub fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut read = || {
            // Whatever does not open as a JSON object is not read to its end, which may never come.
            let mut file = fs::File::open(path)?;
            (&mut file).take(1024).read_to_end(&mut bytes)?;
            if content(&bytes).starts_with(b"{") { file.read_to_end(&mut bytes) } else { Ok(0) }
        };
        read().map_err(|cause| match cause.kind() {
            io::ErrorKind::OutOfMemory => no_memory(),
            _ => error!(Io, "cannot read '{}': {cause}", path.display()),
        })?;
        Self::from_bytes(&bytes).map_err(|cause| cause.under(&format!("'{}'", path.display())))
    }
}
