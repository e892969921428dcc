import type { HubAddress } from '#core/api';
import type { StreamEntity } from '#streams/streams';
import { useGet } from './queries';

export const useHub = () => useGet<HubAddress & { version: string }>('/api/hub');

export const useStreams = () => useGet<StreamEntity[]>('/api/streams');

/** A definition's stream goes by the definition's name. */
export const nameOf = ({ name, definition }: Pick<StreamEntity, 'name' | 'definition'>): string => definition ?? name;

export const isBuiltIn = (stream: string): boolean => stream === 'telemetry' || stream === 'hub-events';

export const useStreamNames = (): string[] =>
  (useStreams().data ?? [{ name: 'telemetry' }])
    .map(nameOf)
    .sort((a, b) => Number(b === 'telemetry') - Number(a === 'telemetry'));
