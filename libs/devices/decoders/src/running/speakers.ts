import { DeviceId, type DecoderTerms } from '#core/api';
import { groupBy } from '#core/base';
import { readNamedDevices, registerBehind, type NamedDevice } from '#devices/registry';
import type { Sql } from '#platform/postgres';

/** A sender has named a device, or none. */
export interface Claim {
  readonly sender: string;
  readonly device: string | undefined;
}

/** Decides whether a sender may speak for a device: only for itself, and for those whose gateway it is. */
export class Speakers {
  /** Reads the devices of those claims, and first registers the new ones that a gateway may. */
  static async read(sql: Sql, claims: readonly Claim[], register: DecoderTerms['register'] = {}): Promise<Speakers> {
    const ids = [...new Set(claims.flatMap(({ sender, device }) => [sender, device ?? sender]))];
    const limits = new Map(Object.entries(register));
    const known = new Speakers(await readNamedDevices(sql, ids), limits);
    const unknown = groupBy(
      claims.filter((claim) => limits.has(claim.sender) && known.#mayBeNew(claim)),
      ({ sender }) => sender,
    );
    for (const [sender, own] of unknown)
      await registerBehind(
        sql,
        sender,
        [...new Set(own.flatMap(({ device }) => device ?? []))],
        limits.get(sender) ?? 0,
      );
    return unknown.size === 0 ? known : new Speakers(await readNamedDevices(sql, ids), limits);
  }

  constructor(
    private readonly devices: ReadonlyMap<string, NamedDevice>,
    private readonly limits: ReadonlyMap<string, number>,
  ) {}

  /** Gives the device, or why the sender may not speak for it. */
  deviceOf(claim: Claim): NamedDevice | string {
    const { sender } = claim;
    const id = this.#idOf(claim);
    const device = this.devices.get(id);
    if (device?.isDisabled) return `The device "${id}" is disabled.`;
    if (device && (id === sender || device.gateway === sender)) return device;
    if (device)
      return `${sender} may not speak for the device "${id}". To allow it, give the device the gateway ${sender}.`;
    if (id === sender)
      return sender.startsWith('policy/')
        ? `The message of ${sender} names no device. Give the decoder's topic a level {device}.`
        : `The device "${id}" has been deleted.`;
    if (!this.#mayBeNew(claim)) return `"${id.slice(0, 140)}" cannot be the id of a device.`;
    const limit = this.limits.get(sender);
    return limit === undefined
      ? `There is no device "${id}". Create it with the gateway ${sender}, or let the decoder register devices for ${sender}.`
      : `There is no device "${id}", and ${sender} has the ${limit} devices that it may register.`;
  }

  /** Firmware names itself by its profile's topic. */
  #idOf({ sender, device = sender }: Claim): string {
    return this.devices.get(sender)?.profileTopic === device ? sender : device;
  }

  #mayBeNew(claim: Claim): boolean {
    const id = this.#idOf(claim);
    return id !== claim.sender && !this.devices.has(id) && DeviceId.safeParse(id).success;
  }
}
