//! The connection to Redis, and whether it works.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, IntoConnectionInfo, RedisResult,
    ScriptInvocation,
};

use crate::Error;

/// Enough for DNS, TLS and a login across an ocean. Nobody's request waits for it.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

const SIGN_OFF_TIMEOUT: Duration = Duration::from_millis(250);

/// Not `Debug`: it holds the password.
pub(crate) struct Link {
    client: Client,
    state: Mutex<State>,
}

enum State {
    /// Errors still go to the caller, so they are not logged.
    New,
    Up(MultiplexedConnection),
    Down,
}

impl Link {
    /// Checks the URL. The first [`run`](Self::run) connects.
    pub fn new(url: &str) -> Result<Self, Error> {
        // Trimmed, because a URL read from a file ends in a line break.
        Ok(Self { client: client(url.trim())?, state: Mutex::new(State::New) })
    }

    pub fn is_up(&self) -> bool {
        matches!(*self.state(), State::Up(_))
    }

    /// Runs a script, connecting first if the link is not up.
    pub async fn run<T: FromRedisValue>(
        &self,
        script: &ScriptInvocation<'_>,
        timeout: Duration,
    ) -> Result<T, Error> {
        if let Some(result) = self.run_if_up(script, timeout).await {
            return result;
        }
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(None);
        let connected = self.client.get_multiplexed_async_connection_with_config(&config).await;
        let mut connection = connected.map_err(|error| self.error(&error))?;
        // To a long command without a login, Redis answers only that the protocol is broken.
        self.within(timeout, redis::cmd("PING").exec_async(&mut connection)).await?;
        let answer = self.within(timeout, script.invoke_async(&mut connection)).await?;
        if matches!(self.replace(State::Up(connection)), State::Down) {
            tracing::info!(address = self.address(), "Redis is back");
        }
        Ok(answer)
    }

    /// Runs a script, or gives `None` at once if the link is not up.
    pub async fn run_if_up<T: FromRedisValue>(
        &self,
        script: &ScriptInvocation<'_>,
        timeout: Duration,
    ) -> Option<Result<T, Error>> {
        let mut connection = match &*self.state() {
            State::Up(connection) => connection.clone(),
            State::New | State::Down => return None,
        };
        let result = self.within(timeout, script.invoke_async(&mut connection)).await;
        // Whatever the error, the connection goes: after a failover it leads to a read-only replica.
        Some(result.inspect_err(|error| self.go_down(error)))
    }

    /// Drops the connection, and warns once for each outage.
    pub fn go_down(&self, error: &Error) {
        if !matches!(self.replace(State::Down), State::Down) {
            tracing::warn!(%error, "going on without Redis until it is back");
        }
    }

    /// Runs a script without a runtime, for a process that is ending. It may be lost.
    pub fn run_last(&self, script: &ScriptInvocation<'_>) -> RedisResult<()> {
        let mut connection = self.client.get_connection_with_timeout(SIGN_OFF_TIMEOUT)?;
        connection.set_read_timeout(Some(SIGN_OFF_TIMEOUT))?;
        script.invoke(&mut connection)
    }

    async fn within<T>(
        &self,
        timeout: Duration,
        answer: impl Future<Output = RedisResult<T>>,
    ) -> Result<T, Error> {
        match tokio::time::timeout(timeout, answer).await {
            Ok(result) => result.map_err(|error| self.error(&error)),
            Err(_) => {
                let cause = format!("no answer within {timeout:?}");
                Err(Error::Unavailable { address: self.address(), cause })
            }
        }
    }

    fn error(&self, error: &redis::RedisError) -> Error {
        Error::from_redis(self.address(), error)
    }

    fn address(&self) -> String {
        self.client.get_connection_info().addr().to_string()
    }

    fn replace(&self, state: State) -> State {
        std::mem::replace(&mut self.state(), state)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn client(url: &str) -> Result<Client, Error> {
    let invalid = |cause: &str| Error::Url { cause: cause.into() };
    let (scheme, rest) = url.split_once(':').unwrap_or_default();
    // Such a URL may still parse, with a piece of the password for its port.
    let after_host = rest.trim_start_matches('/').split_once(['/', '?', '#']);
    if !scheme.ends_with("unix") && after_host.is_some_and(|(_, tail)| tail.contains('@')) {
        return Err(invalid("in a password, write / as %2F, ? as %3F and # as %23"));
    }
    if matches!(scheme, "rediss" | "valkeys") {
        prepare_tls().map_err(invalid)?;
    }
    // Nagle's algorithm would hold each command back until Redis has acknowledged the last one.
    let tcp = TcpSettings::default().set_nodelay(true);
    let info = url.into_connection_info();
    info.and_then(|info| Client::open(info.set_tcp_settings(tcp))).map_err(|error| {
        invalid(&format!("{error}; the form is redis://[[user]:password@]host[:port][/database]"))
    })
}

/// rustls panics unless a program has exactly one provider, or has chosen one. A choice stands.
#[cfg(feature = "tls")]
fn prepare_tls() -> Result<(), &'static str> {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    Ok(())
}

#[cfg(not(feature = "tls"))]
fn prepare_tls() -> Result<(), &'static str> {
    Err("it asks for TLS, which needs the `tls` feature of quotapace-redis")
}
