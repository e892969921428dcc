import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, issueFor, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { subscriber } from '../broker/clients.js';
import { receiver } from '../receiver.js';
import { addChannel, mailServer, noticesOf } from './helpers.js';

const hub = useSharedHub();
const LOGIN = { userName: 'hub', password: 'frost' };
const MARKUP = '<!channel> <b>&</b> *x* [a](b) @all {{DATE(1)}} "\\ \r\nBcc: eve@example.com';

const expectStatus = (channel, status) => eventually(async () => expect(await channel.status()).toMatchObject(status));

test('a webhook gets every notice in order, through a failure that shows everywhere and a change of its address', async () => {
  const [failing, working] = [await receiver((response) => response.writeHead(503).end()), await receiver()];
  const channel = await addChannel(hub, { webhook: { url: failing.url, headers: { authorization: 'Bearer t' } } });
  const notices = noticesOf(1050);
  await channel.tell(notices);
  const problem = 'It has not taken 1050 notices. It answered 503.';
  await expectStatus(channel, { waiting: 1050, problem, lastSentAt: null });
  expect((await hub.get('/api/overview')).channels).toContainEqual(expect.objectContaining({ problem }));
  expect((await hub.cli('status')).stdout).toContain(`The channel ${channel.name} is failing. ${problem}`);
  expect(await channel.test()).toMatchObject({ status: 502, json: { detail: expect.stringMatching(/answered 503/) } });

  await expect(channel.change({ webhook: { url: working.url } })).rejects.toThrow('not sent to another server');
  await channel.change({ webhook: { url: working.url, headers: { authorization: 'Bearer t' } } });
  await expectStatus(channel, { waiting: 0, problem: null, lastSentAt: expect.any(String) });
  const byKey = new Map(working.requests.map(({ headers, body }) => [headers['idempotency-key'], JSON.parse(body)]));
  expect([...byKey.values()].flat()).toEqual(notices);
  const { authorization, 'idempotency-key': key } = working.requests[0].headers;
  expect([authorization, key]).toEqual(['Bearer t', failing.requests[0].headers['idempotency-key']]);
});

test('a notice that is refused holds up no other, and is trouble until it is sent again', async () => {
  let isPicky = true;
  const taken = [];
  const { url } = await receiver((response, body) => {
    const { device } = JSON.parse(body);
    if (isPicky && device === 'f1') response.writeHead(422);
    else taken.push(JSON.parse(body));
    response.end();
  });
  const template = '{"device": "{deviceId}", "peak": "{peak}", "text": "Look: {message}"}';
  const channel = await addChannel(hub, { webhook: { url }, template });
  await channel.tell(noticesOf(4, { message: `${MARKUP}\0` }));
  await expectStatus(channel, { waiting: 0, undelivered: 1, problem: 'The hub gave up on 1 notice. It answered 422.' });
  expect(taken).toEqual(['f0', 'f2', 'f3'].map((device) => ({ device, peak: -11, text: `Look: ${MARKUP}\0` })));
  expect((await hub.cli('channel', 'undelivered', channel.name)).stdout).toMatch(/raised +warm +f1 .* answered 422/);

  isPicky = false;
  expect(await hub.post(`${channel.route}/undelivered/resend`)).toEqual({ count: 1 });
  await expectStatus(channel, { waiting: 0, undelivered: 0, problem: null });
  expect(taken.at(-1).device).toBe('f1');
});

test("a first e-mail leaves alone, a flood is a digest, and a device's text is no header", async () => {
  const { mails, email } = await mailServer({ disabledCommands: ['STARTTLS'] });
  const channel = await addChannel(hub, { email, timeZone: 'Europe/Berlin' });
  await channel.tell(noticesOf(1, { deviceId: MARKUP }));
  await eventually(() => expect(mails).toHaveLength(1));
  const [{ headers, text, to }] = mails;
  expect([to, headers.Bcc, headers['Content-Type']]).toEqual([email.to, undefined, 'text/plain; charset=utf-8']);
  expect(text.split('\n')).toEqual([
    `Alarm (major): warm on ${MARKUP.replace('\r\n', '\\x0d\\n')}`,
    'Temp is -12.5, above -18',
    'Since 31 Jan 2030, 08:00:00 CET',
  ]);

  await channel.tell(noticesOf(10_000, {}, 1));
  await expectStatus(channel, { waiting: 0, problem: null });
  expect(mails.slice(1).map((mail) => mail.headers.Subject)).toEqual(['Alarms: 10,000 raised']);
  expect(mails[1].text).toMatch(/warm on f1 · .*warm on f10 · .*And 9,990 more/s);
});

test('a password goes only over TLS that is verified, unless the channel says otherwise', async () => {
  const { pem } = await issueFor('127.0.0.2');
  const stranger = await issueFor('127.0.0.3');
  const plain = { disabledCommands: ['STARTTLS'] };
  for (const [options, terms, secure] of [
    [pem, { ca: pem.cert }, true],
    [{ ...pem, secure: true }, { ca: pem.cert }, true],
    [pem, { insecure: true }, true],
    [plain, { insecure: true }, false],
    [pem, {}],
    [{ ...pem, secure: true }, {}],
    [stranger.pem, { ca: stranger.pem.cert }],
    [plain, {}],
  ]) {
    const { mails, logins, email } = await mailServer(options);
    const { status, json } = await (await addChannel(hub, { email: { ...email, ...LOGIN, ...terms } })).test();
    expect
      .soft({ status, logins, mails: mails.length, detail: json.detail })
      .toEqual(
        secure === undefined
          ? { status: 502, logins: [], mails: 0, detail: expect.stringContaining('no TLS that can be verified') }
          : { status: 200, logins: [{ password: 'frost', secure }], mails: 1 },
      );
  }
});

test('a refused recipient or message is trouble, and nobody gets it twice', async () => {
  const { mails, email } = await mailServer();
  const partly = await addChannel(hub, { email: { ...email, to: [...email.to, 'nobody@example.com'] } });
  const refused = await addChannel(hub, { email });
  await Promise.all([partly.tell(noticesOf(1)), refused.tell(noticesOf(150, { message: 'spam' }))]);
  await expectStatus(partly, { undelivered: 1, problem: expect.stringMatching(/refused nobody@example.com/) });
  await expectStatus(refused, { waiting: 0, undelivered: 150, problem: expect.stringMatching(/554 It looks like/) });
  expect(mails.map(({ to }) => to)).toEqual([email.to]);
  expect(await hub.call('DELETE', `${refused.route}/undelivered`)).toEqual({ count: 150 });
  expect((await refused.status()).problem).toBeNull();
});

test('a recipient that the server defers is tried again', async () => {
  const late = 'late@example.com';
  let tries = 0;
  const deferral = Object.assign(new Error('Try later'), { responseCode: 450 });
  const { mails, email } = await mailServer({
    onRcptTo: ({ address }, _, done) => done(address === late && tries++ === 0 ? deferral : null),
  });
  const channel = await addChannel(hub, { email: { ...email, to: [...email.to, late] } });
  await channel.tell(noticesOf(1));
  await expectStatus(channel, { waiting: 0, undelivered: 0 });
  expect(mails.flatMap(({ to }) => to)).toEqual(expect.arrayContaining([...email.to, late]));
});

test("each service gets its own form, in which a device's text is no markup", async () => {
  const { url, port, requests } = await receiver();
  const server = `http://127.0.0.2:${port}`;
  const sentTo = async (target) => {
    const channel = await addChannel(hub, { ...target, template: '{deviceId}\n{message}' });
    await channel.tell(noticesOf(1, { message: MARKUP, severity: 'critical' }));
    await expectStatus(channel, { waiting: 0 });
    const { path, headers, body } = requests.pop();
    return { path, authorization: headers.authorization, ...JSON.parse(body) };
  };
  const said = MARKUP.replace('\r\n', '\\x0d\\n').replaceAll('@', '@\u2060');

  const slack = await sentTo({ slack: { url } });
  expect(slack).toMatchObject({ path: '/hook', mrkdwn: false, unfurl_links: false });
  expect(slack.text).toMatch(/^f0\n&lt;!channel&gt; &lt;b&gt;&amp;&lt;\/b&gt; \*x\* [^<>]*$/);

  const { type, attachments } = await sentTo({ teams: { url } });
  expect([type, attachments[0].contentType]).toEqual(['message', 'application/vnd.microsoft.card.adaptive']);
  expect(attachments[0].content.body).toMatchObject(
    ['f0', said.replace('{{', '{\u2060{')].map((text) => ({ inlines: [{ type: 'TextRun', text }] })),
  );

  expect(await sentTo({ telegram: { server, token: '12:abc', chatId: '-100' } })).toEqual({
    path: '/bot12:abc/sendMessage',
    chat_id: '-100',
    text: `f0\n${said}`,
    link_preview_options: { is_disabled: true },
  });

  expect(await sentTo({ ntfy: { url: `${server}/push/cold`, token: 'tk_1' } })).toEqual({
    path: '/push/',
    authorization: 'Bearer tk_1',
    topic: 'cold',
    title: 'f0',
    message: said,
    priority: 5,
  });
});

test("notices wait while a service blames the channel, and the problem has the service's words", async () => {
  const answer = JSON.stringify({ ok: false, description: 'Bad Request: chat not found' });
  const { port, requests } = await receiver((response) => response.writeHead(400).end(answer));
  const telegram = { server: `http://127.0.0.2:${port}`, token: '12:abc', chatId: '5' };
  const channel = await addChannel(hub, { telegram });
  await channel.tell(noticesOf(2));
  await eventually(() => expect(requests.length).toBeGreaterThan(4));
  expect(await channel.status()).toMatchObject({
    undelivered: 0,
    problem: 'It has not taken 2 notices. It answered 400: Bad Request: chat not found.',
  });
});

test('subscribers of an MQTT topic get every notice', async () => {
  const topic = `${unique('plant')}/alarms`;
  const client = await subscriber(hub, await hub.addClientPolicy(), topic);
  const channel = await addChannel(hub, { mqtt: { topic } });
  const notices = noticesOf(250);
  await channel.tell(notices);
  await expectStatus(channel, { waiting: 0 });
  await channel.change({ mqtt: { topic }, template: '{notice} of {deviceId}' });
  expect((await channel.test()).status).toBe(200);
  expect((await client.hearUntil('test of test-device')).map((payload) => JSON.parse(payload))).toEqual(notices);
});

test('bad terms are refused with their cause, and no target may be an address of the hub', async () => {
  const { url, port, requests } = await receiver(undefined, { host: '127.0.0.1' });
  const email = { url: `smtp://127.0.0.1:${port}`, from: 'hub@example.com', to: ['on-call@example.com'] };
  const mqtt = { topic: 'alarms' };
  const OWN = /own addresses.*TIDEGATE_WEBHOOK_ALLOW/;
  for (const [terms, cause] of [
    [{}, /exactly one of email/],
    [{ mqtt, slack: { url } }, /exactly one of email/],
    [{ mqtt, template: '{devise}' }, /unknown placeholder \{devise\}/],
    [{ mqtt, template: '{deviceID}' }, /Did you mean "deviceId"/],
    [{ mqtt, timeZone: 'Mars' }, /timeZone: Expected a zone/],
    [{ webhook: { url }, template: 'Alarm {rule}' }, /not JSON/],
    [{ email: { ...email, to: ['a@b.example\r\nBcc: c@d.example'] } }, /to.0: Expected an address/],
    [{ email: { ...email, password: 'x' } }, /needs a user name/],
    [{ email }, OWN],
    ...['webhook', 'slack', 'teams', 'ntfy'].map((type) => [{ [type]: { url } }, OWN]),
    [{ telegram: { server: url, token: '1:a', chatId: '1' } }, OWN],
  ]) {
    const { status, json } = await hub.request('POST', '/api/channels', { name: unique('bad'), ...terms });
    expect.soft([status, `${json.detail} ${json.remedy}`]).toEqual([400, expect.stringMatching(cause)]);
  }
  expect(requests).toEqual([]);
});

test('secrets from a file or the command line work, stay through changes, and are shown nowhere', async () => {
  const [hook, mail, secret] = [unique('hook'), unique('mail'), unique('secret')];
  onTestFinished(() => Promise.all([hook, mail].map((name) => hub.request('DELETE', `/api/channels/${name}`))));
  const { url, requests } = await receiver();
  const { email } = await mailServer();
  const shown = [];
  const cli = async (...words) => {
    const { code, stdout, stderr } = await hub.cli(...words);
    shown.push(stdout, stderr);
    return { code, said: stdout + stderr };
  };
  const file = path.join(hub.data, `${hook}.yaml`);
  const apply = (target) => {
    writeFileSync(file, `channels:\n  - name: ${hook}\n    hubAlarms: false\n    webhook: ${JSON.stringify(target)}\n`);
    return cli('apply', file);
  };
  expect(await apply({ url: `${url}/${secret}-old` })).toMatchObject({ code: 0 });
  expect((await apply({ url: `${url}/${secret}`, headers: { key: secret } })).said).toMatch(/webhook\.url/);
  expect(await cli('channel', 'update', hook, '--time-zone', 'Asia/Tokyo')).toMatchObject({ code: 0 });
  expect(await cli('channel', 'test', hook)).toMatchObject({ code: 0 });
  expect(requests).toMatchObject([{ path: `/hook/${secret}`, headers: { key: secret } }]);
  expect(JSON.parse(requests[0].body)).toMatchObject([{ notice: 'test' }]);

  const flags = `--email ${email.to} --from ${email.from} --smtp ${email.url} --user-name hub --password ${secret}`;
  await cli('channel', 'create', mail, ...flags.split(' '), '--insecure', '--no-hub-alarms');
  expect(await cli('channel', 'test', mail)).toEqual({ code: 1, said: expect.stringContaining('(hidden) is wrong') });
  expect((await cli('channel', 'list')).said).toMatch(new RegExp(`${mail} +email +on-call@example.com`));

  const { file: exported } = await hub.get('/api/export');
  const again = await hub.post('/api/apply', { file: { channels: exported.channels }, dryRun: true });
  expect(again.changes).toEqual([]);
  for (const route of ['/api/channels', '/api/export?secrets=true', '/api/audit', '/api/overview'])
    shown.push((await hub.request('GET', route)).text);
  const logs = path.join(hub.data, 'logs');
  shown.push(...readdirSync(logs).map((name) => readFileSync(path.join(logs, name), 'utf8')));
  expect(shown.filter((text) => text.includes(secret))).toEqual([]);
});
