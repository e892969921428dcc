import type { StreamView } from '#core/api';
import { useGet } from './queries';

/** A definition's stream goes by the definition's name. */
export const nameOf = ({ name, definition }: Pick<StreamView, 'name' | 'definition'>): string => definition ?? name;

export const BUILT_IN_STREAMS = ['telemetry', 'hub-events', 'mqtt-messages'];

export const isBuiltIn = (stream: string): boolean => BUILT_IN_STREAMS.includes(stream);

export const useStreamNames = (): string[] =>
  (useGet('GET /api/streams').data ?? [{ name: 'telemetry' }])
    .map(nameOf)
    .sort((a, b) => Number(b === 'telemetry') - Number(a === 'telemetry'));
