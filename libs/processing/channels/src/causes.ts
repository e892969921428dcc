import { CHANNEL, HIDDEN, slotsOf, type NewChannel } from '#core/api';
import { errorText, plainText, sentence } from '#core/base';

const MOST_LENGTH = 400;
/** A header's value such as `1` is no secret, and hiding it would garble a status. */
const NO_SECRET = /^\d{0,3}$/;
const NETWORK_FAULTS: Partial<Record<string, string>> = {
  ECONNREFUSED: 'The connection was refused',
  ECONNRESET: 'The connection was cut',
  EHOSTUNREACH: 'Its host cannot be reached',
  ENETUNREACH: 'Its network cannot be reached',
  ETIMEDOUT: 'Its host does not answer',
  ENOTFOUND: "Its host's name is not known",
  EAI_AGAIN: "Its host's name cannot be looked up",
};

/** Says why a try has failed. Errors quote addresses, and a server may repeat what it was sent. */
export function causeOf(error: unknown, channel: NewChannel): string {
  const { code = '' } = error as { code?: string };
  const known = NETWORK_FAULTS[code];
  return known ? `${known} (${code}).` : sentence(plainText(concealed(errorText(error), channel), MOST_LENGTH));
}

export function concealed(text: string, channel: NewChannel): string {
  const secrets = slotsOf({ kind: CHANNEL, body: channel }, 'secret').flatMap(({ holder, member }) => {
    const value = holder[member];
    if (typeof value !== 'string') return [];
    return member === 'url' && URL.canParse(value) ? partsOf(value) : [value, ...encodingsOf(value, channel)];
  });
  const longestFirst = secrets.filter((secret) => !NO_SECRET.test(secret)).sort((a, b) => b.length - a.length);
  return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
}

/** Some services have the secret in the host's name, and others in the last segment. */
function partsOf(url: string): string[] {
  const { hostname, pathname, search, password } = new URL(url);
  const last = pathname.slice(pathname.lastIndexOf('/') + 1);
  return [url, hostname.replace(/^\[|\]$/g, ''), search, password, ...(last.length >= 8 ? [last] : [])];
}

/** These are how SMTP's LOGIN and PLAIN send a password. */
const encodingsOf = (secret: string, { email }: NewChannel) =>
  email ? [secret, `\0${email.userName}\0${secret}`].map((sent) => Buffer.from(sent).toString('base64')) : [];
