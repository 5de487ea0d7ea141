//! Finds the type that holds the values of two columns without loss.
