import { unescape } from 'node:querystring';
import type { Message } from 'rhea';
import { z } from 'zod';
import { parseInput, TidegateError } from '#core/base';
import { CommandSettings, MAX_COMMAND_TTL_SECONDS, type CommandRequest } from '#core/device-model';
import { applicationPropertiesOf, bodyOf, idTextOf, textOf, userIdOf, withoutUndefined } from '../wire/messages.js';

const ACK = 'iothub-ack';
const Ack = z.enum(['none', 'positive', 'negative', 'full']).default('none');
const DEVICEBOUND = /^\/?devices\/([^/]+)\/messages\/devicebound\/?$/i;

const invalid = (message: string, remedy: string) => new TidegateError('command.invalid', message, remedy);

/** A cloud-to-device message as a command. Its system properties take the keys under which MQTT carries them. */
export function toCommand(message: Message, nowMs: number): CommandRequest {
  const [, deviceId] = DEVICEBOUND.exec(textOf(message.to) ?? '') ?? [];
  if (!deviceId) throw invalid('The message names no device.', 'Set "to" to /devices/ID/messages/devicebound.');

  const { [ACK]: wanted, ...application } = Object.fromEntries(
    applicationPropertiesOf(message).map(([name, value]) => [name, value ?? '']),
  );
  const system = withoutUndefined({
    '$.cid': idTextOf(message.correlation_id),
    '$.uid': userIdOf(message),
    '$.ct': textOf(message.content_type),
    '$.ce': textOf(message.content_encoding),
  });
  const given = { messageId: idTextOf(message.message_id), properties: { ...application, ...system } };
  const settings = parseInput(CommandSettings, given, 'command');

  // Java's SDK asks for feedback by default and sets no message id, so the one that the hub gives must do.
  const ack = parseInput(Ack, wanted, ACK);
  return {
    ...settings,
    deviceId: unescape(deviceId),
    body: bodyOf(message),
    isJson: false,
    expiresAtMs: expiryOf(message, nowMs),
    ack: ack === 'none' ? undefined : ack,
  };
}

function expiryOf({ absolute_expiry_time: expiry, ttl }: Message, nowMs: number): number | undefined {
  const expiresAtMs = Number(expiry ?? 0) || (ttl ? nowMs + Number(ttl) : undefined);
  if (expiresAtMs === undefined || (expiresAtMs > 0 && expiresAtMs <= nowMs + MAX_COMMAND_TTL_SECONDS * 1000)) {
    return expiresAtMs;
  }
  throw invalid('The expiry is out of range.', 'Choose a time at most two days ahead.');
}
