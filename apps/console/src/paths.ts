import { useLocation, useParams } from 'react-router';
import { must } from '#core/base';

/** Each value stays one segment. Pages lie under `/console`, since `/devices` is Azure's route. */
export const page = (parts: TemplateStringsArray, ...values: string[]): string =>
  `/console${String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(value.toWellFormed())))}`;

/** Reads a part of the page's address that its route always has. */
export function useParameter(name: string): string {
  const value = must(useParams()[name], `the route has :${name}`);
  const { pathname } = useLocation();
  if (!value.includes('/')) return value;
  // The router decodes twice, and so makes a slash of the text "%2F" in an id.
  const segments = pathname.split('/').map(decodeURIComponent);
  return segments.find((segment) => segment.replaceAll('%2F', '/') === value) ?? value;
}

/** Finds the page of what reads under a consumer group. */
export function consumerPage(kind: string, name: string): string {
  if (kind === 'route' || kind === 'bridge') return page`/${kind}s`;
  if (kind === 'alarms') return page`/alarm-rules`;
  if (kind === 'definition') return page`/definitions/${name.replace(/\/.*/, '')}`;
  return kind === 'reader' ? page`/groups/${name}` : page`/${kind}s/${name}`;
}
