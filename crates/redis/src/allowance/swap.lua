-- Swaps a caller's rate and draws on its bucket, both or neither. Times are in microseconds.
--
-- The rate is compared as text. The bucket is the time at which it will be full, so that a draw
-- only adds to it, and servers that draw in turn do not have to start over.
-- Returns 'stored', 'changed' or 'full', and what Redis now holds.
local record, index = KEYS[1], KEYS[2]
local id, expected_rate, new_rate, max_keys = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local known_full_at, price, depth = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7])
local lifetime_ms = tonumber(ARGV[8])

local found = redis.call('GET', record) or ''
local used_at, full_at, rate = string.match(found, '^(%d+) (%d+) (.+)$')
used_at, full_at = tonumber(used_at) or 0, tonumber(full_at) or 0

local clock_set_back = math.max(used_at - now_us, 0)
full_at = math.max(full_at - clock_set_back, known_full_at, now_us) + price
-- Where Redis has no record, the server's copy stands.
if (rate and rate ~= expected_rate) or (price > 0 and full_at - now_us > math.max(depth, price)) then
  return { 'changed', found }
end

if max_keys and not rate then
  -- Each new key clears a few expired ones, so that no call takes long.
  local expired = redis.call('ZRANGEBYSCORE', index, '-inf', as_text(now_ms), 'LIMIT', 0, 16)
  redis.call('ZREM', index, id, unpack(expired))
  if redis.call('ZCARD', index) >= max_keys then
    return { 'full', '' }
  end
end

-- A debt is kept until it is paid, which a century stands for if it never will be.
local kept_ms = math.min(math.max(lifetime_ms, math.ceil((full_at - now_us) / 1000)), 3.2e12)
if max_keys then
  redis.call('ZADD', index, as_text(now_ms + kept_ms), id)
  if redis.call('PTTL', index) < kept_ms then
    redis.call('PEXPIRE', index, as_text(kept_ms))
  end
end

local stored = string.format('%.0f %.0f %s', now_us, full_at, new_rate)
redis.call('SET', record, stored, 'PX', as_text(kept_ms))
return { 'stored', stored }
