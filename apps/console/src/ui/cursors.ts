import { useState } from 'react';

/** Each page names the next. A new `filter` starts again at the first. */
export function useCursors<Cursor>(filter: string) {
  const [state, setState] = useState({ filter, trail: [] as Cursor[] });
  const trail = state.filter === filter ? state.trail : [];
  return {
    cursor: trail.at(-1),
    back: trail.length > 0 && (() => setState({ filter, trail: trail.slice(0, -1) })),
    onTo: (next: Cursor | undefined) => next !== undefined && (() => setState({ filter, trail: [...trail, next] })),
  };
}
