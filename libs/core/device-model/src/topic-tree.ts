import { getOrAdd } from '#core/base';

class Level<Value> {
  readonly below = new Map<string, Level<Value>>();
  readonly values = new Set<Value>();
}

/** Values under topic filters. Finding those of a topic takes no longer for the filters that do not match. */
export class TopicTree<Value> {
  readonly #root = new Level<Value>();

  get isEmpty(): boolean {
    return this.#root.below.size === 0;
  }

  add(filter: string, value: Value): void {
    let level = this.#root;
    for (const name of filter.split('/')) level = getOrAdd(level.below, name, () => new Level());
    level.values.add(value);
  }

  remove(filter: string, value: Value): void {
    prune(this.#root, filter.split('/'), 0, value);
  }

  /** A value comes once for each of its filters that matches. */
  match(topic: string): Value[] {
    const found: Value[] = [];
    collect(this.#root, topic.split('/'), 0, found);
    return found;
  }
}

function prune<Value>(level: Level<Value>, names: readonly string[], depth: number, value: Value): void {
  const name = names[depth];
  if (name === undefined) return void level.values.delete(value);
  const next = level.below.get(name);
  if (!next) return;
  prune(next, names, depth + 1, value);
  if (next.values.size === 0 && next.below.size === 0) level.below.delete(name);
}

function collect<Value>(level: Level<Value> | undefined, names: readonly string[], depth: number, found: Value[]) {
  if (!level) return;
  const name = names[depth];
  const takesWildcards = depth > 0 || !name?.startsWith('$');
  if (takesWildcards) for (const value of level.below.get('#')?.values ?? []) found.push(value);
  if (name === undefined) return level.values.forEach((value) => found.push(value));
  collect(level.below.get(name), names, depth + 1, found);
  if (takesWildcards) collect(level.below.get('+'), names, depth + 1, found);
}
