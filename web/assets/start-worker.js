// Starts the module that this worker is named after.
importScripts(`./${self.name}.js`);
// A module that fails to arrive only rejects a promise, which the page would never hear of.
wasm_bindgen({ module_or_path: `./${self.name}_bg.wasm` }).catch(reportError);
