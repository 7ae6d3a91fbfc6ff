# A steady load for CPython: objects, strings, sorting, regular expressions and JSON.
import json
import re
import sys


def request(seed: int) -> int:
    rows = [{'key': 'k%d' % ((i * 7 + seed) % 20), 'value': i} for i in range(20)]
    rows.sort(key=lambda row: row['key'])
    total = sum(row['key'].find('1') + max(row['value'], 5) for row in rows)
    text = re.sub(r'k(\d+)', r'key\1', json.dumps(rows))
    return total + len(json.loads(text)) + len(';'.join(text.split(',')).upper())


print(sum(request(n) for n in range(int(sys.argv[1]))))
