import { expect, test } from 'vitest';
import { readSettings } from '#platform/settings';
import { DiskWatch } from './disk-watch.js';

test('a filling disk is announced once for each further percent, and so is its relief', () => {
  const lines = [];
  const note = (level) => (message) => lines.push(`${level} ${/\d+%/.exec(message)[0]}`);
  const watch = new DiskWatch(readSettings({}), { warn: note('warn'), info: note('info') });
  for (const usedPercent of [84, 85, 85, 87, 86, 87, 60, 60, 85])
    watch.announce({ usedPercent, usedBytes: 0, freeBytes: 0, isFilling: usedPercent >= 85 });
  expect(lines).toEqual(['warn 85%', 'warn 87%', 'info 60%', 'warn 85%']);
});
