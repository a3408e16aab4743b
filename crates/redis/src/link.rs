//! The connection to Redis, and whether it works.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use redis::{FromRedisValue, RedisResult};

use crate::route::{Connection, Route};
use crate::script::Invocation;
use crate::{Error, url};

/// Enough for DNS, TLS and a login across an ocean. Nobody's request waits for it.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Not `Debug`: it holds the password.
pub(crate) struct Link {
    route: Route,
    /// The hosts and ports, or the socket's path.
    address: String,
    state: Mutex<State>,
}

enum State {
    /// Errors still go to the caller, so they are not logged.
    New,
    Up(Connection),
    /// Until it next tries to connect it knows the way, for a process that ends meanwhile.
    Down(Option<Connection>),
}

impl Link {
    /// Checks the URL. The first [`run`](Self::run) connects.
    pub fn new(url: &str) -> Result<Self, Error> {
        // Trimmed, because a URL read from a file ends in a line break.
        let (route, address) = url::read(url.trim())?;
        Ok(Self { route, address, state: Mutex::new(State::New) })
    }

    pub fn is_up(&self) -> bool {
        matches!(*self.state(), State::Up(_))
    }

    /// Runs a script, connecting first if the link is not up.
    pub async fn run<T: FromRedisValue>(
        &self,
        script: &Invocation,
        timeout: Duration,
    ) -> Result<T, Error> {
        if let Some(result) = self.run_if_up(script, timeout).await {
            return result;
        }
        if let State::Down(last) = &mut *self.state() {
            *last = None;
        }
        let mut connection = self.within(CONNECT_TIMEOUT, self.route.connect()).await?;
        self.within(timeout, connection.check_login()).await?;
        let answer = self.within(timeout, connection.run(script)).await?;
        if matches!(self.replace(State::Up(connection)), State::Down(_)) {
            tracing::info!(address = self.address, "Redis is back");
        }
        Ok(answer)
    }

    /// Runs a script, or gives `None` at once if the link is not up.
    pub async fn run_if_up<T: FromRedisValue>(
        &self,
        script: &Invocation,
        timeout: Duration,
    ) -> Option<Result<T, Error>> {
        let result = self.within(timeout, self.connection()?.run(script)).await;
        // Whatever the error, the connection goes: after a failover it leads to a read-only replica.
        Some(result.inspect_err(|error| self.go_down(error)))
    }

    /// Warns once for each outage. The connection stays for a sign-off, until the next attempt to connect.
    pub fn go_down(&self, error: &Error) {
        let mut state = self.state();
        let last = match &*state {
            State::Down(_) => return,
            State::New => None,
            State::Up(connection) => Some(connection.clone()),
        };
        *state = State::Down(last);
        drop(state);
        tracing::warn!(%error, "going on without Redis until it is back");
    }

    /// Runs a script without a runtime, unless Redis has proved to be away.
    pub fn run_blocking(&self, script: &Invocation) {
        let last = match &*self.state() {
            State::Up(last) | State::Down(Some(last)) => last.clone(),
            State::New | State::Down(None) => return,
        };
        if let Err(error) = last.run_blocking(script) {
            self.go_down(&Error::from_redis(self.address.clone(), &error));
        }
    }

    async fn within<T>(
        &self,
        timeout: Duration,
        answer: impl Future<Output = RedisResult<T>>,
    ) -> Result<T, Error> {
        let answer = async {
            let answer = answer.await;
            if answer.is_err() {
                stop_if_runtime_ends().await;
            }
            answer
        };
        match tokio::time::timeout(timeout, answer).await {
            Ok(result) => result.map_err(|error| Error::from_redis(self.address.clone(), &error)),
            Err(_) => {
                let cause = format!("no answer within {timeout:?}");
                Err(Error::Unavailable { address: self.address.clone(), cause })
            }
        }
    }

    fn connection(&self) -> Option<Connection> {
        match &*self.state() {
            State::Up(connection) => Some(connection.clone()),
            State::New | State::Down(_) => None,
        }
    }

    fn replace(&self, state: State) -> State {
        std::mem::replace(&mut self.state(), state)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A runtime that ends drops its tasks in any order, so a connection may break under one that still
/// runs. That is no outage, and the task only waits to be dropped too.
async fn stop_if_runtime_ends() {
    // A runtime refuses new tasks before it drops the first.
    if tokio::spawn(async {}).await.is_err() {
        std::future::pending().await
    }
}
