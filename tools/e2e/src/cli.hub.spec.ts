import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, eventually, run, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();

function start(...args) {
  const child = spawn(process.execPath, [BIN, ...args, '--data', hub.data]);
  onTestFinished(() => child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  return Object.assign(child, { prints: (pattern) => eventually(() => expect(output).toMatch(pattern)) });
}

test('the simulator sends readings, follows the arrow keys, shows commands and stops cleanly', async () => {
  const device = await hub.addDevice();
  const simulator = start('simulate', device.id, '--rate', '20');
  await simulator.prints(/"Data":20/);
  simulator.stdin.write('\x1b[A\x1b[A\x1b[A');
  await simulator.prints(/"Data":23/);
  simulator.stdin.write('\x1b[B');
  await simulator.prints(/"Data":23.*"Data":22/s);
  await device.command({ body: 'SWITCH-ON' });
  await simulator.prints(/^received SWITCH-ON$/m);
  simulator.kill('SIGINT');
  expect(await once(simulator, 'exit')).toEqual([0, null]);
  expect((await device.events())[1].body).toEqual({
    DeviceId: device.id,
    Index: 1,
    Data: expect.any(Number),
    Date: expect.stringMatching(/Z$/),
  });
});

test('a fleet is created and connected', async () => {
  const prefix = unique('fleet');
  await start('simulate', prefix, '--devices', '12', '--rate', '5').prints(/12 of 12 connected, [1-9]\d* readings/);
  await eventually(async () =>
    expect(await hub.get(`/api/streams/telemetry/events?deviceId=${prefix}-12`)).not.toEqual([]),
  );
});

test('tail shows events as they arrive', async () => {
  const device = await hub.connectedDevice();
  await device.send('before');
  const tail = start('tail', '--device', device.id, '--limit', '1');
  const exit = once(tail, 'exit');
  await tail.prints(/Following/);
  await device.send('live\x1b[2J');
  await tail.prints(new RegExp(`stop.\\n\\S+Z ${device.id} live\\\\x1b\\[2J\\n$`));
  expect(await exit).toEqual([0, null]);
});

test('tail shows every digit of a number', async () => {
  const device = await hub.connectedDevice();
  await device.send('{"serial":9007199254740993}');
  const { stdout } = await hub.cli('tail', '--device', device.id, '--from', 'earliest', '--limit', '1');
  expect(stdout).toContain('{"serial":9007199254740993}');
});

test('each kind of thing can be created, listed, shown and deleted', async () => {
  const kinds = {
    device: [],
    policy: ['--permissions', 'DataRead,Manage'],
    stream: [],
    group: [],
    processor: ['--module', 'average'],
  };
  for (const [kind, options] of Object.entries(kinds)) {
    const name = unique(kind);
    expect(await hub.cli(kind, 'create', name, ...options)).toMatchObject({ code: 0, stderr: '' });
    expect((await hub.cli(kind, 'list')).stdout).toContain(name);
    expect((await hub.cli(kind, 'show', name)).stdout).toContain(name);
    expect(Object.values(JSON.parse((await hub.cli(kind, 'show', name, '--json')).stdout))).toContain(name);
    expect((await hub.cli(kind, 'delete', name)).code).toBe(0);
    expect(await hub.cli(kind, 'show', name)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`"${name}". See \`tidegate ${kind} list\`.`),
    });
  }
});

test('a token from the CLI connects, and the CLI tells why a connection ended', async () => {
  const device = await hub.addDevice();
  await device.connect({ password: (await hub.cli('device', 'token', device.id)).stdout.trim() });
  await hub.cli('device', 'rotate', device.id);
  await eventually(async () =>
    expect((await hub.cli('device', 'show', device.id)).stdout).toMatch(/unauthorized +Its access ended/),
  );
});

test('it finds a hub by its address and a connection string', async () => {
  const env = {
    TIDEGATE_URL: `https://localhost:${hub.status.ports.https}`,
    TIDEGATE_CONNECTION_STRING: hub.status.ownerConnectionString,
  };
  const list = (more) => run(process.execPath, [BIN, 'stream', 'list'], { env: { ...env, ...more } });
  expect(await list()).toMatchObject({ code: 1, stderr: expect.stringContaining('NODE_EXTRA_CA_CERTS') });
  expect((await list({ NODE_EXTRA_CA_CERTS: hub.status.caFile })).stdout).toContain('telemetry');
});

test.each([
  ['post Readings absent.csv', /^There is no file "absent.csv"/],
  ['sql check examples', /^examples is a folder/],
  ['policy create p --permissions read', /^permissions.0: .*DataRead/],
  ['device create a+b', /^deviceId: Use up to/],
  ['command send dev1 ON --ttl 1h', /--ttl.*Expected a whole number/],
])('`%s` fails with its cause', async (line, cause) =>
  expect(await hub.cli(...line.split(' '))).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) }),
);

test('the demo leaves the commands that its own rule did not send', async () => {
  const device = await hub.addDevice('dev1');
  await device.command({ body: 'OPEN-DOOR' });
  const waiting = await device.commandStates();
  hub.defined.push('DemoReadings', 'DemoFreezers');
  await start('demo').prints(/dev1 has 1 waiting command.*simulate dev1 --take-commands.*sent.*sent/s);
  expect(await device.commandStates()).toEqual(waiting);
});
