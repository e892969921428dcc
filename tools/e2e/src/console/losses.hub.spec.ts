import { expect, test } from 'vitest';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';
import { tick } from './keyboard.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('the dialogs that drop stored data say how much', async () => {
  const set = await hub.define([{ name: 'n', dataType: 'Long' }]);
  await set.post([{ n: 1 }, { n: 2 }]);
  await set.caughtUp();
  await me.go('Event definitions');
  await me.follow(set.name);
  await me.open('Delete');
  await me.see('This drops 2 rows and 2 events.');
  await me.inspect('delete-definition');
  await me.confirm('Cancel');

  await me.follow('Edit');
  await tick(me.page.getByRole('switch', { name: 'Create a data set' }), false);
  await me.open('Save');
  await me.see('This change drops 2 rows of the removed data set.');
  expect(await set.read()).toHaveLength(2);
  await me.confirm('Drop and save');
  expect((await hub.get(set.route)).status.dataSet).toBeNull();
  expect(me.complaints).toEqual([]);
});
