//! The suites, one module per area, linked as one program.

#![cfg(test)]

mod access;
mod catalog;
mod columns;
mod commands;
mod compare;
mod demo;
mod faults;
mod freshness;
mod lineage;
mod models;
mod packages;
mod postgres;
mod project;
mod runs;
mod seeds;
mod snapshots;
