import type { JsonObject } from '#core/base';

/** An element of `POST /devices`. The hub judges all but the types of its ids. */
export interface Entry extends JsonObject {
  readonly id: string;
  readonly moduleId?: string | undefined;
}

export interface GoodLine {
  readonly line: number;
  readonly entry: Entry;
}

export type RegistryLine = GoodLine | { readonly line: number; readonly fault: string };

/** From `device` or `device/module`. */
export function idsOf(clientId: string): Pick<Entry, 'id' | 'moduleId'> {
  const [id = '', moduleId] = clientId.split(/\/(.*)/s);
  return { id, moduleId };
}
