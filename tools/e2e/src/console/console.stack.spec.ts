// One visitor's way through a new hub. Each test goes on from the one before.
import { readFileSync } from 'node:fs';
import { CloudEvent, HTTP } from 'cloudevents';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { eventually, Hub, range, run } from '#testing';
import { useStranger } from './browser.js';
import { activate, typeOver } from './keyboard.js';

const MARKUP = '<img src=x onerror=alert(1)>';
let hub;

beforeAll(async () => void (hub = await Hub.start()));
afterAll(() => hub?.remove());
const me = useStranger(() => hub.status.apiUrl);
afterEach(({ task }) => me.noteFailure(task));

test('the link that `up` prints signs in, and the first load is under 300 KB', async () => {
  const link = await eventually(() => /http\S+#code=\S+/.exec(hub.output)[0]);
  await me.page.goto(link);
  await me.see('Three steps to your first event');
  await me.page.getByRole('link', { name: 'telemetry' }).waitFor();
  const bytes = await me.page.evaluate(() =>
    performance.getEntries().reduce((sum, { encodedBodySize = 0 }) => sum + encodedBodySize, 0),
  );
  expect(bytes).toBeLessThan(300_000);
  expect([me.page.url(), await me.page.evaluate('document.cookie')]).toEqual([`${hub.status.apiUrl}/`, '']);
  await me.inspect('empty-overview');
  expect(await me.panel('Services').getByText('Up', { exact: true }).count()).toBe(9);
});

test.each([
  ['Dashboards', 'No dashboards yet'],
  ['Devices', 'No devices yet'],
  ['Streams', 'hub-events'],
  ['Routes', 'No routes yet'],
  ['Processors', 'No processors yet'],
  ['Jobs', 'No jobs yet'],
  ['Consumer groups', 'No consumer groups yet'],
  ['Dead letters', 'No dead letters'],
  ['Event definitions', 'No event definitions yet'],
  ['Data sets', 'No data sets yet'],
  ['Policies', 'iothubowner'],
  ['Authorities', 'No authorities yet'],
])('%s has an address of its own, and says what to do when it is empty', async (name, words) => {
  await me.go(name);
  await me.page.reload();
  await me.see(words, me.front);
  await me.inspect(`empty-${name}`);
});

test('a new device comes with a command to paste, and shows what arrives as text', async () => {
  await me.go('Devices');
  await me.open('New device');
  await typeOver(me.field('Device id'), "dev1's%41");
  await me.page.keyboard.press('Enter');
  await me.see('Waiting for an event');
  await me.inspect('empty-connect');
  await me.press('Show Publish command');
  const command = await me.page.getByRole('group', { name: 'Publish command' }).textContent();
  const body = `{"Data":9007199254740993,"Note":"${MARKUP}"}`;
  const pasted = command.replace('tidegate-ca.pem', hub.status.caFile).replace('{"Data":25}', body);
  expect(await run('sh', ['-c', pasted])).toMatchObject({ code: 0 });
  await me.see(body, me.panel('What arrives'));
  await me.open('Delete');
  await me.confirm('Delete');
  await me.see('No devices yet');
});

test('the keyboard keeps its place through a new page, a refusal and a new row', async () => {
  const { keyboard } = me.page;
  const focusIsOn = (locator) => locator.and(me.page.locator(':focus')).waitFor();
  await hub.post('/api/policies', { name: 'taken', permissions: ['DataRead'] });
  await me.go('Policies');
  await me.see('taken');
  await focusIsOn(me.page.getByRole('main'));
  await keyboard.press('Tab');
  await keyboard.press('Enter');
  await focusIsOn(me.field('Name'));
  await keyboard.type('a b');
  for (const key of ['Tab', 'Space', 'Enter']) await keyboard.press(key);
  await me.see(/^Name: Use up to/);
  await focusIsOn(me.field('Name'));
  me.expectRefusal(400);
  await me.fill({ Name: 'taken' });
  const create = me.front.getByRole('button', { name: 'Create' });
  await create.press('Enter');
  await me.see('exists already');
  await focusIsOn(create);
  me.expectRefusal(409);
  await me.answer('accept', () => keyboard.press('Escape'));

  await me.go('Event definitions');
  await me.follow('New definition');
  await me.front.getByRole('button', { name: 'Add a property' }).press('Enter');
  await focusIsOn(me.page.getByLabel('Name of the new property'));
  await me.answer('accept', () => me.go('Overview'));
});

test('a policy, a consumer group and a rule are made, and the arrow keys switch the fan on', async () => {
  await me.go('Policies');
  await me.open('New policy');
  await me.fill({ Name: 'processor', ServiceConnect: true });
  await me.inspect('new-policy');
  await me.confirm('Create');
  await me.open('Keys', me.row('ServiceConnect'));
  const { primaryKey } = await hub.get('/api/policies/processor');
  await me.inspect('keys');
  expect(await me.page.content()).not.toContain(primaryKey);
  await me.press('Show Connection string');
  await me.see(`SharedAccessKeyName=processor;SharedAccessKey=${primaryKey}`);
  await me.page.keyboard.press('Escape');
  await me.row('ServiceConnect').locator('button:focus', { hasText: 'Keys' }).waitFor();

  await me.go('Consumer groups');
  await me.open('New consumer group');
  await me.fill({ Name: 'my-program' });
  await me.confirm('Create');
  await me.go('Devices');
  await me.open('New device');
  await me.fill({ 'Device id': 'dev1' });
  await me.confirm('Create');
  await me.go('Processors');
  await me.open('New rule');
  await me.fill({ Name: 'fan', Sensor: 'dev1', 'When below': '22' });
  await me.inspect('new-rule');
  await me.confirm('Create');
  await me.see('Sends SWITCH-ON to the sensor when Data of dev1 averages above 24 over 10 s, and SWITCH-OFF below 22.');
  await me.see(/^processor-\d+/, me.panel('Partitions'));
  await me.inspect('processor');

  await me.go('Devices');
  await me.follow('dev1');
  await me.see('No numbers to draw yet');
  await me.inspect('empty-device');
  await me.press('Switch on');
  await me.see('"Data":20');
  for (const key of [...range(9).map(() => 'ArrowUp'), 'ArrowDown']) await me.page.keyboard.press(key);
  await me.see('"Data":28');
  await me.see('The fan is on');
  const mark = me.page.getByRole('button', { name: /^Command SWITCH-ON/ });
  await mark.waitFor();
  await me.see(/^Time.*latest.*Data.*28$/, me.panel('Readings'));
  await me.inspect('device');
  await mark.press('Enter');
  await me.see('"Data":28', me.page.getByRole('dialog'));
  await me.inspect('cause');
  expect(await me.front.getByRole('link', { name: 'fan' }).getAttribute('href')).toBe('/console/processors/fan');
  await me.confirm('Close');
});

test("a device's commands, twin and methods are used, and it says why its connection ended", async () => {
  await me.tab('Commands');
  await me.open('Send a command');
  await me.fill({ Body: 'SWITCH-OFF' });
  await me.confirm('Send');
  await me.see('Completed', me.row('The API'));
  await me.inspect('commands');
  await me.tab('Methods');
  await me.fill({ Method: 'status' });
  await me.press('Call');
  await me.see('"fan": "off"', me.panel('Answer'));
  await me.inspect('methods');
  await me.tab('Twin');
  await me.fill({ 'Desired properties': '{"target": 19}' });
  await me.press('Save');
  await me.see('Version 2 of the desired properties');
  expect((await hub.get('/twins/dev1')).properties.desired.target).toBe(19);
  await me.inspect('twin');
  await me.open('Disable');
  await me.confirm('Disable');
  await me.tab('History');
  await me.see('The device is disabled', me.panel('Why connections ended'));
  await me.inspect('history');
  await me.press('Enable');
  await me.see('Disconnected');
});

test('a definition is imported from a sample, posted to, and read as a data set', async () => {
  await me.go('Event definitions');
  await me.follow('New definition');
  await me.fill({
    Name: 'Shop Floor',
    Folder: 'Plant/Hall 1',
    Type: 'Data Platform',
    Scope: 'Data Platform',
    'Owner type': 'User',
  });
  await me.fill({ 'Retention time, in days': '60', 'Retention time of rows, in days': '60' });
  await me.inspect('empty-definition-form');
  await me.open('Import JSON');
  const Data = { Sensor: 's1', At: '2030-01-01T08:00:00Z', Value: 21, Place: { Line: 'A' }, Tags: ['x'] };
  await me.fill({ 'Sample event': JSON.stringify({ AppProperties: { ApplicationName: 'line' }, Data }) });
  await me.confirm('Import');
  await me.fill({
    'Mandatory: Value': true,
    'Indexed: Sensor': true,
    'Indexed: At': true,
    'Default value of Place.Line': 'B',
  });
  await me.press('Add a property');
  await me.fill({ 'Data type of the new property': 'Long' });
  await typeOver(me.field('Name of the new property'), 'Serial');
  await me.inspect('definition-form');
  await me.press('Create');
  await me.open('Post');
  await me.confirm('Post');
  await me.inspect('definition');
  expect(await hub.get('/api/definitions/Shop%20Floor')).toMatchObject({
    retentionDays: 60,
    dataSet: { retentionDays: 60 },
    timeProperty: 'At',
  });

  await me.open('Post');
  await me.fill({
    Event: JSON.stringify({ AppProperties: {}, Data: { ...Data, Value: 'warm', Tags: ['x', {}] } }, null, 2),
  });
  await me.press('Post');
  await me.see('because of 2 faults');
  await eventually(async () =>
    expect(await me.page.locator('.cm-lintRange-error').allTextContents()).toEqual(['"warm"', '{']),
  );
  me.expectRefusal(400);
  await me.inspect('faults');
  await me.fill({
    Event: `{"Sensor":"O'Neil ${MARKUP}","At":"2030-01-01T08:00:00Z","Value":0.1,"Serial":9223372036854775807}`,
  });
  await me.confirm('Post');

  await me.go('Data sets');
  await me.see('Hall 1');
  await me.follow('Shop Floor');
  await me.see('9223372036854775807', me.row(MARKUP));
});

test('the grid shows new rows, and sorts, filters, pages and exports on the server', async () => {
  const rows = range(120).map((n) => ({
    Sensor: `s${n % 3}`,
    At: new Date(Date.now() - n * 60_000),
    Value: 20 + (n % 3) * 4 + Math.round(30 * Math.sin(n / 9)) / 10,
  }));
  await hub.post('/api/events/Shop%20Floor', rows);
  await me.see('1 to 50 of 122 rows');
  await me.inspect('grid');
  const loading = me.page.getByRole('status', { name: 'Loading' });
  const sorted = me.page.waitForResponse(/orderby=Value/);
  await me.page.route(/orderby=Value/, (route) => loading.waitFor().then(() => route.continue()), { times: 1 });
  await me.press('Value');
  await sorted;
  await eventually(async () => expect((await me.cells('Rows', 4))[0]).toBe('0.1'));
  await me.press('Next');
  await me.see('51 to 100 of 122 rows');
  await me.open('Filter');
  await me.fill({ Comparison: 'contains', Value: "O'Neil" });
  await me.confirm('Apply');
  await me.page.reload();
  await me.see('1 to 1 of 1 row');
  const [download] = await Promise.all([me.page.waitForEvent('download'), me.follow('CSV')]);
  expect(
    readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\n'),
  ).toEqual([expect.stringContaining('Sensor'), expect.stringContaining("O'Neil")]);
  await me.press("Remove Sensor contains 'O''Neil'");
  await me.open('Filter');
  await me.fill({ Column: 'At', Comparison: '=', Value: '2030-01-01T13:30' });
  await me.confirm('Apply');
  await me.see('At = 2030-01-01 13:30:00');
  await eventually(async () => expect(await me.cells('Rows', 4)).toEqual(['0.1']));
  await me.tab('Chart');
  await me.press('Remove At = 2030-01-01 13:30:00');
  await me.open('Filter');
  await me.fill({ Column: 'Value', Comparison: '>', Value: '1' });
  await me.confirm('Apply');
  await me.fill({ 'A line for each': 'Sensor' });
  await me.see('s2', me.page.getByRole('group', { name: 'Chart of Value' }));
  await me.inspect('chart');
  await me.tab('Excel');
  await me.see(`https://localhost:${hub.status.ports.https}/odata/Shop_Floor`);
  await me.inspect('excel');
});

const QUERY = `WITH means AS (
  SELECT source, AVG(data.celsius) AS mean
  FROM readings TIMESTAMP BY time
  WHERE type = 'oven.reading'
  GROUP BY source, TumblingWindow(second, 10)
)
SELECT '1.0' AS specversion, udf.newguid() AS id, '/reports' AS source,
       'oven.report' AS type, System.Timestamp() AS time, Collect() AS data
INTO reports
FROM means
GROUP BY TumblingWindow(second, 10)`;

test('a query over CloudEvents is written with help, previewed, started and stopped', async () => {
  await me.go('Streams');
  await me.open('New stream');
  await me.fill({ Name: 'readings' });
  await me.confirm('Create');
  const post = (celsius, time) => {
    const { headers, body } = HTTP.structured(
      new CloudEvent({ source: '/ovens/1', type: 'oven.reading', time: time.toISOString(), data: { celsius } }),
    );
    return hub.call('POST', '/api/streams/readings/events', body, headers);
  };
  const start = Math.floor(Date.now() / 10_000) * 10_000 - 9000;
  await Promise.all([post(180, new Date(start)), post(190, new Date(start + 1))]);

  await me.go('Jobs');
  await me.follow('New job');
  await me.see('Create the stream averages');
  await me.see('This example averages');
  expect(await me.front.getByRole('alert').count()).toBe(0);
  await me.inspect('empty-job-form');
  await typeOver(me.field('Query'), 'SELECT * FROM rea');
  await me.page.keyboard.press('d');
  await me.page.getByRole('option', { name: 'readings', selected: true }).and(me.page.locator('li')).waitFor();
  // For its first 75 ms a list takes no key, and nothing shows when they are over.
  await me.page.keyboard.press('Shift', { delay: 100 });
  await me.page.keyboard.press('Enter');
  await me.page.keyboard.type(' WHERE data.c');
  await me.page.getByRole('option', { name: /^celsius/ }).waitFor();
  await me.fill({ Query: QUERY.replace('AVG', 'AVGG') });
  await me.see(/Line 2, column 18: .*Did you mean "AVG"/i);
  expect(await me.page.locator('.cm-lintRange-error').allTextContents()).toEqual(['AVGG']);
  await me.fill({ Query: QUERY });
  await me.press('Create the stream reports');
  await me.fill({ 'Function newguid': 'function main() { return Math.random().toString(16).slice(2); }' });
  await me.see('No problems');
  await me.press('Preview');
  await me.see('"mean":185', me.panel('Preview'));
  await me.inspect('job-form');

  const [chooser] = await Promise.all([me.page.waitForEvent('filechooser'), me.press('File for readings')]);
  const line = { source: '/ovens/2', type: 'oven.reading', time: '2030-01-01T00:00:01Z', data: { celsius: 7 } };
  await chooser.setFiles({ name: 'oven.jsonl', mimeType: 'text/plain', buffer: Buffer.from(JSON.stringify(line)) });
  await me.see('readings: oven.jsonl');
  await me.press('Preview');
  await me.see('"mean":7', me.panel('Preview'));

  const question = me.page.waitForEvent('dialog').then(async (dialog) => (await dialog.dismiss(), dialog.message()));
  await activate((await me.menu()).getByRole('link', { name: 'Devices' }));
  expect([await question, new URL(me.page.url()).pathname]).toEqual([
    expect.stringMatching(/without saving/),
    '/console/new-job',
  ]);

  await me.open('Start job');
  await me.fill({ Name: 'oven-reports' });
  await me.confirm('Start');
  await me.see('2 in · 2 out', me.panel('Plan'));
  await eventually(async () => {
    await post(200, new Date());
    expect(await hub.bodies('reports')).not.toEqual([]);
  });
  await me.inspect('job');
  await me.press('Stop');
  await me.see('Stopped', me.front);
  await me.open('Start');
  await me.confirm('Start');
  await me.see('Running', me.front);
  await me.follow('reports');
  await me.see('"type":"oven.report"', me.panel('Live tail'));
  expect(new CloudEvent((await hub.bodies('reports'))[0]).validate()).toBe(true);
});

test.each([
  ['Jobs', 'New job', 'Query'],
  ['Event definitions', 'New definition', 'Name'],
])('Back asks before it drops what was typed under %s', async (list, link, field) => {
  const goBack = async (answer) => {
    const question = me.page.waitForEvent('dialog');
    await me.page.evaluate('history.back()');
    expect((await question).message()).toMatch(/without saving/);
    await (await question)[answer]();
  };
  await me.go(list);
  await me.follow(link);
  await me.fill({ [field]: 'unsaved' });
  const editor = me.page.url();
  await goBack('dismiss');
  await me.page.waitForURL(editor);
  expect(await me.field(field).evaluate(({ value, textContent }) => value ?? textContent)).toBe('unsaved');
  await goBack('accept');
  await me.page.getByRole('heading', { name: list, exact: true, level: 1 }).waitFor();
});

test('a tail says when it samples, and can be filtered and paused', async () => {
  await hub.post('/api/streams', { name: 'busy' });
  await me.page.goto('/console/streams/busy');
  await me.see('No events yet');
  await me.inspect('empty-tail');
  await hub.post(
    '/api/streams/busy/events',
    range(10_000).map((n) => ({ n })),
  );
  await me.see('Sampling');
  await typeOver(me.page.getByRole('searchbox'), 'needle');
  await me.see('No recent event matches');
  await hub.post('/api/streams/busy/events', [...range(100).map((n) => ({ n })), { needle: 1 }]);
  await eventually(async () => expect(await me.cells('Events', 2)).toEqual(['{"needle":1}']));
  await me.press('Pause');
  await hub.post('/api/streams/busy/events', { needle: 2 });
  await me.inspect('paused-tail');
  expect(await me.cells('Events', 2)).toHaveLength(1);
  await me.press('Resume');
  await me.see('{"needle":2}');
});

test('a route is tried and made, a dead letter is replayed, and a group is moved', async () => {
  await me.go('Routes');
  await me.open('New route');
  await me.fill({ Name: 'hot', Condition: '$body.Data > 25', Target: 'busy' });
  await me.press('Test');
  await me.see(/It matches [1-9]/);
  await me.inspect('new-route');
  await me.confirm('Create');
  const { primaryKey } = (await hub.get('/devices/dev1')).authentication.symmetricKey;
  const authorization = `Basic ${btoa(`dev1:${primaryKey}`)}`;
  for (const body of [{ Data: 30 }, { Heat: 3 }])
    await hub.call('POST', '/devices/dev1/messages/events', body, { authorization });
  await eventually(async () => expect(await me.cells('Routes', 5)).toEqual(['1']));
  await me.inspect('routes');

  for (const name of [
    'Overview',
    'Devices',
    'Streams',
    'Processors',
    'Jobs',
    'Consumer groups',
    'Event definitions',
    'Dead letters',
  ]) {
    await me.go(name);
    await me.inspect(name);
  }
  await me.see('{"Heat":3}');
  await me.go('Processors');
  await me.follow('fan');
  await me.fill({ Field: 'Heat' });
  await me.press('Save');
  await me.see('when Heat of dev1');
  await me.go('Dead letters');
  await me.press('Replay');
  await me.see('No dead letters');

  await me.go('Consumer groups');
  await me.follow('my-program');
  await me.open('Move');
  await me.fill({ 'Move to': 'The next event that comes' });
  await me.confirm('Move');
  await eventually(async () => expect(await me.cells('Partitions', 4)).toEqual(['0', '0', '0', '0']));
  await me.inspect('group');
});

test('a policy that only reads the registry is offered no tab that it cannot use', async () => {
  const { primaryKey } = await hub.post('/api/policies', { name: 'clerk', permissions: ['RegistryRead'] });
  const clerk = await me.colleague();
  await clerk.page.goto('/console/devices/dev1');
  await clerk.signIn('clerk', primaryKey);
  await clerk.see('It needs ServiceConnect or ReadAll.', clerk.panel('What arrives'));
  expect(await clerk.page.getByRole('tab').allTextContents()).toEqual(['Connect', 'Twin', 'Access', 'History']);
  expect(clerk.complaints).toEqual([]);
});

test("a session over TLS has its policy's pages, and ends with its key", async () => {
  const { primaryKey } = await hub.post('/api/policies', { name: 'reports', permissions: ['DataRead'] });
  const reader = await me.colleague(`https://localhost:${hub.status.ports.https}`);
  await reader.page.goto(`/console/data-sets/Shop%20Floor${/#code=\S+/.exec(hub.output)[0]}`);
  await reader.see('The link has been used');
  reader.expectRefusal(401);
  await reader.fill({ 'Connection string': 'HostName=localhost;DeviceId=dev1;SharedAccessKey=abc' });
  await reader.press('Sign in');
  await reader.see("not a policy's connection string");
  await reader.inspect('sign-in');
  await reader.fill({
    'Connection string': `HostName=localhost;SharedAccessKeyName=reports;SharedAccessKey=${primaryKey}`,
  });
  await reader.press('Sign in');
  await reader.see('of 122 rows');
  expect(await (await reader.menu()).getByRole('link').allTextContents()).toEqual([
    'Overview',
    'Dashboards',
    'Alarms',
    'Event definitions',
    'Data sets',
  ]);
  for (const address of ['policies', 'new-job', 'new-definition']) {
    await reader.page.goto(`/console/${address}`);
    await reader.see('It needs Manage.');
    expect(await reader.front.getByRole('button').count()).toBe(0);
  }
  await reader.inspect('denied');
  await reader.go('Data sets');
  await reader.follow('Shop Floor');
  await reader.see('of 122 rows');
  expect(reader.complaints).toEqual([]);

  await me.go('Policies');
  await me.open('Rotate', me.row('reports'));
  await me.confirm('Rotate');
  await reader.page.getByRole('heading', { name: 'Sign in' }).waitFor();
  await me.press('Sign out', me.page);
  await me.page.getByRole('heading', { name: 'Sign in' }).waitFor();
});
