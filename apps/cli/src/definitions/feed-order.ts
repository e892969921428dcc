/** A definition can be fed only from one that exists. The feeds may be a file's, which nothing has checked yet. */
export function feedersFirst<Item extends { readonly name: string }>(
  definitions: readonly Item[],
  feedsOf: (definition: Item) => unknown,
): Item[] {
  const [seen, sorted] = [new Set<Item>(), [] as Item[]];
  const add = (definition: Item) => {
    if (seen.has(definition)) return;
    seen.add(definition);
    const feeds = [feedsOf(definition)].flat() as ({ stream?: unknown } | null | undefined)[];
    definitions.filter(({ name }) => feeds.some((feed) => feed?.stream === name)).forEach(add);
    sorted.push(definition);
  };
  definitions.forEach(add);
  return sorted;
}
