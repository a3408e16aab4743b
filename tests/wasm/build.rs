//! A build script runs natively whatever the target, so it supplies the native side of the test.

mod transcript;

fn main() -> std::io::Result<()> {
    let out_dir = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
    std::fs::write(out_dir.join("native.txt"), transcript::transcript(u64::MAX))
}
