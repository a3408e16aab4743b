local time = redis.call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)

-- Some versions of Redis would pass a round number to a command as 1e+8.
local function as_text(number)
  return string.format('%.0f', number)
end
