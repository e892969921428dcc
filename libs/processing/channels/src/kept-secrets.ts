import { CHANNEL, channelTypeOf, HIDDEN, NewChannel, slotsOf, type ChannelChange, type Path } from '#core/api';
import { parseInput, TidegateError, type JsonObject } from '#core/base';

const valueAt = (document: unknown, path: Path) =>
  path.reduce((value, step) => (value as JsonObject | undefined)?.[step], document);

/** Gives the whole channel. A secret that the change leaves out or hides is the one that the channel had before. */
export function withKeptSecrets(name: string, change: ChannelChange, before?: NewChannel): NewChannel {
  const type = channelTypeOf(change);
  const { url, token, headers, password }: JsonObject = before?.[type] ?? {};
  const kept = {
    email: change.email?.userName === undefined ? {} : { password },
    slack: { url },
    teams: { url },
    telegram: { token },
    ntfy: { url, token },
    webhook: { url, headers },
    mqtt: {},
  }[type];
  const body = structuredClone({ ...change, name, [type]: { ...kept, ...change[type] } });
  for (const { holder, member, path } of slotsOf({ kind: CHANNEL, body }, 'secret')) {
    if (holder[member] !== HIDDEN) continue;
    holder[member] = valueAt(before, path);
    const at = path.join('.');
    if (typeof holder[member] !== 'string')
      throw new TidegateError('channel.invalid', `The channel has no ${at} to keep.`, 'Give its value.', {
        member: at,
      });
  }
  const channel = parseInput(NewChannel, body, 'channel');
  if (before && serverOf(channel) !== serverOf(before)) assertAllGiven(body, change);
  return channel;
}

function serverOf({ email, telegram, ntfy, webhook }: NewChannel): string {
  const address = email?.url ?? telegram?.server ?? ntfy?.url ?? webhook?.url;
  const { protocol, host } = new URL(address ?? 'about:blank');
  return JSON.stringify([protocol, host, email?.insecure ?? false]);
}

/** Whoever may change a channel could otherwise learn its secrets, by sending them to a server of their own. */
function assertAllGiven(body: JsonObject, change: ChannelChange): void {
  const kept = slotsOf({ kind: CHANNEL, body }, 'secret').find(
    ({ holder, member, path }) => typeof holder[member] === 'string' && (valueAt(change, path) ?? HIDDEN) === HIDDEN,
  );
  if (!kept) return;
  const member = kept.path.join('.');
  throw new TidegateError('channel.invalid', `The stored ${member} is not sent to another server.`, 'Give it again.', {
    member,
  });
}
