import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import mqtt from 'mqtt';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { COUNTER } from './programs.js';

const hub = useSharedHub();
const readings = (count, Data) => range(count).map(() => ({ Data }));
const commanded = (device, bodies) => eventually(async () => expect(await device.commandBodies()).toEqual(bodies));
const problemOf = (name) =>
  eventually(async () => (await hub.group(name)).partitions.find(({ problem }) => problem).problem);

function write(name, text) {
  fs.mkdirSync(hub.folder.path('processors', name, '..'), { recursive: true });
  fs.writeFileSync(hub.folder.path('processors', name), text);
}

async function builtIn(module, settings) {
  return (await hub.post('/api/processors', { name: unique(module), module, settings })).name;
}

/** The hub's telemetry holds other tests' events, which a processor that goes back must pass over. */
const only = (device, source) =>
  source.replace('of events', `of events.filter(({ deviceId }) => deviceId === '${device.id}')`);

describe('built-in processors', () => {
  test('average switches on once, by the authenticated device, and never for history', async () => {
    const [earlier, hot, cool] = await Promise.all(range(3).map(() => hub.connectedDevice()));
    await earlier.sendAll(readings(12, 40));
    const name = await builtIn('average');
    await hot.listen();
    for (const index of range(20)) await hot.send(`{"DeviceId":"${cool.id}","Data":26}${index % 2 ? '\r\n' : '\0'}`);
    await cool.sendAll([...readings(7, 40), 'not json', { Data: 'hot' }]);
    await hub.caughtUp(name);

    await eventually(() => expect(hot.received).toEqual(['SWITCH-ON']));
    expect([await earlier.commands(), await cool.commands()]).toEqual([[], []]);
    expect(await hot.commands()).toMatchObject([
      { consumerGroup: name, cause: { offset: (await hot.events())[7].offset } },
    ]);
    expect(await hub.deadLetters(name)).toMatchObject([
      { stream: 'telemetry', deviceId: cool.id, body: 'not json', reason: expect.stringContaining('not JSON') },
      { body: { Data: 'hot' } },
    ]);
  });

  test('two rules for one offline device do not replace each other', async () => {
    const [sensor, target] = [await hub.connectedDevice(), await hub.addDevice()];
    for (const onCommand of ['FAN', 'HORN']) await builtIn('average', { minReadings: 1, target: target.id, onCommand });
    await sensor.send({ Data: 30 });
    await eventually(async () => expect(await target.commandStates()).toEqual(['queued', 'queued']));
  });

  test.each([
    ['tasmota', 'cmnd/ID/POWER'],
    ['shelly', 'ID/command/switch:0'],
  ])('a rule for a %s device needs a topic, and then reaches it', async (profile, pattern) => {
    const [sensor, id] = [await hub.connectedDevice(), unique('plug')];
    const topic = pattern.replace('ID', id);
    const { authentication } = await hub.call('PUT', `/devices/${id}`, { topicProfile: { name: profile } });
    const refused = `has the ${profile} profile.*relay=1`;
    for (const settings of [{ target: id }, { devices: [sensor.id, id] }, { target: id, topic: 'x/{deviceId}' }])
      await expect(builtIn('average', settings)).rejects.toThrow(new RegExp(refused));
    const name = await builtIn('average', { minReadings: 1, onCommand: 'on', target: id, topic });
    expect((await hub.request('PATCH', `/api/processors/${name}`, { settings: { target: id } })).status).toBe(400);

    const password = authentication.symmetricKey.primaryKey;
    const plug = await mqtt.connectAsync({ host: '127.0.0.1', port: hub.status.ports.mqtt, username: id, password });
    onTestFinished(() => plug.endAsync());
    await plug.subscribeAsync(topic);
    const heard = once(plug, 'message');
    await sensor.send({ Data: 30 });
    expect((await heard).slice(0, 2).map(String)).toEqual([topic, 'on']);
  });

  test('a fan that was offline gets only the latest', async () => {
    const [sensor, fan] = [await hub.connectedDevice(), await hub.addDevice()];
    await builtIn('average', { field: 'env.t', minReadings: 1, below: 20, target: fan.id });
    for (const t of [30, -100, 1000, -10_000]) await sensor.send({ env: { t } });
    await commanded(fan, ['SWITCH-ON', 'SWITCH-OFF', 'SWITCH-ON', 'SWITCH-OFF']);
    await (await fan.connect()).listen();
    await eventually(async () =>
      expect(await fan.commandStates()).toEqual(['replaced', 'replaced', 'replaced', 'completed']),
    );
    expect(fan.received).toEqual(['SWITCH-OFF']);
  });

  test('a topic that a later target cannot receive shows in the processor', async () => {
    const id = unique('plug');
    const name = await builtIn('average', { minReadings: 1, target: id, topic: `stat/${id}/POWER` });
    await hub.caughtUp(name);
    await hub.call('PUT', `/devices/${id}`, { topicProfile: { name: 'tasmota' } });
    await (await hub.connectedDevice()).send({ Data: 30 });
    await eventually(async () =>
      expect((await hub.group(name)).undeliverableCommands.latestReason).toContain('only on "cmnd/#"'),
    );
  });

  test('a mistyped target shows in the processor', async () => {
    const name = await builtIn('average', { minReadings: 1, target: 'fna' });
    await (await hub.connectedDevice()).sendAll(readings(5, 30));
    await hub.caughtUp(name);
    expect((await hub.cli('processor', 'show', name)).stdout).toMatch(
      /Undeliverable commands: +1\. The latest: There is no device "fna"/,
    );
  });

  test("logging prints each event, and a device's text stays text", async () => {
    const device = await hub.connectedDevice();
    await device.send('one\n\x1b[2Jtwo %s');
    const name = await builtIn('logging', { devices: [device.id] });
    await eventually(() =>
      expect(hub.output).toMatch(new RegExp(`${name} +${device.id} \\d:\\d+ one\\\\n\\\\x1b\\[2Jtwo %s\n`)),
    );
  });

  test.each([
    [{ module: 'average', settings: { threshold: 3 } }, /Unrecognized key: "threshold"/],
    [{ module: 'average', settings: { above: '24' } }, /above: Expected a number/],
    [{ module: 'average', settings: { below: 30 } }, /below: Expected a number no higher/],
    [{ module: 'avarage' }, /Did you mean "average"/],
    [{ module: '../secrets/secrets.json' }, /neither built in nor/],
  ])('%j is refused with the cause', async (processor, cause) => {
    const { status, json } = await hub.request('POST', '/api/processors', { name: unique('bad'), ...processor });
    expect(`${status} ${json.detail} ${json.remedy}`).toMatch(new RegExp(`^400 .*${cause.source}`));
  });
});

describe("users' processors", () => {
  test('TypeScript, with its own package, all four methods and no secret in its environment', async () => {
    write('node_modules/shout/package.json', '{"name":"shout","type":"module","exports":"./index.js"}');
    write('node_modules/shout/index.js', 'export const shout = (text) => text.toUpperCase();');
    const device = await hub.connectedDevice();
    const source = `import type { Processor } from 'tidegate';
      import { shout } from 'shout';
      enum Word { Hello = 'hello' }
      export default {
        open(context) { context.log('opened', context.partition); },
        async processEvents(context, events) {
          for (const event of events) {
            if (event.properties.fail) throw new Error('as asked');
            const secrets: string[] = Object.keys(process.env).filter((name) => name.startsWith('TIDEGATE'));
            context.sendCommand(event.deviceId, { word: shout(Word.Hello), to: context.settings.to, secrets });
          }
        },
        processError(context, error) { console.log('heard', error.message); },
        close(context, reason) { context.log.warn('closed', reason); },
      } satisfies Processor;`;
    const name = await hub.addProcessor(source, { extension: 'ts', settings: { to: 'you' } });
    await device.send('', 'fail=1');
    await device.send('');
    await commanded(device, [{ word: 'HELLO', to: 'you', secrets: [] }]);
    expect(await hub.deadLetters(name)).toMatchObject([{ reason: `as asked (at ${name}.ts:8)` }]);
    await hub.call('DELETE', `/api/processors/${name}`);
    for (const line of ['opened 3', 'heard as asked', 'WARN closed lost'])
      await eventually(() => expect(hub.output).toContain(`${name} ${line}`));
  });

  test('the example in the processors folder is the one in the docs, and works', async () => {
    const source = fs.readFileSync('processors/hot-count.ts', 'utf8');
    expect(fs.readFileSync('docs/guide/processors.md', 'utf8')).toContain(source);
    const device = await hub.connectedDevice();
    await hub.addProcessor(source, { extension: 'ts' });
    await device.sendAll([{ Data: 31 }, { Data: 30 }, { Data: 35 }]);
    await commanded(device, ['HOT 1', 'HOT 2']);
  });

  test.each([
    ['loops', 'for (;;);', /deadline of 3 s/],
    ['exits', 'process.exit(3);', /exited with code 3/],
    ['hoards memory', 'for (const kept = []; ; ) kept.push(Array(1e5).fill(1.5));', /heap limit of 64 MB|deadline/],
    [
      'throws from a timer',
      "setTimeout(() => { throw new Error('late'); }); return new Promise(() => {});",
      /crashed: late/,
    ],
  ])('one that %s on an event loses that event alone to the dead letters', async (_, fault, reason) => {
    const [culprit, ...others] = await Promise.all(range(6).map(() => hub.connectedDevice()));
    const name = await hub.addProcessor(
      COUNTER.replace('const seen', `if (event.json().bad) { ${fault} }\nconst seen`),
    );
    await builtIn('average');
    await culprit.sendAll([{ Data: 0 }, { Data: 0, bad: true }, { Data: 0, ask: true }]);
    for (const device of others) await device.sendAll([...readings(8, 30), { Data: 30, ask: true }]);
    await hub.caughtUp(name);
    expect(await hub.deadLetters(name)).toMatchObject([
      { deviceId: culprit.id, body: { bad: true }, reason: expect.stringMatching(reason) },
    ]);
    expect(await culprit.commandBodies()).toEqual(['SEEN 1']);
    for (const device of others) expect((await device.commandBodies()).sort()).toEqual(['SEEN 8', 'SWITCH-ON']);
  });

  test.each([
    ['refuses connections', (server) => server.close().closeAllConnections(), /ECONNREFUSED/],
    ['answers with an error', (server) => (server.answer = (response) => response.writeHead(500).end()), /status 500/],
    ['never answers', (server) => (server.answer = () => {}), /deadline of 3 s/],
  ])('a service that %s makes it wait, though the events that do not call it succeed', async (_, fail, reason) => {
    const server = http.createServer((_, response) => server.answer(response));
    onTestFinished(() => server.close().closeAllConnections());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    const device = await hub.connectedDevice();
    const name = await hub.addProcessor(`export default { async processEvents(context, events) {
      for (const event of events) {
        const { n, calls } = event.json();
        const { status } = calls ? await fetch('http://127.0.0.1:${port}') : { status: 200 };
        if (status !== 200) throw new Error('status ' + status);
        context.sendCommand(event.deviceId, 'DID ' + n);
      }
    } };`);
    fail(server);
    const sentAtMs = Date.now();
    await device.sendAll(range(4).map((n) => ({ n, calls: n % 2 === 0 })));
    // The outage outlasts the time for which any failure is given the benefit of the doubt.
    await eventually(async () => {
      expect(await problemOf(name)).toMatch(reason);
      expect(Date.now() - sentAtMs).toBeGreaterThan(16_000);
    });
    server.answer = (response) => response.end();
    if (!server.listening) server.listen(port, '127.0.0.1');
    await commanded(device, ['DID 0', 'DID 1', 'DID 2', 'DID 3']);
    expect(await hub.deadLetters(name)).toEqual([]);
  });

  test.each([
    ['forgets', 'socket = undefined', 'socket.write(text)'],
    [
      'still uses',
      '',
      'await new Promise((done, fail) => socket.write(text, (error) => (error ? fail(error) : done())))',
    ],
  ])('one that %s a kept connection while its service is down waits', async (_, onClose, write) => {
    const server = net.createServer();
    onTestFinished(() => server.close());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    const [device, connected] = [await hub.connectedDevice(), once(server, 'connection')];
    const name = await hub.addProcessor(`import net from 'node:net';
      let socket;
      (function dial() {
        const next = net.connect(${port}, '127.0.0.1', () => (socket = next));
        next.resume().on('error', () => {}).on('close', () => { ${onClose}; setTimeout(dial, 500); });
      })();
      export default { async processEvents(context, events) {
        for (const event of events) {
          const text = String(event.json());
          if (text % 2 === 0) ${write};
          context.sendCommand(event.deviceId, 'DID ' + text);
        }
      } };`);
    const [socket] = await connected;
    server.close();
    await once(socket.end(), 'close');
    const sentAtMs = Date.now();
    await device.sendAll(range(4));
    await eventually(async () => {
      expect(await problemOf(name)).toMatch(/connections is broken|destroyed|ended/);
      expect(Date.now() - sentAtMs).toBeGreaterThan(4000);
    });
    server.on('connection', (each) => each.on('error', () => {}).resume()).listen(port, '127.0.0.1');
    await commanded(device, ['DID 0', 'DID 1', 'DID 2', 'DID 3']);
    expect(await hub.deadLetters(name)).toEqual([]);
  });

  test('a file that does not load makes the group wait and say why, until it is mended', async () => {
    const device = await hub.connectedDevice();
    const name = await hub.addProcessor('export default {', { extension: 'js' });
    await device.send({ ask: true });
    await eventually(async () => expect(await problemOf(name)).toMatch(new RegExp(`^Cannot load ${name}.js`)));
    write(`${name}.js`, 'export default function (context) { context.log(); }');
    await eventually(async () => expect(await problemOf(name)).toContain('has no processEvents method'));
    expect((await hub.cli('processor', 'list')).stdout).toContain('waiting');
    write(`${name}.js`, COUNTER);
    await commanded(device, ['SEEN 0']);
  });

  test('a dead letter is replayed to its own group alone, with its offset and arrival time', async () => {
    const device = await hub.connectedDevice();
    const source = `export default { processEvents(context, events) {
      for (const event of events) {
        if (context.settings.mended) context.sendCommand(event.deviceId, [event.offset, event.enqueuedTime, event.properties.k]);
        else context.deadLetter(event, 'not yet');
      }
    } };`;
    const [name, other] = [
      await hub.addProcessor(source),
      await hub.addProcessor(source, { settings: { mended: true } }),
    ];
    await device.send(Buffer.from([0xff]), 'k=v');
    await Promise.all([hub.caughtUp(name), hub.caughtUp(other)]);
    const [letter] = await hub.deadLetters(name);
    expect(letter).toMatchObject({ reason: 'not yet', bodyBase64: '/w==' });

    await hub.cli('processor', 'update', name, '--set', 'mended=true');
    expect((await hub.cli('dead-letter', 'replay', String(letter.id))).stdout).toBe('Replaying 1 dead letter.\n');
    await commanded(device, Array(2).fill([letter.offset, letter.enqueuedTime, 'v']));
    expect(await hub.deadLetters(name)).toEqual([]);
  });

  test('emitted events wait for their stream, and then reach it in order', async () => {
    const [device, stream] = [await hub.connectedDevice(), unique('doubled')];
    const source = `export default { processEvents(context, events) {
      for (const event of events) context.emit('${stream}', event.json() * 2, { properties: { by: event.deviceId } });
    } };`;
    const name = await hub.addProcessor(source);
    await device.sendAll(range(50));
    expect(await problemOf(name)).toContain(`Cannot emit to "${stream}". Create a stream`);
    await hub.cli('stream', 'create', stream);
    await device.sendAll(range(50).map((index) => 50 + index));
    const expected = range(100).map((index) => ({ body: index * 2, properties: { by: device.id } }));
    await eventually(async () => expect(await hub.get(`/api/streams/${stream}/events`)).toMatchObject(expected));
  });
});

describe('groups', () => {
  test('workers share the partitions evenly, and one left over is shown as idle', async () => {
    const [wide, stream] = [await builtIn('average'), unique('narrow')];
    await hub.post('/api/streams', { name: stream, partitions: 1 });
    const narrow = await hub.addProcessor(COUNTER, { stream });
    await eventually(async () => {
      const owners = (await hub.group(wide)).partitions.map(({ owner }) => owner);
      expect(owners.map((owner) => owner && owners.filter((other) => other === owner).length)).toEqual([2, 2, 2, 2]);
      expect((await hub.cli('group', 'show', narrow)).stdout).toContain('1 worker idle for want of partitions');
    });
  });

  test('a paused processor lags, and goes on with its state when resumed with new code', async () => {
    const [device, name] = [await hub.connectedDevice(), await hub.addProcessor(COUNTER)];
    await device.send({});
    await hub.caughtUp(name);
    await hub.cli('processor', 'pause', name);
    await device.sendAll([{}, { ask: true }]);
    const { partitions } = await hub.group(name);
    expect([partitions.map(({ owner }) => owner), partitions.map(({ lag }) => lag).sort()]).toEqual([
      Array(4).fill(null),
      [0, 0, 0, 2],
    ]);
    write(`${name}.mjs`, COUNTER.replace('SEEN', 'NOW'));
    await hub.cli('processor', 'resume', name);
    await commanded(device, ['NOW 2']);
  });

  test('a group moves to the start, a time and the end, and history commands nothing unless asked', async () => {
    const device = await hub.connectedDevice();
    await device.sendAll([{}, { ask: true }]);
    const name = await hub.addProcessor(only(device, COUNTER), { start: 'earliest' });
    const move = (to, more) => hub.request('POST', `/api/consumer-groups/${name}/move`, { to, ...more });
    const ask = async () => {
      await device.send({ ask: true });
      await hub.caughtUp(name);
      return device.commandBodies();
    };
    expect([await ask(), (await hub.group(name)).withheldCommands]).toEqual([['SEEN 1'], 1]);

    expect(await move('earliest')).toMatchObject({ status: 409, json: { remedy: expect.stringContaining('"reset"') } });
    await move('earliest', { state: 'keep' });
    expect(await ask()).toEqual(['SEEN 1', 'SEEN 2']);

    await move((await device.events()).at(-1).enqueuedTime, { state: 'reset', commandsFromHistory: true });
    expect(await ask()).toEqual(['SEEN 1', 'SEEN 2', 'SEEN 0', 'SEEN 0']);

    await hub.call('PATCH', `/api/processors/${name}`, { paused: true });
    await device.send({});
    expect((await move('latest')).json.partitions.map(({ lag }) => lag)).toEqual([0, 0, 0, 0]);
  });
});
