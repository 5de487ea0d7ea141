//! Versions of seeds, each with its file.

use std::io::{Read, Write};

use serde::Deserialize;
use sqlx::types::Json;
use tidemark_diagnostic::Result;
use tidemark_report::seed::{Choices, Version};
use tidemark_warehouse::{Relation, args};

use crate::Store;

const CHUNK_BYTES: u64 = 1 << 20;

pub struct NewVersion<'a> {
    pub author: &'a str,
    pub note: &'a str,
    pub rows: u64,
    pub bytes: u64,
    pub checksum: &'a str,
    pub choices: &'a Choices,
}

#[derive(Deserialize)]
pub struct StoredVersion {
    id: i64,
    /// As [`Relation::label`] prints it.
    pub relation: String,
    pub checksum: String,
    pub choices: Choices,
    #[serde(flatten)]
    pub version: Version,
}

impl Store {
    /// Call it under the relation's lock. Returns the version's number.
    pub fn add_seed_version(
        &self,
        relation: &Relation,
        new: &NewVersion,
        file: &mut dyn Read,
    ) -> Result<i32> {
        let sql = "
            insert into tidemark.seed_versions (relation, number, author, note, rows, bytes, checksum, choices)
            select $1, coalesce(max(number), 0) + 1, $2, $3, $4, $5, $6, $7
            from tidemark.seed_versions where relation = $1
            returning id, number";
        let NewVersion { author, note, rows, bytes, checksum, choices } = *new;
        let values = args![
            relation.label(),
            author,
            note,
            rows.cast_signed(),
            bytes.cast_signed(),
            checksum,
            Json(choices)
        ];
        let (id, number): (i64, i32) = self.session().fetch_one(sql, values)?;
        for position in 0..i32::MAX {
            let mut chunk = Vec::new();
            if file.take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0 {
                break;
            }
            self.session().execute_with(
                "insert into tidemark.seed_chunks values ($1, $2, $3)",
                args![id, position, chunk],
            )?;
        }
        Ok(number)
    }

    /// Newest first.
    pub fn seed_versions(&self, relation: &Relation) -> Result<Vec<StoredVersion>> {
        self.read(
            "select * from tidemark.seed_versions where relation = $1 order by number desc",
            args![relation.label()],
        )
    }

    /// The newest version of each seed that has one.
    pub fn latest_seed_versions(&self) -> Result<Vec<StoredVersion>> {
        self.read(
            "select distinct on (relation) * from tidemark.seed_versions order by relation, number desc",
            args![],
        )
    }

    pub fn copy_seed_file(&self, version: &StoredVersion, out: &mut dyn Write) -> Result<()> {
        let sql = "select content from tidemark.seed_chunks where version_id = $1 and position = $2";
        for position in 0..i32::MAX {
            let Some((chunk,)) =
                self.session().fetch_optional::<(Vec<u8>,)>(sql, args![version.id, position])?
            else {
                break;
            };
            out.write_all(&chunk)?;
        }
        Ok(())
    }
}
