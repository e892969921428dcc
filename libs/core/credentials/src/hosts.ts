/** Gives every name that the hub answers to: those that the user listed, then loopback's. */
export function hubHosts(listed: readonly string[]): string[] {
  return [...new Set([...listed, 'localhost', '127.0.0.1'])];
}

/** Gives the `HostName` of connection strings. */
export const primaryHost = (listed: readonly string[]): string => listed[0] ?? 'localhost';

export const authorityOf = (host: string, port: number): string => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Compares without letter case or port, since clients differ in both. */
export function isHubHost(authority: string, hosts: readonly string[]): boolean {
  const given = authority.toLowerCase();
  return hosts.includes(given) || hosts.includes(given.replace(/:\d+$/, '').replace(/^\[(.*)]$/, '$1'));
}
