import { expect, test } from 'vitest';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test("a sample's notes are shown, and its nameless member can be saved", async () => {
  const name = unique('Meter');
  await me.go('Event definitions');
  await me.follow('New definition');
  await me.fill({ Name: name });
  await me.open('Import JSON');
  await me.fill({ 'Sample event': '[{"":{"Total":"#DIV/0!"}},{"":{"Total":95.5}}]' });
  await me.confirm('Import');
  await me.see(/"#DIV\/0!" at line 1 does not fit/);
  await me.press('Create');
  await eventually(async () =>
    expect((await hub.get(`/api/definitions/${name}`)).properties).toMatchObject([
      { name: '', properties: [{ name: 'Total', dataType: 'Decimal' }] },
    ]),
  );
});
