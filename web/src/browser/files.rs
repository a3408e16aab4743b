//! Files in and out, and the clipboard.

use wasm_bindgen::prelude::*;
use web_sys::{Blob, BlobPropertyBag, Event, File, FileReader, Url};

use super::{El, listen, when_settled, window};

/// The file that a file input was given. The input is emptied, so that the same file can be chosen again.
pub fn chosen(input: &El) -> Option<File> {
    let file = input.input().files()?.get(0);
    input.input().set_value("");
    file
}

/// Reads a file as text: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(file: &File, done: impl Fn(Result<js_sys::JsString, String>) + 'static) {
    let reader = FileReader::new().unwrap_throw();
    let name = file.name();
    listen(&reader, "loadend", move |event: Event| {
        let text =
            event.target().and_then(|reader| reader.unchecked_into::<FileReader>().result().ok());
        done(
            text.and_then(|text| text.dyn_into().ok())
                .ok_or_else(|| format!("{name} could not be read")),
        );
    });
    reader.read_as_text(file).unwrap_throw();
}

/// Offers what `url` holds as a download.
pub fn save(file_name: &str, url: &str) {
    let link = El::new("a");
    link.set_attr("href", url);
    link.set_attr("download", file_name);
    link.click();
}

/// Copies `text`, and says whether the browser allowed it.
pub fn copy(text: &str, done: impl Fn(bool) + Clone + 'static) {
    // Only pages on https or on this machine have a clipboard.
    if window().is_secure_context() {
        let written = window().navigator().clipboard().write_text(text);
        when_settled(&written, move |result| done(result.is_ok()));
    } else {
        done(false);
    }
}

/// An address for `text`, which lasts until it is revoked or the page goes.
pub fn url_of(text: &str, media_type: &str) -> String {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    let blob = Blob::new_with_str_sequence_and_options(&js_sys::Array::of1(&text.into()), &options);
    Url::create_object_url_with_blob(&blob.unwrap_throw()).unwrap_throw()
}

/// `text` in pieces small enough for a frame, each with the part of the whole that ends with it.
pub fn chunks(text: js_sys::JsString) -> impl Iterator<Item = (String, f64)> {
    const CHUNK: u32 = 1 << 16;
    let (length, mut start) = (text.length(), 0);
    std::iter::from_fn(move || {
        let mut end = length.min(start + CHUNK);
        // Never between the two halves of a character.
        end += u32::from(matches!(text.char_code_at(end) as u16, 0xDC00..=0xDFFF));
        let chunk = (start < end).then(|| String::from(text.slice(start, end)))?;
        start = end;
        Some((chunk, f64::from(end) / f64::from(length)))
    })
}
