//! Files that have been uploaded and not yet loaded.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tidemark_app::seeds::Proposal;
use tidemark_diagnostic::{Diagnostic, Result};
use tidemark_engine::seed::Upload;
use tidemark_engine::seed::history::SavedFile;
use tidemark_report::seed::{MAX_UPLOAD_BYTES, Staged};

const KEPT_FOR: Duration = Duration::from_hours(12);
const KEPT_FILES: usize = 100;
const KEPT_BYTES: u64 = 4 * MAX_UPLOAD_BYTES;

pub enum Held {
    File(String, NamedTempFile),
    Version(i32, SavedFile),
}

impl Held {
    pub fn upload<'a>(&'a self, proposal: &'a Proposal) -> Upload<'a> {
        match self {
            Self::File(file_name, file) => Upload {
                seed: &proposal.seed,
                file: file.path(),
                file_name,
                choices: &proposal.choices,
                is_exact: false,
            },
            Self::Version(_, saved) => saved.upload(),
        }
    }
}

/// Oldest first.
#[derive(Default)]
pub struct Staging(Mutex<VecDeque<(Staged, Instant, Arc<Held>)>>);

impl Staging {
    /// The oldest files make room.
    pub fn hold(&self, held: Held) -> Result<Staged> {
        let (file_name, path, restores) = match &held {
            Held::File(name, file) => (name.as_str(), file.path(), None),
            Held::Version(number, saved) => (saved.upload().file_name, saved.upload().file, Some(*number)),
        };
        let (id, bytes) = (uuid::Uuid::new_v4().to_string(), fs_err::metadata(path)?.len());
        let staged = Staged { id, file_name: file_name.to_owned(), bytes, restores };
        let mut files = self.0.lock();
        files.retain(|(_, since, _)| since.elapsed() < KEPT_FOR);
        files.push_back((staged.clone(), Instant::now(), Arc::new(held)));
        while files.len() > KEPT_FILES
            || files.iter().map(|(staged, ..)| staged.bytes).sum::<u64>() > KEPT_BYTES
        {
            files.pop_front();
        }
        Ok(staged)
    }

    pub fn get(&self, id: &str) -> Result<Arc<Held>> {
        let found = self.0.lock().iter().find(|(staged, ..)| staged.id == id).map(|(.., held)| held.clone());
        found.ok_or_else(|| Diagnostic::new("the server no longer has this file").hint("choose it again"))
    }

    pub fn release(&self, id: &str) {
        self.0.lock().retain(|(staged, ..)| staged.id != id);
    }
}
