-- A steady load for Lua: tables, strings, sorting and patterns.
local function request(seed)
  local rows, parts, total = {}, {}, 0
  for i = 1, 20 do rows[i] = {key = 'k' .. (i * 7 + seed) % 20, value = i} end
  table.sort(rows, function(a, b) return a.key < b.key end)
  for i, row in ipairs(rows) do
    total = total + (row.key:find('1') or 0) + math.max(row.value, 5)
    parts[i] = string.format('{"key":%q,"value":%d}', row.key, row.value)
  end
  return total + #table.concat(parts, ','):gsub('k(%d+)', 'key%1'):upper()
end
local total = 0
for n = 1, tonumber(arg[1]) do total = total + request(n) end
print(total)
