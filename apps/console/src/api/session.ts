import { useQuery } from '@tanstack/react-query';
import type { Permission } from '#core/api';
import { ApiError, call } from './client';
import { queries, SESSION } from './queries';

export interface Session {
  readonly name: string;
  readonly permissions: readonly Permission[];
}

/** A script cannot see the cookie, so this says whether there may be one to try. */
const HINT = 'tidegate-signed-in';

function become(session: Session | null): void {
  if (session) localStorage.setItem(HINT, 'true');
  else localStorage.removeItem(HINT);
  queries.setQueryData(SESSION, session);
  if (!session) queries.removeQueries({ queryKey: ['get'] });
}

async function currentSession(): Promise<Session | null> {
  const code = new URLSearchParams(location.hash.slice(1)).get('code');
  if (code) {
    history.replaceState(null, '', location.pathname);
    const session = await call<Session>('POST', '/api/session/from-link', { body: { code } }).catch(
      async (error: Error) => {
        // A spent link does not end a session. Without one, the reason must not pass for a refusal, which asks again.
        return (await standingSession()) ?? Promise.reject(new Error(error.message, { cause: error }));
      },
    );
    become(session);
    return session;
  }
  return standingSession();
}

async function standingSession(): Promise<Session | null> {
  if (!localStorage.getItem(HINT)) return null;
  return call<Session>('GET', '/api/session').catch((error: Error) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    become(null);
    return null;
  });
}

// A link that is pasted into an open tab loads nothing by itself.
addEventListener('hashchange', () => location.hash.startsWith('#code=') && location.reload());

export const useSession = () => useQuery({ queryKey: SESSION, queryFn: currentSession, staleTime: Infinity });

/** Whether the policy has one of them. */
export function useCan(...anyOf: Permission[]): boolean {
  const { data } = useSession();
  return anyOf.some((permission) => data?.permissions.includes(permission));
}

export async function signIn(connectionString: string): Promise<void> {
  const part = (name: string) =>
    new RegExp(`(?:^|;)\\s*${name}=([!-:<-~]+)`, 'i').exec(connectionString.replace(/["']/g, ''))?.[1];
  const [name, key] = [part('SharedAccessKeyName'), part('SharedAccessKey')];
  if (!name || !key)
    throw new Error("This is not a policy's connection string, which has SharedAccessKeyName and SharedAccessKey.");
  const headers = { authorization: `Basic ${btoa(`${name}:${key}`)}` };
  become(
    await call<Session>('POST', '/api/session', { headers }).catch((error: Error) => {
      throw error instanceof ApiError && error.status === 401 ? new Error('No policy has that name and key.') : error;
    }),
  );
}

export async function signOut(): Promise<void> {
  await call('DELETE', '/api/session');
  become(null);
}
