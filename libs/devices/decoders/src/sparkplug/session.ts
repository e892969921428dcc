// Follows an edge node's births, data and deaths, as a Sparkplug host application does.
import { groupBy } from '#core/base';
import { asDeviceId, type Decoded, type Incoming, type Memory, type Reading } from '../decoding/reading.js';
import { readPayload, writePayload, type Metric, type Payload } from './payload.js';
import { metricValue, timeOf, TYPE } from './values.js';

const TOPIC = /^spBv1\.0\/([^/]+)\/([ND])(BIRTH|DATA|DEATH)\/([^/]+)(?:\/([^/]+))?$/;
const CONTROL = /^(bdSeq$|(Node|Device) Control\/)/;
const ASK_EVERY_MS = 10_000;

/** This changes with each message. */
interface NodeState {
  readonly seq?: number | undefined;
  readonly bdSeq?: string | undefined;
  readonly askedAtMs?: number | undefined;
  /** These are the devices that it has borne since its own birth. */
  readonly devices: readonly string[];
}

/** This changes only with a birth, and may be large. */
interface Birth {
  readonly types: Readonly<Record<string, number>>;
  readonly aliases: Readonly<Record<string, string>>;
}

const bdSeqOf = ({ metrics = [] }: Payload) =>
  metrics.flatMap(({ name, longValue, intValue }) => (name === 'bdSeq' ? String(longValue ?? intValue) : []))[0];

function birthOf({ metrics = [] }: Payload): Birth {
  return {
    types: Object.fromEntries(metrics.flatMap(({ name, datatype }) => (name && datatype ? [[name, datatype]] : []))),
    aliases: Object.fromEntries(metrics.flatMap(({ name, alias }) => (name && alias ? [[alias, name]] : []))),
  };
}

/** Commands, and the states of host applications, give nothing. */
export function readSparkplug({ topic, payload: bytes, arrivalMs, sender }: Incoming, memory: Memory): Decoded {
  const [, group, of, kind, node, child = ''] = TOPIC.exec(topic) ?? [];
  if (!kind || (of === 'D') !== (child !== '')) return { readings: [] };
  const payload = readPayload(bytes);
  const idOf = (name: string) => [group, node, name].filter(Boolean).join('.');
  // Each sender has its own, so that none can change how another's messages are read.
  const key = `${sender} ${group}/${node}`;
  const before = memory.get<NodeState>(key) ?? { devices: [] };

  if (kind === 'DEATH' && of === 'N') {
    // The will of an earlier connection can come after the birth of the next.
    if (before.bdSeq !== undefined && bdSeqOf(payload) !== before.bdSeq) return { readings: [] };
    return { readings: ['', ...before.devices].map((name) => ({ device: idOf(name), isOnline: false })) };
  }

  const isNodeBirth = kind === 'BIRTH' && of === 'N';
  const seq = payload.seq === undefined ? undefined : Number(payload.seq);
  const isInTurn = isNodeBirth || (before.seq !== undefined && (seq === undefined || seq === (before.seq + 1) % 256));
  const devices = isNodeBirth ? [] : kind === 'BIRTH' ? [...new Set([...before.devices, child])] : before.devices;
  if (kind === 'BIRTH') memory.set(`${key}/${child}`, birthOf(payload));
  const birth = child === '' || devices.includes(child) ? memory.get<Birth>(`${key}/${child}`) : undefined;
  const { readings, unknown } = readingsOf(kind === 'DEATH' ? {} : payload, idOf(child), birth);

  const asks =
    (!isInTurn || unknown !== undefined || !birth) &&
    !(Math.abs(arrivalMs - (before.askedAtMs ?? -Infinity)) < ASK_EVERY_MS);
  const bdSeq = isNodeBirth ? bdSeqOf(payload) : before.bdSeq;
  memory.set(key, {
    seq: seq ?? before.seq ?? 0,
    bdSeq,
    devices,
    askedAtMs: asks ? arrivalMs : before.askedAtMs,
  } satisfies NodeState);

  const route = { topic: `spBv1.0/${group}/${of}CMD/${node}${child && `/${child}`}`, metricTypes: birth?.types };
  const state: Reading[] =
    kind === 'DATA' ? [] : [{ device: idOf(child), isOnline: kind === 'BIRTH', ...(kind === 'BIRTH' && { route }) }];
  const rebirth = { name: 'Node Control/Rebirth', datatype: TYPE.boolean, booleanValue: true };
  return {
    readings: [...state, ...readings],
    fault: unknown && `No birth has named the alias ${unknown}. The node is asked for a new one.`,
    request: asks
      ? {
          device: asDeviceId(idOf('')),
          topic: `spBv1.0/${group}/NCMD/${node}`,
          body: writePayload({ timestamp: String(arrivalMs), metrics: [rebirth] }),
        }
      : undefined,
  };
}

/** The metrics of one time make one reading. With an unknown alias there are none, so that a replay repeats nothing. */
function readingsOf({ metrics = [], timestamp }: Payload, device: string, birth: Birth | undefined) {
  const nameOf = ({ name, alias = '' }: Metric) => name || birth?.aliases[alias];
  const unnamed = metrics.find((metric) => !nameOf(metric));
  if (unnamed) return { readings: [], unknown: unnamed.alias ?? 'of a metric' };
  const values = metrics.filter((metric) => !CONTROL.test(nameOf(metric) ?? '') && !metric.template?.isDefinition);
  const readings = [...groupBy(values, (metric) => timeOf(metric.timestamp) ?? timeOf(timestamp))].map(
    ([time, own]): Reading => {
      const entries = own.map((metric) => {
        const name = nameOf(metric) ?? '';
        return [name, metricValue(metric, metric.datatype || Number(birth?.types[name]) || 0)] as const;
      });
      return { device, time, fields: Object.fromEntries(entries) };
    },
  );
  return { readings, unknown: undefined };
}
