use quotapace_core::OptionError;
use redis::{ErrorKind, RedisError};

/// Why a fleet could not be joined, or allowances not be opened. None of these holds the password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a value that it does not allow.
    #[error(transparent)]
    Option(#[from] OptionError),
    /// The limiter was closed before it could join.
    #[error("the limiter is closed")]
    Closed,
    /// The URL cannot be used.
    #[error("the Redis URL is not valid: {cause}")]
    Url {
        /// What is wrong with it.
        cause: String,
    },
    /// Redis wants a password, or another one.
    #[error("Redis at {address} refused the login: check the user name and password in the URL")]
    Login {
        /// The host and port, or the socket's path.
        address: String,
    },
    /// Redis cannot be reached, is too slow, or refused a command.
    #[error("Redis at {address} cannot be used: {cause}")]
    Unavailable {
        /// The host and port, or the socket's path.
        address: String,
        /// What the system or Redis said.
        cause: String,
    },
}

impl Error {
    pub(crate) fn from_redis(address: String, error: &RedisError) -> Self {
        // A cluster's client gives what its nodes said only as text.
        let mut cause = error.to_string();
        if error.kind() == ErrorKind::AuthenticationFailed
            || ["NOAUTH", "WRONGPASS", "AuthenticationFailed"]
                .iter()
                .any(|code| cause.contains(code))
        {
            return Self::Login { address };
        }
        if error.code() == Some("MOVED") {
            cause = "it is part of a cluster, whose URL begins with redis+cluster://".into();
        }
        if error.kind() == ErrorKind::ClusterConnectionNotFound {
            cause = "a node cannot be reached at the address that the cluster announces for it, \
                     which over TLS must also be in its certificate"
                .into();
        }
        // A server that does not know a command repeats its arguments, a password among them.
        cause.truncate(cause.find(", with args").unwrap_or(cause.len()));
        Self::Unavailable { address, cause }
    }
}
