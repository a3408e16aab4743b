local news, left = KEYS[3], KEYS[4]

-- A process that ends may sign off twice, or overtake its last heartbeat on another connection.
-- Nobody reads the answer to either.
if redis.call('EXISTS', left) == 1 then
  return false
end

local others, remembered = store_row(KEYS[1], KEYS[2], { unpack(ARGV, 6, 10) }, tonumber(ARGV[11]))
local learned_rate, paused_until, resumed_at = store_news(news, unpack(ARGV, 12, 16))
local saved_us = draw(news, others[MEMBERS] + 1, ARGV[17], ARGV[18])
redis.call('PEXPIRE', news, as_text(memory_ms + math.max(paused_until - now_ms, 0)))
local lesson = stage == 'joining' and redis.call('HMGET', news, 'lesson', 'lesson_at') or { false, false }

-- Each claim has three further keys and six further arguments.
local allotments = {}
for limit = 1, (#KEYS - 4) / 3 do
  local keys = { unpack(KEYS, 3 * limit + 2, 3 * limit + 4) }
  allotments[limit] = store_claim(keys, unpack(ARGV, 6 * limit + 13, 6 * limit + 18))
end

if stage == 'leaving' then
  -- However short the heartbeat, the mark outlasts a new connection and a few lost packets.
  local STRAGGLE_MS = 10000
  redis.call('SET', left, '', 'PX', as_text(lifetime_ms + STRAGGLE_MS))
end

return { now_us, others, remembered, learned_rate, lesson, paused_until, resumed_at, saved_us, allotments }
