//! The settings in force, which follow edits to the file.

use std::path::Path;
use std::sync::Arc;

use parking_lot::RwLock;
use tidemark_diagnostic::{Diagnostic, Result};

use super::Settings;

#[derive(Default)]
pub struct LiveSettings(RwLock<Reading>);

#[derive(Default)]
struct Reading {
    text: Option<Result<String>>,
    last_good: Arc<Settings>,
    problem: Option<Diagnostic>,
}

impl LiveSettings {
    pub fn get(&self) -> Arc<Settings> {
        self.0.read().last_good.clone()
    }

    /// Why the file on disk is not the one in force.
    pub fn problem(&self) -> Option<Diagnostic> {
        self.0.read().problem.clone()
    }

    /// Reads the file again, and returns whether it had changed.
    pub fn refresh(&self, root: &Path) -> bool {
        let text = Settings::read(root);
        if self.0.read().text.as_ref() == Some(&text) {
            return false;
        }
        let parsed = text.clone().and_then(|text| Settings::parse(&text));
        let mut reading = self.0.write();
        reading.text = Some(text);
        reading.problem = parsed.map(|settings| reading.last_good = Arc::new(settings)).err();
        true
    }
}
