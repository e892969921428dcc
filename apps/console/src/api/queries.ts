import { notifications } from '@mantine/notifications';
import {
  focusManager,
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { ApiError, call } from './client';
import type { Wire } from './json';

export const LIVE_MS = 2000;
export const SESSION = ['session'];

/** Azure's routes answer 401 for a missing permission too, so the session's own route decides. */
export function noticeRefusal(error: Error): void {
  if (error instanceof ApiError && error.status === 401)
    void queries.invalidateQueries({ queryKey: SESSION }, { cancelRefetch: false });
}

export const queries: QueryClient = new QueryClient({
  // The hub may be on a network with no internet, and a failure is shown at once.
  defaultOptions: {
    queries: { retry: false, networkMode: 'always', gcTime: 10_000 },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({ onError: noticeRefusal }),
  mutationCache: new MutationCache({ onError: noticeRefusal }),
});

export const isFinal = (error: unknown): boolean =>
  error instanceof ApiError && error.status >= 400 && error.status < 500;

interface Reading<Reply> {
  readonly everyMs?: number | ((last: Wire<Reply> | undefined) => number);
  readonly enabled?: boolean;
  /** The last answer stays while that of a new address loads. */
  readonly keepsLast?: boolean;
}

export function useGet<Reply>(url: string, { everyMs, enabled, keepsLast }: Reading<Reply> = {}) {
  return useQuery({
    queryKey: ['get', url],
    queryFn: ({ signal }) => call<Wire<Reply>>('GET', url, { signal }),
    refetchInterval: ({ state }) =>
      !isFinal(state.error) && (typeof everyMs === 'function' ? everyMs(state.data) : everyMs),
    placeholderData: keepsLast ? keepPreviousData : undefined,
    enabled,
  });
}

export const useLive = <Reply>(url: string, reading?: Reading<Reply>) =>
  useGet<Reply>(url, { everyMs: LIVE_MS, ...reading });

const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey: ['get'] });

/** Nothing is polled in a window that has no focus. */
export function pausePolling(): Promise<void> {
  focusManager.setFocused(false);
  return queries.cancelQueries({ queryKey: ['get'] });
}

export const resumePolling = (): void => focusManager.setFocused(undefined);

/** A change of the hub. `act` may return words that say what was done. */
export function useAction<Input = void>(act: (input: Input) => Promise<string | void>, { leavesPage = false } = {}) {
  return useMutation({
    mutationFn: act,
    onSuccess(done) {
      if (done) {
        // One at a time lies within the header, and covers nothing of the page.
        notifications.clean();
        notifications.show({ message: done, withBorder: true });
      }
      if (!leavesPage) void refresh();
    },
  });
}
