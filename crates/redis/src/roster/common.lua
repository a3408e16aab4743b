-- A heartbeat is one script, made of clock.lua and the files in this folder. `Roster` in quotapace-core
-- is the same store in memory, where nothing arrives late, and gives the reasons for its rules.
local id, stage = ARGV[1], ARGV[2]
local period_ms, lifetime_ms, memory_ms = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
