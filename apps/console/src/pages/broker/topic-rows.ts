import type { TopicView } from '#core/api';

export interface TopicRow {
  readonly path: string;
  readonly name: string;
  readonly depth: number;
  /** This is how many topics lie below it. */
  readonly below: number;
  readonly message: TopicView | undefined;
}

interface Level {
  readonly children: Map<string, Level>;
  message?: TopicView;
  below: number;
}

/** Lays topics out as the rows of a tree. A level that has one child and no message shares its row with that child. */
export function rowsOf(topics: readonly TopicView[], isOpen: (row: TopicRow) => boolean): TopicRow[] {
  const root: Level = { children: new Map(), below: 0 };
  for (const message of topics) {
    let level = root;
    for (const name of message.topic.split('/')) {
      level.below++;
      const child = level.children.get(name) ?? { children: new Map(), below: 0 };
      level.children.set(name, child);
      level = child;
    }
    level.message = message;
  }
  const rowsUnder = (level: Level, above: readonly string[], joined: readonly string[], depth: number): TopicRow[] =>
    [...level.children]
      .sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }))
      .flatMap(([own, child]) => {
        const names = [...joined, own];
        if (child.children.size === 1 && !child.message) return rowsUnder(child, above, names, depth);
        const levels = [...above, ...names];
        const row = {
          path: levels.join('/'),
          name: names.join('/'),
          depth,
          below: child.below,
          message: child.message,
        };
        return isOpen(row) ? [row, ...rowsUnder(child, levels, [], depth + 1)] : row;
      });
  return rowsUnder(root, [], [], 0);
}
