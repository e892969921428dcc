import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import type { SMTPTransportOptions } from 'nodemailer';
import type { ChannelTarget } from '#core/api';
import { errorText, sentence, TidegateError } from '#core/base';
import { PartlyTaken, Refusal } from '#streams/outbox';
import { messageOf } from '../messages/message.js';
import type { Sending, Target } from './target.js';

type Email = ChannelTarget<'email'>;

export const MAIL_MS = 20_000;

/** By request, these recipients need no further try while the server defers another, as greylisting does. */
const settled = new Map<string, Record<'taken' | 'refused', string[]>>();
const MOST_REMEMBERED = 1000;

const invalid = (member: string, message: string) =>
  new TidegateError('channel.invalid', message, undefined, { member: `email.${member}` });

export const email: Target<'email'> = {
  unitOf: () => 'message',
  urlOf: ({ url }) => url,

  check({ userName, password, ca }) {
    if (password && !userName) throw invalid('userName', 'A password needs a user name.');
    if (userName && !password) throw invalid('password', 'A user name needs a password.');
    try {
      if (ca !== undefined) new X509Certificate(ca);
    } catch {
      throw invalid('ca', 'The CA is no certificate in PEM.');
    }
  },

  async send(target, sending) {
    const signal = AbortSignal.timeout(MAIL_MS);
    const { requestId } = sending;
    const before = settled.get(requestId) ?? { taken: [], refused: [] };
    const recipients = target.to.filter((each) => !before.taken.includes(each));
    if (recipients.length === 0) return void settled.delete(requestId);
    const { rejectedErrors = [] } = await deliver(target, recipients, sending, signal).catch((error: unknown) => {
      throw signal.aborted ? new Error(`No answer came within ${MAIL_MS / 1000} s.`) : explained(error);
    });
    const rejected = (isForGood: boolean) =>
      recipients.filter((each) =>
        rejectedErrors.some(
          ({ recipient, responseCode = 0 }) =>
            recipient?.toLowerCase() === each.toLowerCase() && responseCode >= 500 === isForGood,
        ),
      );
    const deferred = rejected(false);
    const refused = [...before.refused, ...rejected(true)];
    settled.delete(requestId);
    if (deferred.length > 0) {
      if (settled.size >= MOST_REMEMBERED) settled.clear();
      settled.set(requestId, { refused, taken: target.to.filter((each) => !deferred.includes(each)) });
      throw new Error(`The server will not take it for ${deferred.join(', ')} yet.`);
    }
    if (refused.length > 0) throw new PartlyTaken(`The server refused ${refused.join(', ')}. The others have it.`);
  },
};

async function deliver(
  target: Email,
  recipients: string[],
  { wording, notices, addresses, requestId }: Sending,
  signal: AbortSignal,
) {
  // Most hubs send no e-mail, and need not hold the library in memory.
  const { createTransport } = await import('nodemailer');
  const { from, to } = target;
  const { title, text } = messageOf(wording, notices);
  const options = optionsOf(target);
  const lookup: net.LookupFunction = (_host, _options, found) => found(null, addresses);
  const connection = net.connect({ host: options.host, port: options.port, lookup, signal }).on('error', () => {});
  try {
    await once(connection, 'connect');
    return await createTransport({ ...options, connection }).sendMail({
      from,
      to,
      envelope: { from, to: recipients },
      subject: title,
      text,
      messageId: `<${requestId}@${from.slice(from.indexOf('@') + 1)}>`,
      headers: { 'Auto-Submitted': 'auto-generated' },
      signal,
    });
  } finally {
    connection.destroy();
  }
}

/** Where no password or CA asks for more, it takes whatever TLS the server offers, as mail servers do among themselves. */
function optionsOf({ url, userName, password, ca, insecure = false }: Email) {
  const { protocol, hostname, port } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  const secure = protocol === 'smtps:';
  const isVerified = !insecure && (secure || password !== undefined || ca !== undefined);
  return {
    host,
    port: Number(port) || (secure ? 465 : 587),
    secure,
    requireTLS: isVerified,
    opportunisticTLS: !isVerified,
    tls: { host, ca, rejectUnauthorized: isVerified },
    auth: password === undefined ? undefined : { user: userName, pass: password },
  } satisfies SMTPTransportOptions;
}

function explained(error: unknown): unknown {
  const { code, command, responseCode = 0 } = error as { code?: string; command?: string; responseCode?: number };
  const cause = sentence(errorText(error));
  // An earlier step is about the login, the sender or the recipients, which a change of the channel can mend.
  if (code === 'EMESSAGE' && responseCode >= 500) return new Refusal(cause);
  if (command === 'STARTTLS' || /certificate/i.test(cause))
    return new Error(`It has no TLS that can be verified, so nothing was sent. ${cause}`);
  return error;
}
