// Some columns of a device list fill tags. Dots lead into objects, as in a twin query.

type Tags = Record<string, unknown>;

export const TAG = /^tags?\.(.+)$/i;

const pathOf = (column: string) => TAG.exec(column)?.[1];

/** Finds two columns of which one would overwrite the other. */
export function clashingTags(columns: readonly string[]): [string, string] | undefined {
  const tags = columns.filter((column) => TAG.test(column));
  for (const [index, outer] of tags.entries()) {
    const inner = tags.find((other, at) => at !== index && `${pathOf(other)}.`.startsWith(`${pathOf(outer)}.`));
    if (inner) return [outer, inner];
  }
  return undefined;
}

/** There are none if the row leaves them all empty. */
export function tagsOf(columns: readonly string[], cells: readonly string[]): Tags | undefined {
  // With no prototype, "constructor" is a name like any other.
  const empty = () => Object.create(null) as Tags;
  let tags: Tags | undefined;
  for (const [index, column] of columns.entries()) {
    const path = pathOf(column)?.split('.');
    const name = path?.pop();
    if (!path || name === undefined || !cells[index]) continue;
    const parent = path.reduce((outer, step) => (outer[step] ??= empty()) as Tags, (tags ??= empty()));
    parent[name] = cells[index];
  }
  return tags;
}
