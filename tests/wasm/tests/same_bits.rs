//! The simulator in Chromium against the simulator on this machine.

#![cfg(target_arch = "wasm32")]

#[path = "../transcript.rs"]
mod transcript;

use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

const NATIVE: &str = include_str!(concat!(env!("OUT_DIR"), "/native.txt"));

#[wasm_bindgen_test]
fn wasm_gives_the_native_results_however_the_frames_are_sliced() {
    for frame_nanos in [16_666_667, 333_333_333, 1_066_666_688] {
        let wasm = transcript::transcript(frame_nanos);
        assert_eq!(wasm.lines().count(), NATIVE.lines().count());
        for (line, (wasm, native)) in wasm.lines().zip(NATIVE.lines()).enumerate() {
            assert_eq!(wasm, native, "line {line}, in frames of {frame_nanos} ns");
        }
    }
}
