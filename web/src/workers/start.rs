use web_sys::{Worker, WorkerOptions};

/// A worker that runs the module `name` of `bin`, unless the browser refuses one.
pub fn start(name: &str) -> Option<Worker> {
    let options = WorkerOptions::new();
    options.set_name(name);
    Worker::new_with_options("./start-worker.js", &options).ok()
}
