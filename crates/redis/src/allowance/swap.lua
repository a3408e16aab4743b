-- Replaces one caller's record if it is still the one that the server last saw.
-- Returns 'stored', 'changed' with the record found, or 'full'.
local record, index = KEYS[1], KEYS[2]
local id, expected, new, lifetime_ms, max_keys = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

local found = redis.call('GET', record) or ''
if found ~= expected then
  return { 'changed', found }
end

local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

if found == '' then
  -- Each new key clears a few expired ones, so that no call takes long.
  local expired = redis.call('ZRANGEBYSCORE', index, '-inf', now_ms, 'LIMIT', 0, 16)
  redis.call('ZREM', index, id, unpack(expired))
  if max_keys ~= '' and redis.call('ZCARD', index) >= max_keys + 0 then
    return { 'full', '' }
  end
end

redis.call('SET', record, new, 'PX', lifetime_ms)
if max_keys ~= '' then
  redis.call('ZADD', index, now_ms + lifetime_ms, id)
  redis.call('PEXPIRE', index, lifetime_ms)
end
return { 'stored', '' }
