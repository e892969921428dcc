// Filters, order, page and a chart's settings live in the address, so Back, a reload and a shared link keep them.
import { useSearchParams } from 'react-router';

type View = Record<string, string | string[]>;

const PAGING = ['page', 'after'];
/** This bounds the address. From further back than that, Previous leads to the first page. */
const PAGES_REMEMBERED = 30;

/**
 * Reads the parameters that `defaults` names. A change leaves the others as they are, and starts again at the first
 * page unless it names a page itself.
 */
export function useView<Shape extends View>(defaults: Shape) {
  const [parameters, setParameters] = useSearchParams();
  const read = ([name, usual]: [string, View[string]]) =>
    !parameters.has(name) ? usual : Array.isArray(usual) ? parameters.getAll(name) : parameters.get(name);
  const view = Object.fromEntries(Object.entries(defaults).map((entry) => [entry[0], read(entry)])) as Shape;
  const change = (part: Partial<Shape>, { replace = false } = {}) => {
    // The address may have changed again since this render.
    const next = new URLSearchParams(location.search);
    for (const name of [...PAGING, ...Object.keys(part)]) next.delete(name);
    for (const [name, value] of Object.entries(part as View)) {
      if (value !== defaults[name]) for (const item of [value].flat()) next.append(name, item);
    }
    setParameters(next, { replace });
  };
  return [view, change] as const;
}

/** This is for lists in which each page names the next. */
export function useCursors() {
  const [{ after }, change] = useView({ after: [] as string[] });
  return {
    cursor: after.at(-1),
    back: after.length > 0 && (() => change({ after: after.slice(0, -1) })),
    onTo: (next: string | number | undefined) =>
      next !== undefined && (() => change({ after: [...after, `${next}`].slice(-PAGES_REMEMBERED) })),
  };
}
