use std::path::{Path, PathBuf};

/// The PEM files of a new certificate that signs itself.
#[derive(Debug)]
pub struct Certificate {
    /// What a server shows, and a client trusts through `SSL_CERT_FILE`.
    pub public: PathBuf,
    /// The server's key.
    pub key: PathBuf,
}

impl Certificate {
    /// Makes one for `host`, in `folder`.
    pub fn new(folder: &Path, host: &str) -> Self {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
        let [public, key] = ["crt", "key"].map(|kind| folder.join(format!("{host}.{kind}")));
        std::fs::write(&public, made.cert.pem()).unwrap();
        std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        Self { public, key }
    }
}
