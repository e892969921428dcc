// These turn the form of a panel into the panel. The form has only the fields of the chosen type.
import type { PanelSource } from '#core/api';
import type { Fields } from '../../../ui/fields';
import { idsOf, idsText } from '../../../ui/typed';
import { written } from '../dashboard';

/** It stands for no columns, where an empty field stands for the data set's series. */
const ONE_LINE = 'none';

export const devicesText = (devices: PanelSource['devices']): string =>
  devices === 'all' ? devices : idsText(devices);

const devicesIn = (text = '') => (text.trim() === 'all' ? 'all' : idsOf(text));

export const byText = (by: PanelSource['by']): string => (by?.length === 0 ? ONE_LINE : (by ?? []).join(', '));

const byIn = (text = '') => (text.trim() === ONE_LINE ? [] : idsOf(text));

function sourcesIn(fields: Fields): PanelSource[] {
  return fields.all('of').map((field, index) => {
    const text = (name: string) => fields.all(`source.${name}`)[index]?.trim() || undefined;
    return {
      field,
      label: text('label'),
      devices: devicesIn(text('devices')),
      filter: text('filter'),
      by: byIn(text('by')),
      axis: text('axis') === 'right' ? 'right' : undefined,
    };
  });
}

export function panelIn(fields: Fields): object {
  const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, fields.text(name)]));
  const numbers = (...names: string[]) => Object.fromEntries(names.map((name) => [name, fields.number(name)]));
  return {
    ...texts('type', 'title', 'width', 'range', 'unit', 'device'),
    ...numbers('min', 'max', 'decimals', 'staleSeconds', 'relay'),
    of: fields.has('of') ? written(sourcesIn(fields)) : undefined,
    devices: devicesIn(fields.raw('devices')),
    commands: fields.has('reported') ? texts('reported', 'switchOn', 'switchOff', 'topic') : undefined,
  };
}
