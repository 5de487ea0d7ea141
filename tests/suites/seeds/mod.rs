//! Loading and uploading seeds.
