-- A publication of all tables forbids deleting from one that has no key, unless whole rows identify its rows.
alter table tidemark.audit_log replica identity full;
alter table tidemark.snapshot_changes replica identity full;
alter table tidemark.repair_rows replica identity full;
