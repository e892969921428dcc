import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

const shows = (table, column, cells) => eventually(async () => expect(await me.cells(table, column)).toEqual(cells));

test("the simulator leaves waiting commands unless it is told, follows the twin, and uses the firmware's topics", async () => {
  const device = await hub.addDevice();
  await hub.call('PUT', `/devices/${device.id}`, { topicProfile: { name: 'tasmota' } }, { 'if-match': '*' });
  await device.command({ body: 'SWITCH-ON', topic: `cmnd/${device.id}/POWER` });
  const [waiting] = await device.commandStates();
  const follows = async (desired) => {
    await hub.call('PUT', `/twins/${device.id}`, { properties: { desired } });
    await eventually(async () =>
      expect((await hub.get(`/twins/${device.id}`)).properties.reported.simulated).toEqual(desired),
    );
  };

  const cli = spawn(process.execPath, [BIN, 'simulate', device.id, '--data', hub.data]);
  onTestFinished(() => cli.kill('SIGKILL'));
  let output = '';
  cli.stdout.on('data', (text) => (output += text));
  await eventually(() => expect(output).toMatch(/1 waiting command.*--take-commands.*sent/s));
  await follows({ rate: 5 });
  cli.kill('SIGKILL');

  await me.page.goto(`/console/devices/${device.id}`);
  await me.open('Switch on');
  await me.inspect('take-over');
  await me.confirm('Switch on');
  await me.see('They wait for the real device');
  await follows({ target: 19 });
  expect(await device.commandStates()).toEqual([waiting]);

  await me.press('Switch off');
  await me.open('Switch on');
  await me.fill({ 'Take its 1 waiting command': true });
  await me.confirm('Switch on');
  await me.see('The fan is on');
  await me.press('Warmer');
  await me.see('"Data":21');
  expect(new Set((await device.events()).map(({ properties }) => properties.topic))).toEqual(
    new Set([`tele/${device.id}/SENSOR`]),
  );
});

test('devices are filtered, sorted, paged and changed together, and Back keeps the view', async () => {
  const prefix = unique('freezer');
  const idOf = (n) => `${prefix}-${100 + n}`;
  await hub.post(
    '/devices',
    range(120).map((n) => ({
      id: idOf(n),
      importMode: 'create',
      tags: { site: { hall: n % 2 ? 'A' : 'B' }, shelf: n % 3 ? 120 - n : `${120 - n}` },
    })),
  );
  const online = await hub.connectedDevice(`${prefix}-on`);
  await me.page.goto(`/console/devices?search=${prefix}`);
  await me.see('121 devices found');
  await me.fill({ Connection: 'Connected' });
  await shows('Devices', 2, [online.id]);
  await me.page.goBack();
  await me.fill({ 'Last seen': 'Seen in the last hour' });
  await shows('Devices', 2, [online.id]);
  await me.fill({ 'Last seen': 'Never seen' });
  await me.see('120 devices found');
  await me.fill({ 'Last seen': 'Seen at any time' });
  await me.open('Filter by tag');
  await me.fill({ Tag: 'site.hall', Value: 'A' });
  await me.confirm('Apply');
  await me.see('60 devices found');
  await me.front.getByRole('button', { name: 'Tag columns' }).press('Enter');
  await me.page.getByRole('menuitemcheckbox', { name: 'shelf' }).press('Enter');
  await me.page.keyboard.press('Escape');
  await me.press('shelf');
  await shows(
    'Devices',
    7,
    range(50).map((n) => `${2 * n + 1}`),
  );
  await me.front.getByRole('button', { name: 'Next' }).press('Enter');
  const lastPage = range(10).map((n) => idOf(19 - 2 * n));
  await shows('Devices', 2, lastPage);
  await me.page.locator('.scroller:focus').waitFor();
  await me.follow(idOf(1));
  await me.see('Simulated device');
  await me.page.goBack();
  await shows('Devices', 2, lastPage);

  await me.field(`Select ${idOf(1)}`).press('Space');
  await me.inspect('device-list');
  await me.press('Select all 60');
  await me.see('60 devices selected');
  await me.page.getByRole('group', { name: 'Selection' }).and(me.page.locator(':focus')).waitFor();
  await me.open('Disable');
  await me.confirm('Disable');
  await me.see('60 devices disabled.');
  const list = async (...flags) => (await hub.cli('device', 'list', '--search', prefix, ...flags)).stdout.trim();
  expect(await list('--status', 'disabled', '--tag', 'site.hall=A', '--count')).toBe('60');
  expect(await list('--seen-since', '2020-01-01', '--column', 'shelf')).toMatch(
    /LAST SEEN +TAGS.SHELF\n\S+-on .* now[^\n]*$/,
  );

  await me.fill({ 'Select this page': true });
  await me.open('Delete');
  await me.confirm('Delete');
  await me.see('No more on this page');
  await me.see('50 devices found');

  await me.page.goto(`/console/devices?search=${prefix}`);
  for (const [title, column, ...firsts] of [
    ['Connection', 3, 'Disconnected', 'Connected'],
    ['Status', 4, 'Disabled', 'Enabled'],
    ['Last seen', 5, 'Never', 'Now'],
  ])
    for (const [index, order] of ['ascending', 'descending'].entries()) {
      await me.press(title);
      await me.page.locator(`th[aria-sort=${order}]`, { hasText: title }).waitFor();
      await eventually(async () => expect((await me.cells('Devices', column))[0], title).toBe(firsts[index]));
    }
  await me.fill({ Status: 'Disabled' });
  await me.see('50 devices found');
});

test('an action on many devices tells how far it is, and Cancel stops it', async () => {
  const search = unique('many');
  await me.page.goto(`/console/devices?search=${(await hub.addDevice(search)).id}`);
  // Only the first of these exists.
  const ids = [search, ...range(2500).map((n) => `${search}-${n}`)];
  await me.page.route('**/api/registry/ids*', (route) => route.fulfill({ json: ids }), { times: 1 });
  const held = [];
  await me.page.route('**/devices', (route) => void held.push(route));
  const answer = (n) => eventually(() => held[n].fulfill({ json: { errors: [] } }));
  await me.press('Select all 1');
  await me.open('Disable');
  await me.press('Disable');
  await answer(0);
  await me.see('1,000 of 2,501 are done.');
  await me.confirm('Cancel');
  await answer(1);
  await me.see('Stopped after 2,000 of 2,501 devices.');
  expect(held).toHaveLength(2);
  await me.page.unrouteAll();
});

test.each(['-id', 'connection', '-status', 'seen', '-seen', 'tags.n', '-tags.n'])(
  'pages in the order %s have each device once',
  async (sort) => {
    const search = unique('sorted');
    const tags = [{ n: 10 }, { n: 9 }, { n: 'x' }, {}, { n: [1] }, { n: 9 }];
    await hub.post(
      '/devices',
      tags.map((tags, n) => ({ id: `${search}-${n}`, importMode: 'create', tags })),
    );
    await hub.connectedDevice(`${search}-on`);
    (await hub.connectedDevice(`${search}-off`)).disconnect();
    await eventually(async () =>
      expect(await hub.get(`/api/registry/count?search=${search}&connection=connected`)).toEqual({ count: 1 }),
    );
    const paged = [];
    for (let headers = {}; ;) {
      const answer = await me.page.request.get('/devices', { params: { search, sort, top: 1 }, headers });
      paged.push(...(await answer.json()));
      headers = { 'x-ms-continuation': answer.headers()['x-ms-continuation'] };
      if (!headers['x-ms-continuation']) break;
    }
    expect(paged).toHaveLength(8);
    expect(paged).toEqual(await hub.get(`/devices?search=${search}&sort=${sort}`));
  },
);

test('an id with "%2F" opens its own page', async () => {
  const { id } = await hub.addDevice(`${unique('a')}%2Fb`);
  await me.page.goto(`/console/devices?search=${encodeURIComponent(id)}`);
  await me.follow(id);
  await me.tab('Twin');
  await me.page.reload();
  await me.see('What you set');
  expect(await me.page.getByRole('heading', { level: 1 }).textContent()).toBe(id);
});

test('dead letters are found by device and text, and an emptied last page claims nothing', async () => {
  const name = unique('strict');
  const first = await hub.connectedDevice();
  const second = await hub.connectedDevice(`${first.id}-2`);
  await hub.post('/api/processors', { name, module: 'average', settings: { devices: [first.id, second.id] } });
  await second.sendAll(range(26).map((n) => ({ Heat: n })));
  await first.send({ Heat: 'needle' });
  await me.page.goto(`/console/dead-letters?group=${name}`);
  await me.fill({ 'Device id': first.id });
  await shows('Dead letters', 3, [first.id]);
  await me.inspect('dead-letters');
  await me.fill({ 'Search reasons and bodies': 'hay' });
  await me.see('No dead letter matches');
  expect((await hub.cli('dead-letter', 'list', '--group', name, '--contains', 'needle')).stdout).toMatch(
    /^ID.*\n.*needle.*\n$/,
  );

  await me.page.goto(`/console/dead-letters?device=${second.id}`);
  await me.press('Next');
  await shows('Dead letters', 3, [second.id]);
  await me.open('Delete');
  await me.confirm('Delete');
  await me.see('No more on this page');
});

test("a grid finds empty values and shows a whole row, and its filter and the chart's settings stay", async () => {
  const { name } = await hub.define(
    [
      { name: 'Note', dataType: 'String' },
      { name: 'Low', dataType: 'Integer' },
      { name: 'High', dataType: 'Integer' },
    ],
    { dataSet: {} },
  );
  const long = `${'word '.repeat(100)}end`;
  await hub.post(`/api/events/${name}`, [
    { Note: long, Low: 1, High: 2 },
    { Note: '', Low: 3, High: 4 },
    { Low: 5, High: 6 },
  ]);
  await me.page.goto(`/console/data-sets/${name}`);
  await me.open('Open', me.row('word'));
  expect(await me.front.getByRole('group', { name: 'Note' }).textContent()).toBe(long);
  await me.inspect('whole-row');
  await me.confirm('Close');
  await me.open('Filter');
  await me.fill({ Column: 'Note', Comparison: 'is empty' });
  await me.confirm('Apply');
  await me.see('1 to 2 of 2 rows');
  await me.inspect('empty-values');
  await me.tab('Chart');
  await me.see('Note is empty');
  await me.fill({ Draw: 'High' });
  await me.tab('Data');
  await me.see('1 to 2 of 2 rows');
  await me.page.goBack();
  await me.page.getByRole('group', { name: 'Chart of High' }).waitFor();
});

test("a device's key is rotated, its module is made and deleted, and a thumbprint takes the keys' place", async () => {
  const device = await hub.connectedDevice();
  const proofOf = async (path = '') => (await hub.get(`/devices/${device.id}${path}`)).authentication;
  const before = (await proofOf()).symmetricKey;
  await me.page.goto(`/console/devices/${device.id}/access`);
  await me.open('Rotate');
  await me.confirm('Rotate');
  await device.closed;
  const after = (await proofOf()).symmetricKey;
  expect([after.primaryKey === before.primaryKey, after.secondaryKey]).toEqual([false, before.secondaryKey]);

  await me.open('New module');
  await me.fill({ 'Module id': 'door' });
  await me.confirm('Create');
  await me.see('door', me.panel('Modules'));
  await me.inspect('access');
  await me.open('door');
  await me.press('Show Connection string');
  await me.see(`ModuleId=door;SharedAccessKey=${(await proofOf('/modules/door')).symmetricKey.primaryKey}`);
  await me.confirm('Close');
  await me.open('Delete', me.row('door'));
  await me.confirm('Delete');
  await me.see('No modules');

  await me.open('Change how it signs in');
  await me.fill({ 'Signs in with': 'A certificate with a known thumbprint', 'Primary thumbprint': 'ab'.repeat(20) });
  await me.confirm('Save');
  await me.see('AB'.repeat(20), me.panel('Credentials'));
  expect(await proofOf()).toMatchObject({ type: 'selfSigned', symmetricKey: { primaryKey: null } });
});

test('a list is imported with its refused lines named, and an export brings a deleted device back', async () => {
  const id = unique('listed');
  const importing = async (text) => {
    await me.open('Import');
    const [chooser] = await Promise.all([me.page.waitForEvent('filechooser'), me.press('Choose a file')]);
    await chooser.setFiles({ name: 'list.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
    await me.see('list.csv');
    await me.press('Import');
  };
  await me.page.goto(`/console/devices?search=${id}&column=room`);
  await importing(`deviceId;primaryKey;tags.room;Owner\n${id};;cellar;Kim\n${id}-2;short;;\n${id}-3/door;;;`);
  await me.see('Imported 1 device. Refused 2 lines.');
  await me.see('The column "Owner" is left out');
  expect(await me.cells('Refused lines', 2)).toEqual([
    expect.stringMatching(/primaryKey: Expected a/),
    `There is no device "${id}-3".`,
  ]);
  await me.inspect('imported-devices');
  await me.confirm('Close');
  await me.see('cellar');

  await me.open('Export');
  const [download] = await Promise.all([me.page.waitForEvent('download'), me.confirm('Export')]);
  const line = readFileSync(await download.path(), 'utf8')
    .split('\n')
    .find((line) => line.includes(id));
  const { authentication } = await hub.get(`/devices/${id}`);
  await hub.call('DELETE', `/devices/${id}`);
  await importing(line);
  await me.see('Imported 1 device.');
  expect(await hub.get(`/devices?search=${id}&withTags=true`)).toMatchObject([
    { authentication, tags: { room: 'cellar' } },
  ]);
});
