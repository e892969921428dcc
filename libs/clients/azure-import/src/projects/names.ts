export interface Named {
  readonly name: string;
}

/** Letter case counts nowhere in a project. */
export const isSame = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

export const isAmong = (name: string, things: readonly Named[]): boolean =>
  things.some((thing) => isSame(thing.name, name));

/** Tells whether a repeated `NAME=VALUE` option has the name. */
export const isGiven = (name: string, option: Record<string, string> = {}): boolean =>
  Object.keys(option).some((key) => isSame(key, name));
