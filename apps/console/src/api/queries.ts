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
import { useEffect } from 'react';
import type { Address, Answer, RequestOf, Route } from '#core/api';
import { hub, isFinal, isUnauthorized } from './client';

export const LIVE_MS = 2000;
const REFUSED_EVERY_MS = 10_000;
export const SESSION = ['session'];

/** Azure's routes answer 401 for a missing permission too, so the session's own route decides. */
export function noticeRefusal(error: Error): void {
  if (isUnauthorized(error)) void queries.invalidateQueries({ queryKey: SESSION }, { cancelRefetch: false });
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

type Reader = Extract<Route, `GET ${string}`>;

interface Reading<Reply> {
  readonly everyMs?: number | ((last: Reply | undefined) => number);
  readonly enabled?: boolean;
  /** The last answer stays while that of a new address loads. */
  readonly keepsLast?: boolean;
}

type Arguments<Called extends Reader> =
  object extends Address<Called>
    ? [address?: Address<Called>, reading?: Reading<Answer<Called>>]
    : [address: Address<Called>, reading?: Reading<Answer<Called>>];

export function useGet<Called extends Reader>(route: Called, ...[address, reading = {}]: Arguments<Called>) {
  const { everyMs, enabled, keepsLast } = reading;
  return useQuery({
    queryKey: ['get', route, address],
    queryFn: ({ signal }) =>
      hub.call<Route>(route, { ...address, signal } as RequestOf<Route>) as Promise<Answer<Called>>,
    refetchInterval: ({ state }) =>
      !isFinal(state.error) && (typeof everyMs === 'function' ? everyMs(state.data) : everyMs),
    placeholderData: keepsLast ? keepPreviousData : undefined,
    enabled,
  });
}

export const useLive = <Called extends Reader>(route: Called, ...[address, reading]: Arguments<Called>) =>
  useGet(route, ...([address, { everyMs: LIVE_MS, ...reading }] as Arguments<Called>));

const refresh = (): Promise<void> => queries.invalidateQueries({ queryKey: ['get'] });

/** A refusal ends polling. On a page that nobody attends, what was refused is asked for again. */
export function useAskingAgain(): void {
  useEffect(() => {
    const askAgain = () =>
      void queries.refetchQueries(
        { type: 'active', predicate: ({ state }) => isFinal(state.error) },
        { cancelRefetch: false },
      );
    const timer = setInterval(askAgain, REFUSED_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
}

/** Nothing is polled in a window that has no focus. */
export function pausePolling(): Promise<void> {
  focusManager.setFocused(false);
  return queries.cancelQueries({ queryKey: ['get'] });
}

export const resumePolling = (): void => focusManager.setFocused(undefined);

/** Changes the hub. `act` may return words that say what was done. */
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
