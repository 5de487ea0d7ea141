//! The wasm entry point.
#![recursion_limit = "512"]

fn main() {
    #[cfg(target_arch = "wasm32")]
    {
        console_error_panic_hook::set_once();
        tidemark_app::start();
    }
}
