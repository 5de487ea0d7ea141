//! Verdicts of comparisons, and what is kept to undo repairs.
