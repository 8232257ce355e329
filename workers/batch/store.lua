-- Every change to a job, each atomic and safe to send twice. A job is one hash, so it is saved whole or not
-- at all. It has no TTL, as a Redis that is short of memory evicts keys that do: `ages` says when it goes.
local job, ages, running = KEYS[1], KEYS[2], KEYS[3]
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local ops = {}

local function get(field) return redis.call('HGET', job, field) end
local function count(field) return tonumber(get(field)) or 0 end
local function set(...) redis.call('HSET', job, ...) end
local function add(field, amount) return redis.call('HINCRBY', job, field, amount) end
local function touch() redis.call('ZADD', ages, now + count('age'), job) end
local function leases() return cjson.decode(get('leases') or '{}') end

local function become(state, reason)
  set('state', state, 'reason', reason or '', 'changed', now)
  redis.call(state == 'running' and 'SADD' or 'SREM', running, job)
  touch()
end

local function remove(key)
  redis.call('UNLINK', key)
  redis.call('ZREM', ages, key)
  redis.call('SREM', running, key)
end

local function finish_if_done()
  if count('finished') == count('chunks') then become('done') end
end

function ops.sweep()
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', ages, '-inf', now)) do remove(key) end
  return {redis.call('ZRANGE', ages, 0, -1), redis.call('SMEMBERS', running)}
end

function ops.create(state, ...)
  if not get('state') then
    set('created', now, ...)
    become(state)
  end
  return 1
end

-- False if Redis came back from an older snapshot, which lacks earlier chunks.
function ops.put(number, chunk)
  if tonumber(number) > count('received') then return false end
  if tonumber(number) == count('received') then
    set('in:' .. number, chunk, 'received', number + 1)
    add('bytes', #chunk)
  end
  touch()
  return 1
end

function ops.start(age)
  if count('received') < count('chunks') then return false end
  if get('state') == 'receiving' then
    set('age', age)
    become('running')
    finish_if_done()
  end
  return 1
end

-- The first chunk whose lease has run out, or else the next new one.
function ops.claim(holder, seconds, most, most_tries)
  if get('state') ~= 'running' then return false end
  local held, live, number = leases(), 0, nil
  for key, lease in pairs(held) do
    if lease.ends > now then live = live + 1
    elseif not number or tonumber(key) < number then number = tonumber(key) end
  end
  if live >= tonumber(most) then return {} end
  if not number then
    if count('claimed') == count('received') then return {} end
    number = add('claimed', 1) - 1
  end
  local key = string.format('%d', number)
  local tries = held[key] and held[key].tries or 0
  if tries >= tonumber(most_tries) then
    become('stopped', 'workers died ' .. tries .. ' times on the same queries')
    return false
  end
  held[key] = {holder = holder, ends = now + seconds, tries = tries + 1}
  set('leases', cjson.encode(held))
  return {number, get('in:' .. key)}
end

-- Extends the holder's leases on these chunks, or with 0 seconds hands them back.
function ops.renew(holder, seconds, ...)
  local held = leases()
  for _, key in ipairs({...}) do
    if held[key] and held[key].holder == holder then
      held[key].ends = now + seconds
      if tonumber(seconds) == 0 then held[key].tries = 0 end
    end
  end
  set('leases', cjson.encode(held))
  return get('state')
end

-- The first result for a chunk counts, whoever brings it.
function ops.complete(number, chunk, expanded, skipped, errors)
  local held = leases()
  if not held[number] then return 1 end
  held[number] = nil
  set('out:' .. number, chunk, 'leases', cjson.encode(held))
  add('bytes', #chunk); add('finished', 1)
  add('expanded', expanded); add('skipped', skipped); add('error', errors)
  if get('attached') == '0' then touch() end
  finish_if_done()
  return 1
end

function ops.reserve(seconds)
  local start = math.max(now, count('booked'))
  set('booked', string.format('%.6f', start + seconds))
  return string.format('%.6f', start - now)
end

function ops.read(number)
  return {get('in:' .. number), get('out:' .. number)}
end

-- An attached submitter asks for a chunk, and thereby shows that it lives and has the one before.
function ops.take(number, sent)
  if count('received') < tonumber(sent) then return false end
  local before = string.format('%d', number - 1)
  local size = redis.call('HSTRLEN', job, 'in:' .. before) + redis.call('HSTRLEN', job, 'out:' .. before)
  redis.call('HDEL', job, 'in:' .. before, 'out:' .. before)
  if size > 0 then add('bytes', -size) end
  touch()
  return ops.read(number)
end

function ops.halt(state, reason)
  if get('state') == 'running' or (get('state') == 'stopped' and state == 'cancelled') then
    become(state, reason)
  end
  return 1
end

function ops.resume()
  if get('state') == 'stopped' or get('state') == 'cancelled' then
    local held = leases()
    for _, lease in pairs(held) do lease.tries = 0 end
    set('leases', cjson.encode(held))
    become('running')
  end
  return 1
end

-- A worker says that it can serve the job or, with a reason, that it can't.
function ops.greet(reason)
  if reason == '' then set('seen', now) else set('declined', reason, 'declined_at', now) end
  return 1
end

function ops.describe(...)
  return {tostring(now), redis.call('ZSCORE', ages, job), unpack(redis.call('HMGET', job, ...))}
end

function ops.delete()
  remove(job)
  return 1
end

local op = table.remove(ARGV, 1)
if op ~= 'sweep' and op ~= 'create' and redis.call('EXISTS', job) == 0 then return false end
return ops[op](unpack(ARGV))
