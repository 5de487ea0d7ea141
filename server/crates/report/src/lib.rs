//! Plain values that the engine reports and the terminal, the store and the pages render.
