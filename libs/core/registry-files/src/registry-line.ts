import type { JsonObject } from '#core/base';

/** This is an element of `POST /devices`. The hub judges all but the types of its ids. */
export interface Entry extends JsonObject {
  readonly id: string;
  readonly moduleId?: string | undefined;
}

export interface GoodLine {
  readonly line: number;
  readonly entry: Entry;
}

export type RegistryLine = GoodLine | { readonly line: number; readonly fault: string };
