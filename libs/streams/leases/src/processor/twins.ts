import { errorText, getOrAdd, TidegateError } from '#core/base';
import { changeTwin, type Members, type Section } from '#core/device-model';
import type { PatchEffect } from '../effects.js';
import { RetryableError } from '../task-handler.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as with JSON.parse, the caller knows the shape
type AnyMembers = Record<string, any>;

/** A twin as `GET /twins/{id}` gives it. */
export interface DeviceTwin {
  readonly deviceId: string;
  readonly moduleId?: string;
  readonly etag: string;
  readonly version: number;
  readonly status: string;
  readonly connectionState: string;
  readonly lastActivityTime: string;
  readonly tags: AnyMembers;
  readonly properties: { readonly desired: AnyMembers; readonly reported: AnyMembers };
}

/** Gives the twin of each id, in order, or null. An id is a device's, or `device/module`. */
export type ReadTwins = (clientIds: readonly string[]) => Promise<readonly (DeviceTwin | null)[]>;

export const MAX_TWINS_A_READ = 1000;
/** That of a module whose id and device's id both have the most characters. */
export const MAX_CLIENT_ID_LENGTH = 257;

/** The twin after a patch of its desired properties. Throws if that passes a limit. */
export function withDesired(twin: DeviceTwin, patch: string): DeviceTwin {
  const sections = twin.properties as Record<'desired' | 'reported', Section>;
  const before = { version: twin.version, etag: 0, tags: twin.tags, ...sections };
  const { version, desired } = changeTwin(before, { desired: JSON.parse(patch) as Members }, new Date()).twin;
  return { ...twin, version, properties: { ...twin.properties, desired } };
}

interface Entry {
  stored?: Promise<DeviceTwin | null>;
  /** The stored twin, with the patches that are no longer `unapplied`. */
  patched?: DeviceTwin;
  readonly unapplied: string[];
}

/** The twins of one step. Each is read once and shows the step's own patches, so that the size of a batch changes nothing. */
export class StepTwins {
  readonly #entries = new Map<string, Entry>();
  #gathering: { readonly clientIds: string[]; readonly found: ReturnType<ReadTwins> } | undefined;

  constructor(private readonly read: ReadTwins) {}

  async get(clientId: string): Promise<DeviceTwin | undefined> {
    if (clientId.length > MAX_CLIENT_ID_LENGTH) return undefined;
    const entry = this.#entryOf(clientId);
    const stored = await (entry.stored ??= this.#gather(clientId));
    if (!stored) return undefined;
    entry.patched = entry.unapplied.splice(0).reduce(patchedIfAllowed, entry.patched ?? stored);
    return structuredClone(entry.patched);
  }

  note({ clientId, patch }: PatchEffect): void {
    this.#entryOf(clientId).unapplied.push(patch);
  }

  #entryOf(clientId: string): Entry {
    return getOrAdd(this.#entries, clientId, () => ({ unapplied: [] }));
  }

  /** What is asked for within one turn of the event loop is one read. */
  async #gather(clientId: string): Promise<DeviceTwin | null> {
    if (!this.#gathering || this.#gathering.clientIds.length === MAX_TWINS_A_READ) {
      const clientIds: string[] = [];
      const found = new Promise((resolve) => setImmediate(resolve)).then(() => {
        this.#gathering = undefined;
        return this.read(clientIds);
      });
      this.#gathering = { clientIds, found };
    }
    const index = this.#gathering.clientIds.push(clientId) - 1;
    try {
      return (await this.#gathering.found)[index] ?? null;
    } catch (error) {
      // No event is to blame.
      throw new RetryableError(`Cannot read twins: ${errorText(error)}`);
    }
  }
}

function patchedIfAllowed(twin: DeviceTwin, patch: string): DeviceTwin {
  try {
    return withDesired(twin, patch);
  } catch (error) {
    if (error instanceof TidegateError) return twin;
    throw error;
  }
}
