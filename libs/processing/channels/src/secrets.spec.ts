import { expect, test } from 'vitest';
import { HIDDEN, NewChannel } from '#core/api';
import { causeOf } from './causes.js';
import { withKeptSecrets } from './kept-secrets.js';

const channel = (target) => NewChannel.parse({ name: 'c', ...target });
const LOGIN = { url: 'smtp://mail.example', from: 'a@b.example', to: ['c@d.example'] };
const EMAIL = { email: { ...LOGIN, userName: 'u', password: 'frost' } };
const WEBHOOK = { webhook: { url: 'https://k3y.example/hooks/s3cret-path?sig=abc', headers: { a: 'one', b: 'two' } } };
const NTFY = { ntfy: { url: 'https://push.example/topic', token: 'tk_1' } };

test.each([
  [EMAIL, { email: { ...LOGIN, userName: 'u' } }, EMAIL],
  [EMAIL, { email: { ...LOGIN, userName: 'u', password: HIDDEN } }, EMAIL],
  [EMAIL, { email: LOGIN }, { email: LOGIN }],
  [WEBHOOK, { webhook: {} }, WEBHOOK],
  [
    WEBHOOK,
    { webhook: { url: HIDDEN, headers: { b: HIDDEN, c: 'new' } } },
    { webhook: { url: WEBHOOK.webhook.url, headers: { b: 'two', c: 'new' } } },
  ],
  [NTFY, { ntfy: {} }, NTFY],
  [NTFY, { ntfy: { token: null } }, { ntfy: { url: NTFY.ntfy.url } }],
])('change %# keeps the secrets that it leaves out or hides', (before, change, after) =>
  expect(withKeptSecrets('c', change, channel(before))).toEqual(channel(after)),
);

test.each([
  [{ slack: { url: HIDDEN } }, 'The channel has no slack.url to keep.'],
  [{ slack: {} }, 'slack.url: Expected an http or https address'],
  [{ webhook: { headers: { other: HIDDEN } } }, 'The channel has no webhook.headers.other to keep.'],
  [{ webhook: { url: 'https://other.example/' } }, 'The stored webhook.headers.a is not sent to another server.'],
])('no secret moves to another place by %j', (change, message) =>
  expect(() => withKeptSecrets('c', change, channel(WEBHOOK))).toThrow(message),
);

test.each([
  [WEBHOOK, `Cannot POST ${WEBHOOK.webhook.url}`, 'Cannot POST (hidden).'],
  [WEBHOOK, 'k3y.example has no /s3cret-path?sig=abc for one', '(hidden) has no /(hidden)(hidden) for (hidden).'],
  [EMAIL, `535 not frost, ${btoa('frost')} or ${btoa('\0u\0frost')}`, '535 not (hidden), (hidden) or (hidden).'],
  [{ telegram: { token: '1:abc', chatId: '2' } }, 'No /bot1:abc\r\n', 'No /bot(hidden)\\x0d\\n.'],
])('cause %# holds no secret', (target, said, cause) => expect(causeOf(new Error(said), channel(target))).toBe(cause));
