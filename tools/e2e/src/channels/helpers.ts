import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { onTestFinished } from 'vitest';
import { querySql, range, unique } from '#testing';

const NOTICE = {
  ...{ notice: 'raised', rule: 'warm', state: 'active', severity: 'major', message: 'Temp is -12.5, above -18' },
  ...{ beganAt: '2030-01-31T07:00:00.000Z', raisedAt: '2030-01-31T07:10:00.000Z', clearedAt: null, peak: -11 },
};

export const noticesOf = (count, members = {}, first = 0) =>
  range(count).map((n) => ({ ...NOTICE, id: first + n, deviceId: `f${first + n}`, ...members }));

/** The channel is deleted when the test ends. It is not told of the troubles that other tests cause. */
export async function addChannel(hub, terms) {
  const name = unique('channel');
  const route = `/api/channels/${name}`;
  await hub.post('/api/channels', { name, hubAlarms: false, ...terms });
  onTestFinished(() => hub.request('DELETE', route));
  return {
    name,
    route,
    status: () => hub.get(route),
    test: () => hub.request('POST', `${route}/test`),
    change: (change) => hub.call('PUT', route, { hubAlarms: false, ...change }),
    /** Stores notices as alarms do, with text that no rule would give. */
    tell(notices) {
      const batches = range(Math.ceil(notices.length / 100)).map((at) => notices.slice(at * 100, at * 100 + 100));
      return querySql(
        hub.status.databaseUrl,
        `INSERT INTO outbox (kind, origin, destination, channel, target, payload, items)
         SELECT 'channel', 'alarms', $1, $1, 'null', convert_to(batch, 'UTF8'), json_array_length(batch::json)
         FROM unnest($2::text[]) batch RETURNING pg_notify('outbox', '')`,
        [name, batches.map((batch) => JSON.stringify(batch))],
      );
    },
  };
}

/** It takes the password "frost", has no mailbox for "nobody", and refuses a message that says "spam". */
export async function mailServer(options = {}) {
  const mails = [];
  const logins = [];
  const refusal = (message, responseCode) => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 100,
    onAuth({ username, password }, { secure }, done) {
      logins.push({ password, secure });
      done(password === 'frost' ? null : refusal(`${password} is wrong`, 535), { user: username });
    },
    onRcptTo: ({ address }, _, done) => done(address.startsWith('nobody') ? refusal('No such user', 550) : null),
    async onData(stream, { envelope }, done) {
      const [head, body] = (await text(stream)).split(/\r\n\r\n(.*)/s);
      if (body.includes('spam')) return done(refusal('It looks like spam', 554));
      const headers = Object.fromEntries(head.split(/\r\n(?![ \t])/).map((line) => line.split(/: ?(.*)/s, 2)));
      mails.push({ headers, text: decoded(body, headers), to: envelope.rcptTo.map(({ address }) => address) });
      done();
    },
    ...options,
  }).on('error', () => {});
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => void server.close());
  const url = `${options.secure ? 'smtps' : 'smtp'}://127.0.0.2:${server.server.address().port}`;
  return { mails, logins, email: { url, from: 'hub@example.com', to: ['on-call@example.com'] } };
}

function decoded(body, headers) {
  const isQuoted = headers['Content-Transfer-Encoding'] === 'quoted-printable';
  const plain = isQuoted ? decodeURIComponent(body.replaceAll('=\r\n', '').replaceAll('=', '%')) : body;
  return plain.replaceAll('\r\n', '\n').trimEnd();
}
