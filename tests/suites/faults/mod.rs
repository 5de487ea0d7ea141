//! Kills, lost connections and other faults.
