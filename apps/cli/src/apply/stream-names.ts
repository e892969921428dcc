import { didYouMean } from '#core/base';
import type { HubFile } from './hub-file.js';
import type { HubState } from './hub-state.js';

export const BUILT_IN_STREAMS: readonly string[] = ['telemetry', 'hub-events'];

/** A definition's stream goes by the definition's name. */
export const streamNameIn = ({ streams }: HubState, stream: string): string =>
  streams.find(({ name }) => name === stream)?.definition ?? stream;

/** The streams and definitions that the hub will have once the file is applied. */
export class StreamNames {
  readonly #kinds = new Map<string, 'stream' | 'definition'>(BUILT_IN_STREAMS.map((name) => [name, 'stream']));

  constructor(file: HubFile, hub: HubState, prune: boolean) {
    for (const { name, definition } of hub.streams) {
      const isPruned = prune && (definition ? file.definitions : file.streams);
      if (!isPruned) this.#kinds.set(definition ?? name, definition ? 'definition' : 'stream');
    }
    for (const { name } of file.streams ?? []) this.#kinds.set(name, 'stream');
    for (const { name } of file.definitions ?? []) this.#kinds.set(name, 'definition');
  }

  kindOf(name: string): 'stream' | 'definition' | undefined {
    return this.#kinds.get(name);
  }

  /** A query may spell a name in any letter case. */
  forAlias(alias: string): string {
    if (this.#kinds.has(alias)) return alias;
    return [...this.#kinds.keys()].find((name) => name.toLowerCase() === alias.toLowerCase()) ?? alias;
  }

  /** Why the name cannot be used so, if it cannot. */
  faultOf(name: string, use: 'read' | 'write' | 'definition'): string | undefined {
    const kind = this.kindOf(name);
    if (!kind)
      return `No stream or definition will be named "${name}". ${didYouMean(name, [...this.#kinds.keys()]) ?? 'Add it to the file.'}`;
    if (use === 'definition' && kind !== 'definition') return `"${name}" is a plain stream, and no definition.`;
    return use === 'write' && BUILT_IN_STREAMS.includes(name)
      ? `"${name}" is built in, and cannot be written to.`
      : undefined;
  }
}
