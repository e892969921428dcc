import { plural } from '#core/base';
import type { ImportOutcome } from '../views/devices.js';

export function importSummary({ devices, modules, deleted, unchanged, refused }: ImportOutcome): string {
  const sentences = [
    `Imported ${plural(devices, 'device')}${modules > 0 ? ` and ${plural(modules, 'module')}` : ''}.`,
    deleted > 0 && `Deleted ${deleted}, as their importMode says.`,
    unchanged > 0 && `Left ${unchanged} as they are, since their importMode was met already.`,
    refused.length > 0 && `Refused ${plural(refused.length, 'line')}. Mend the file, and import it again.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
