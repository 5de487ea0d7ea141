//! The template crate through its public interface.

#![cfg(test)]

mod blocks;
mod bounds;
mod context;
mod macros;
mod tables;
mod yaml;

use tidemark_diagnostic::Result;
use tidemark_template::{Library, Macro, Packages, STACK_SIZE, Scope, Source};

/// A library of the root package `shop` and any others named, from (package, text) pairs.
fn library(files: &[(&str, &str)]) -> Library {
    library_of(Packages { root: "shop".into(), ..Packages::default() }, files)
}

fn library_of(packages: Packages, files: &[(&str, &str)]) -> Library {
    let find = |(package, text): &(&str, &str)| {
        Macro::find_all(package, &Source::new(format!("macros/{package}.sql"), *text)).unwrap()
    };
    let (library, duplicates) = Library::new(packages, files.iter().flat_map(find).collect());
    assert_eq!(duplicates, []);
    library
}

fn scope() -> Scope {
    Scope { package: "shop".into(), ..Scope::default() }
}

/// Renders `text` as a model, on a stack of the size that the crate asks for.
fn render_in(library: &Library, scope: Scope, text: &str) -> Result<String> {
    let render = || library.renderer(scope).render_source(&Source::new("models/m.sql", text));
    std::thread::scope(|threads| {
        std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(threads, render)
            .unwrap()
            .join()
            .unwrap()
    })
}

fn render_with(macros: &str, text: &str) -> Result<String> {
    render_in(&library(&[("shop", macros)]), scope(), text)
}

fn render(text: &str) -> Result<String> {
    render_with("", text)
}
