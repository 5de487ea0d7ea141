//! Unpacks a package's `.tar.gz`, which is someone else's file.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use flate2::read::{GzDecoder, MultiGzDecoder};
use tar::{Archive, EntryType};
use tidemark_diagnostic::{Context, Diagnostic, Result};

use crate::PROJECT_FILE;

const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 200_000;
const UNREADABLE: &str = "the download is not a readable .tar.gz";

/// Unpacking stops short of the checksum, and so would not notice a damaged download.
pub(crate) fn check_whole(archive: &[u8]) -> Result<()> {
    let mut content = GzDecoder::new(archive).take(2 * MAX_BYTES);
    std::io::copy(&mut content, &mut std::io::sink()).map(drop).context(UNREADABLE)
}

/// Unpacks into the new folder `into`, and returns the folder of the project inside it.
pub(crate) fn unpack(archive: &[u8], into: &Path) -> Result<PathBuf> {
    fs_err::create_dir_all(into)?;
    let mut archive = Archive::new(MultiGzDecoder::new(archive).take(2 * MAX_BYTES));
    let mut bytes = 0_u64;
    for (count, entry) in archive.entries().context(UNREADABLE)?.enumerate() {
        let mut entry = entry.context(UNREADABLE)?;
        bytes = bytes.saturating_add(entry.size());
        if bytes > MAX_BYTES || count > MAX_ENTRIES {
            let limits = format!("{} GB or {MAX_ENTRIES} files", MAX_BYTES >> 30);
            return Err(Diagnostic::new(format!("the archive holds more than {limits}")));
        }
        let name = entry.path().context(UNREADABLE)?.into_owned();
        if !stays_inside(&name) {
            return Err(Diagnostic::new(format!(
                "the archive's entry `{}` leads out of its folder",
                name.display()
            ))
            .hint("do not trust this archive"));
        }
        let path = into.join(name);
        // Modes and owners are not kept. A link is kept only if it can lead nowhere but downwards.
        match entry.header().entry_type() {
            EntryType::Directory => fs_err::create_dir_all(path)?,
            EntryType::Regular => {
                fs_err::create_dir_all(path.parent().unwrap_or(into))?;
                std::io::copy(&mut entry, &mut fs_err::File::create(path)?).context(UNREADABLE)?;
            }
            EntryType::Symlink | EntryType::Link
                if entry.link_name().context(UNREADABLE)?.is_some_and(|target| stays_inside(&target)) =>
            {
                entry.unpack_in(into)?;
            }
            _ => {}
        }
    }
    project_folder(into)
}

pub(crate) fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn project_folder(unpacked: &Path) -> Result<PathBuf> {
    let children = fs_err::read_dir(unpacked)?.flatten().map(|child| child.path());
    let mut folders =
        std::iter::once(unpacked.to_owned()).chain(children.filter(|child| !child.is_symlink()));
    folders.find(|folder| folder.join(PROJECT_FILE).is_file()).ok_or_else(|| {
        Diagnostic::new(format!("the archive has no {PROJECT_FILE}"))
            .hint("pack the project's folder, and nothing around it")
    })
}
