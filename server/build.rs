//! Builds the wasm and embeds it with the styles and `public/`, so that plain cargo gives one whole binary.

use std::env;
use std::error::Error;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const SKIP_WASM: &str = "TIDEMARK_SKIP_WASM";
const WASM_INPUTS: [&str; 6] =
    ["app", "frontend", "server/crates/diagnostic", "server/crates/report", "Cargo.toml", "Cargo.lock"];

fn main() -> Result<()> {
    let server = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = server.parent().ok_or("the server is outside its workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let release = env::var("PROFILE")? == "release";
    let assets = out.join("assets");
    if assets.exists() {
        fs_err::remove_dir_all(&assets)?;
    }
    fs_err::create_dir_all(&assets)?;

    println!("cargo::rerun-if-env-changed={SKIP_WASM}");
    let linting = env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy"));
    if env::var_os(SKIP_WASM).is_none() && !linting {
        watch(root, &WASM_INPUTS);
        let wasm = build_wasm(root, &out, release)?;
        let mut bindgen = Bindgen::new();
        bindgen.input_path(wasm).out_name("tidemark").web(true)?;
        bindgen.typescript(false).remove_name_section(true).generate(&assets)?;
    }

    watch(root, &["style", "public", "examples"]);
    fs_err::write(assets.join("tidemark.css"), stylesheet(&root.join("style"))?)?;
    for file in files(&root.join("public"))? {
        fs_err::copy(&file, assets.join(file.strip_prefix(root.join("public"))?))?;
    }
    fs_err::write(out.join("assets.rs"), asset_table(&assets, release)?)?;
    Ok(())
}

fn watch(root: &Path, inputs: &[&str]) {
    for input in inputs {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
}

fn build_wasm(root: &Path, out: &Path, release: bool) -> Result<PathBuf> {
    let profile = if release { "wasm-release" } else { "wasm-dev" };
    let target_dir = out.join("wasm");
    // The outer cargo holds the lock on its own build folder, so this one needs another.
    let build_dir = out.ancestors().nth(4).unwrap_or(out).join("wasm-front");
    // Both halves must agree on erasure or hydration fails, and host linker flags would break the wasm.
    let flags =
        if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };

    let mut cargo = Command::new(env::var("CARGO")?);
    for (name, _) in env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_FEATURE_") || name.starts_with("CARGO_CFG_"))
        {
            cargo.env_remove(name);
        }
    }
    let status = cargo
        .current_dir(root)
        .args(["build", "--locked", "--quiet", "--package", "tidemark-frontend"])
        .args(["--target", WASM_TARGET, "--profile", profile])
        .env("CARGO_TARGET_DIR", &target_dir)
        .env("CARGO_BUILD_BUILD_DIR", build_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!(
            "the wasm did not build; if its target is missing, run `rustup target add {WASM_TARGET}`"
        )
        .into());
    }
    Ok(target_dir.join(WASM_TARGET).join(profile).join("tidemark-frontend.wasm"))
}

/// The design system first, so that each area's rules can override it.
fn stylesheet(style: &Path) -> Result<String> {
    let mut sheets = files(style)?;
    sheets.retain(|file| file.extension().is_some_and(|extension| extension == "css"));
    sheets.sort_by_key(|file| !file.starts_with(style.join("base")));
    Ok(sheets.into_iter().map(fs_err::read_to_string).collect::<std::io::Result<_>>()?)
}

/// Rust source that embeds every file, with one hash of them all. Only a release pays for compression.
fn asset_table(assets: &Path, compress: bool) -> Result<String> {
    let mut hash = Sha256::new();
    let mut entries = String::new();
    for file in files(assets)? {
        let content = fs_err::read(&file)?;
        hash.update(&content);
        let name = file.strip_prefix(assets)?.display().to_string();
        let mut packed = String::new();
        for (encoding, bytes) in if compress { compressions(&content)? } else { Vec::new() } {
            fs_err::write(assets.join(format!("{name}.{encoding}")), bytes)?;
            write!(packed, "({encoding:?}, {}),", include(&format!("{name}.{encoding}")))?;
        }
        writeln!(entries, "Asset {{ name: {name:?}, content: {}, packed: &[{packed}] }},", include(&name))?;
    }
    let hash = hex::encode(&hash.finalize()[..8]);
    Ok(format!(
        "pub const FOLDER: &str = \"/assets/{hash}\";\npub static ASSETS: &[Asset] = &[\n{entries}];\n"
    ))
}

/// Smallest first. Browsers ask for Brotli only on loopback and over HTTPS.
fn compressions(content: &[u8]) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let mut brotli = Vec::new();
    brotli::BrotliCompress(&mut &*content, &mut brotli, &brotli::enc::BrotliEncoderParams::default())?;
    let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
    gzip.write_all(content)?;
    Ok(vec![("br", brotli), ("gzip", gzip.finish()?)])
}

fn include(name: &str) -> String {
    format!("include_bytes!(concat!(env!(\"OUT_DIR\"), \"/assets/\", {name:?}))")
}

/// Every file below `folder`, in a fixed order.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
