import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { publishCertificate } from '#clients/local-stack';
import { eventually, Mosquitto, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { connectTo, subscriber, troubled } from './clients.js';

/** The hub's settings let it reach this address of the machine, and no other. */
const ALLOWED = '127.0.0.2';

const hub = useSharedHub();
let root;
let policy;
let mosquitto;
let remote;

beforeEach(async () => {
  root = unique('t');
  policy = await hub.addClientPolicy({ publish: [`${root}/#`], subscribe: [`${root}/#`] });
  mosquitto = await Mosquitto.start();
  onTestFinished(() => mosquitto.stop());
  remote = await connectTo(mosquitto.port, {});
});

/** Stands between the hub and Mosquitto. It can be cut, can lose a SUBSCRIBE, and can act as a broker that has no MQTT 5. */
async function link({ refusesMqtt5 = false, pem = undefined } = {}) {
  const sockets = new Set();
  const state = { isCut: false, cut: () => ((state.isCut = true), sockets.forEach((socket) => socket.destroy())) };
  const serve = (near) => {
    sockets.add(near.on('error', () => {}));
    near.once('data', (connect) => {
      if (state.isCut) return near.destroy();
      if (refusesMqtt5 && connect[connect.indexOf('MQTT') + 4] === 5) return near.end(Buffer.of(0x20, 2, 0, 1));
      const far = net.connect(mosquitto.port, '127.0.0.1').on('error', () => {});
      sockets.add(far);
      far.write(connect);
      far.pipe(near);
      if (!state.losesSubscribe) return near.pipe(far);
      state.losesSubscribe = false;
      near.once('data', () => (near.destroy(), far.destroy()));
    });
  };
  const server = pem ? tls.createServer({ key: pem, cert: pem }, serve) : net.createServer(serve);
  await once(server.listen(0, ALLOWED), 'listening');
  onTestFinished(() => void (state.cut(), server.close()));
  return Object.assign(state, { url: `${pem ? 'mqtts' : 'mqtt'}://${ALLOWED}:${server.address().port}` });
}

async function addBridge(terms) {
  const bridge = { name: root, policy: policy.username, subscribe: [`${root}/up/#`], ...terms };
  await hub.post('/api/bridges', bridge);
  onTestFinished(() => hub.call('DELETE', `/api/bridges/${root}`));
  return bridge;
}

const stateIs = (state) => eventually(async () => expect(await hub.get(`/api/bridges/${root}`)).toMatchObject(state));
const carries = (count) =>
  eventually(async () => {
    const clients = await hub.get(`/api/mqtt/clients?policy=${policy.username}`);
    expect(Object.keys(clients.find(({ clientId }) => clientId === `bridge/${root}`).subscriptions)).toHaveLength(
      count,
    );
  });

test.each([false, true])(
  'it carries both ways, and what comes during an outage follows (only MQTT 3.1.1: %s)',
  async (refusesMqtt5) => {
    const [way, local] = [await link({ refusesMqtt5 }), await subscriber(hub, policy, `${root}/up/#`)];
    await remote.publish(`${root}/up/state`, 'retained', { retain: true });
    await remote.subscribe(`${root}/down`);
    await addBridge({ url: way.url, publish: [`${root}/down`] });
    expect((await local.hear()).payload).toBe('retained');
    await carries(1);
    await stateIs({ connected: true, problem: null });

    way.cut();
    await stateIs({ connected: false, problem: expect.stringContaining('connect') });
    expect((await hub.get('/api/overview')).bridges).toMatchObject([{ name: root, connected: false }]);
    for (const n of range(50)) await remote.publish(`${root}/up/${n % 3}`, `${n}`);
    await local.publish(`${root}/down`, 'command');
    way.isCut = false;
    expect((await local.hearUntil('49')).filter((payload) => payload !== 'retained')).toEqual(range(49).map(String));
    expect(await remote.hearUntil('command')).toEqual([]);
    expect((await (await subscriber(hub, policy, `${root}/up/state`)).hear()).retain).toBe(true);
  },
);

test('with the same filter both ways nothing comes back, and a change of filters ends the old ones', async () => {
  const local = await subscriber(hub, policy, `${root}/#`);
  await remote.subscribe(`${root}/#`);
  const bridge = await addBridge({ url: (await link()).url, subscribe: [`${root}/a`], publish: [`${root}/a`] });
  await mosquitto.logs(new RegExp(`tidegate-.* ${root}/a`));
  await carries(1);
  for (const [sender, payload] of [
    [remote, 'up'],
    [local, 'down'],
    [remote, 'end'],
  ]) {
    await sender.publish(`${root}/a`, payload);
    expect([await local.hearUntil(payload), await remote.hearUntil(payload)]).toEqual([[], []]);
  }
  await hub.call('PUT', `/api/bridges/${root}`, { ...bridge, subscribe: [`${root}/b`], publish: [] });
  await mosquitto.logs(new RegExp(`tidegate-.* ${root}/b`));
  await carries(0);
  for (const level of ['a', 'b']) await remote.publish(`${root}/${level}`, level);
  expect((await local.hearUntil('b')).filter((payload) => payload !== 'end')).toEqual([]);
});

test('a message that the hub must refuse holds up no other, and is noted', async () => {
  const local = await subscriber(hub, policy, `${root}/up/#`);
  await addBridge({ url: (await link({ refusesMqtt5: true })).url });
  await mosquitto.logs(new RegExp(`tidegate-.* ${root}/up`));
  await remote.publish(`${root}/up/${'long'.repeat(300)}`, 'refused');
  await remote.publish(`${root}/up/a`, 'next');
  expect(await local.hearUntil('next')).toEqual([]);
  await troubled(hub, policy, /A topic has 1 to 1024 bytes/);
});

test.each([false, true])(
  'a message that is too large is passed over, and is its problem (only MQTT 3.1.1: %s)',
  async (refusesMqtt5) => {
    const [way, local] = [await link({ refusesMqtt5 }), await subscriber(hub, policy, `${root}/up/#`)];
    await addBridge({ url: way.url });
    await mosquitto.logs(new RegExp(`tidegate-.* ${root}/up`));
    way.cut();
    await stateIs({ connected: false });
    // More than Mosquitto has in flight, so each must be acknowledged.
    for (let n = 0; n < 21; n++) await remote.publish(`${root}/up/image`, Buffer.alloc(1_200_000));
    await remote.publish(`${root}/up/a`, 'next');
    way.isCut = false;
    expect(await local.hearUntil('next')).toEqual([]);
    await stateIs({ connected: true, problem: expect.stringMatching(/passed over .*up\/image" had 120000\d bytes/) });
    await troubled(hub, policy, /up\/image" had/);
  },
);

test('it subscribes again if the other broker has lost its session, until that has heard it', async () => {
  const [way, local] = [await link({ refusesMqtt5: true }), await subscriber(hub, policy, `${root}/up/#`)];
  await remote.publish(`${root}/up/state`, 'retained', { retain: true });
  await addBridge({ url: way.url });
  expect((await local.hear()).payload).toBe('retained');
  const whileCut = async (act) => {
    way.cut();
    await stateIs({ connected: false });
    await act();
    way.isCut = false;
    await stateIs({ connected: true });
  };
  await whileCut(() => remote.publish(`${root}/up/a`, 'queued'));
  await local.hearUntil('queued');
  await remote.publish(`${root}/up/a`, 'live');
  expect(await local.hearUntil('live')).not.toContain('retained');

  await whileCut(async () => {
    await mosquitto.stop();
    mosquitto = await Mosquitto.start();
    await (await connectTo(mosquitto.port, {})).publish(`${root}/up/state`, 'anew', { retain: true });
    way.losesSubscribe = true;
  });
  expect((await local.hear()).payload).toBe('anew');
});

test('over TLS it connects only once it has the CA of the other broker', async () => {
  const folder = hub.folder.path(root);
  await publishCertificate({ host: [ALLOWED] }, { secrets: folder, tls: folder });
  const [pem, ca] = ['server.pem', 'ca.pem'].map((name) => fs.readFileSync(`${folder}/${name}`, 'utf8'));
  const local = await subscriber(hub, policy, `${root}/up/#`);
  await remote.publish(`${root}/up/state`, 'retained', { retain: true });
  const bridge = await addBridge({ url: (await link({ pem })).url });
  await stateIs({ connected: false, problem: expect.stringContaining('certificate') });
  await hub.call('PUT', `/api/bridges/${root}`, { ...bridge, ca });
  expect((await local.hear()).payload).toBe('retained');
});

test('a broker that refuses it is named as the cause', async () => {
  const server = net.createServer((socket) =>
    socket.on('error', () => {}).once('data', () => socket.end(Buffer.of(0x20, 3, 0, 0x86, 0))),
  );
  await once(server.listen(0, ALLOWED), 'listening');
  onTestFinished(() => void server.close());
  await addBridge({ url: `mqtt://${ALLOWED}:${server.address().port}`, userName: 'old', password: unique('secret') });
  await stateIs({ problem: expect.stringContaining('refused the user name or password') });
  expect((await hub.cli('bridge', 'list')).stdout).toMatch(/not connected .*refused the user name/);
});

test.each([
  [() => ({ url: `mqtt://127.0.0.1:${mosquitto.port}` }), /A bridge may not reach 127\.0\.0\.1/],
  [() => ({ url: `http://${ALLOWED}` }), /mqtt:\/\/HOST/],
  [() => ({ subscribe: ['#'] }), /may not publish to all of that/],
  [() => ({ subscribe: [] }), /would carry nothing/],
  [() => ({ policy: 'none' }), /no policy "none"/],
  [() => ({ ca: 'text' }), /no certificate/],
])('a bridge that could not work is refused: %#', async (terms, cause) => {
  const bridge = {
    name: root,
    url: `mqtt://${ALLOWED}`,
    policy: policy.username,
    subscribe: [`${root}/#`],
    ...terms(),
  };
  expect(await hub.request('POST', '/api/bridges', bridge)).toMatchObject({
    status: 400,
    json: { detail: expect.stringMatching(cause) },
  });
});
