//! What happens when things around Tidemark break.

mod interruptions;
mod relay;
mod shortages;
