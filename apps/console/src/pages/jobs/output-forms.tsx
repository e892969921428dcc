import { Checkbox, TextInput } from '@mantine/core';
import { Bell, ListTree, Webhook, Zap, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { HIDDEN, type AlarmRouting, type OutputOf, type OutsideKind } from '#core/api';
import { mustFind } from '#core/base';
import { onDemand } from '../../ui/heavy';

/** The overview takes its icons from this file, and must load quickly. */
const NoticeFields = onDemand(async () => ({ default: (await import('../alarm-rules/notice-fields')).NoticeFields }));

interface FieldsProps<Kind extends OutsideKind> {
  readonly alias: string;
  readonly output: OutputOf<Kind>;
  readonly onChange: (output: OutputOf<Kind>) => void;
}

/** How the console offers, edits and shows one kind of output that is no stream. */
interface OutputForm<Kind extends OutsideKind = OutsideKind> {
  readonly label: string;
  readonly icon: LucideIcon;
  readonly blank: OutputOf<Kind>;
  /** In place of the label, on the job's page. It shows no secret. */
  summary?(output: OutputOf<Kind>): string;
  fields?(props: FieldsProps<Kind>): ReactNode;
}

const FORMS: { readonly [Kind in OutsideKind]: OutputForm<Kind> } = {
  commands: { label: 'Commands to devices', icon: Zap, blank: { commands: {} } },
  webhook: {
    label: 'A webhook',
    icon: Webhook,
    blank: { webhook: { url: '' } },
    summary: ({ webhook }) => (webhook.url === HIDDEN ? 'A webhook' : new URL(webhook.url).host),
    fields: ({ alias, output: { webhook }, onChange }) => (
      <TextInput
        type="url"
        aria-label={`Address for ${alias}`}
        placeholder="https://…"
        value={webhook.url}
        onChange={({ target }) => onChange({ webhook: { ...webhook, url: target.value } })}
      />
    ),
  },
  alarms: {
    label: 'Alarms',
    icon: Bell,
    blank: { alarms: { severity: 'major', notify: [] } },
    summary: ({ alarms }) => (alarms.notify.length > 0 ? `Alarms, told to ${alarms.notify.join(', ')}` : 'Alarms'),
    // The hub refuses an escalation whose time was left empty, and names it.
    fields: ({ output: { alarms }, onChange }) => (
      <NoticeFields draft={alarms} change={(part) => onChange({ alarms: { ...alarms, ...part } as AlarmRouting })} />
    ),
  },
  mqtt: {
    label: 'An MQTT topic',
    icon: ListTree,
    blank: { mqtt: {} },
    summary: ({ mqtt }) => mqtt.topic ?? 'The MQTT topic that each row names',
    fields: ({ alias, output: { mqtt }, onChange }) => (
      <>
        <TextInput
          aria-label={`Topic for ${alias}`}
          placeholder="Or a column named topic"
          value={mqtt.topic ?? ''}
          onChange={({ target }) => onChange({ mqtt: { ...mqtt, topic: target.value || undefined } })}
        />
        <Checkbox
          label="Retain"
          checked={mqtt.retain ?? false}
          onChange={({ target }) => onChange({ mqtt: { ...mqtt, retain: target.checked } })}
        />
      </>
    ),
  },
};

export const OUTPUT_FORMS = FORMS as Record<OutsideKind, OutputForm>;

const KINDS = Object.keys(FORMS) as OutsideKind[];

/** The forms tell the kind here, since `outputKind` would bring every schema into the page. */
export const outsideKindOf = (output: object): OutsideKind =>
  mustFind(KINDS, (kind) => kind in output, 'an output that is no stream has a form');
