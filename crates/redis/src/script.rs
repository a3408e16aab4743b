//! Lua scripts, sent by their hash wherever Redis knows it.

use std::time::Duration;

use redis::{Cmd, ErrorKind, FromRedisValue, RedisResult, ServerErrorKind, ToRedisArgs, aio};

pub(crate) struct Script {
    source: String,
    hash: String,
}

/// One call of a script.
pub(crate) struct Invocation {
    script: &'static Script,
    arguments: Vec<Vec<u8>>,
}

impl Script {
    /// The script of these files, after `clock.lua`.
    pub fn new(files: &[&str]) -> Self {
        let source = include_str!("clock.lua").to_owned() + &files.concat();
        Self { hash: redis::Script::new(&source).get_hash().into(), source }
    }

    pub fn on(&'static self, keys: &[String]) -> Invocation {
        Invocation { script: self, arguments: (keys.len(), keys).to_redis_args() }
    }
}

impl Invocation {
    pub fn arg(&mut self, argument: impl ToRedisArgs) -> &mut Self {
        argument.write_redis_args(&mut self.arguments);
        self
    }

    /// An unknown script is sent whole. `SCRIPT LOAD` would need every node of a cluster to be up.
    pub async fn run<T: FromRedisValue>(
        &self,
        connection: &mut impl aio::ConnectionLike,
    ) -> RedisResult<T> {
        let by_hash = self.command("EVALSHA", &self.script.hash);
        match by_hash.query_async(connection).await {
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                self.whole().query_async(connection).await
            }
            answer => answer,
        }
    }

    pub fn whole(&self) -> Cmd {
        self.command("EVAL", &self.script.source)
    }

    fn command(&self, name: &str, script: &str) -> Cmd {
        let mut command = redis::cmd(name);
        command.arg(script).arg(&self.arguments);
        command
    }
}

/// Rounded up, and capped at a century so that Redis can add it to the time.
pub(crate) fn millis(span: Duration) -> u64 {
    const CENTURY_MS: u128 = 100 * 365 * 86_400_000;
    span.as_nanos().div_ceil(1_000_000).min(CENTURY_MS) as u64
}
