import {
  BellRing,
  Binary,
  Braces,
  Cpu,
  RadioTower,
  Split,
  SquareCode,
  Table2,
  Users,
  Waves,
  type LucideIcon,
} from 'lucide-react';
import type { Consumer, Sink } from '#core/api';
import { BUILT_IN_STREAMS, nameOf } from '../../api/hub';
import { consumerPage, page } from '../../paths';
import { capital, count, plural, rate } from '../../ui/format';
import type { GraphEdge, GraphNode } from '../../ui/graph';
import { statusOf, troublesOf } from '../../ui/trouble';
import { OUTPUT_FORMS } from '../jobs/output-forms';
import type { LiveOverview } from './live-overview';

const ICONS: Record<string, LucideIcon> = {
  alarms: BellRing,
  processor: Cpu,
  job: SquareCode,
  route: Split,
  decoder: Binary,
  reader: Users,
  definition: Table2,
};
export const CONSUMERS_DRAWN = 40;

/** Draws devices, streams, consumers and outputs as a graph. Of very many consumers it keeps the troubled and the busy. */
export function flowOf({ devices, streams, consumers, rateOf }: LiveOverview): {
  nodes: GraphNode[];
  edges: GraphEdge[];
} {
  const nodes = new Map<string, GraphNode>();
  const edges = new Map<string, GraphEdge>();
  const add = (node: GraphNode) => (nodes.has(node.id) || nodes.set(node.id, node), node.id);
  const join = (from: string, to: string, perSecond = 0) =>
    edges.set(`${from}\n${to}`, { from, to, isFlowing: perSecond > 0 });

  const addStream = (given: string) => {
    const stream = streams.find(({ name, definition }) => name === given || definition === given) ?? {
      name: given,
      definition: null,
    };
    const lines = [`${rate(rateOf('stream', stream.name))} events/s`];
    return add({
      id: `stream ${stream.name}`,
      icon: stream.definition ? Braces : Waves,
      title: nameOf(stream),
      lines,
      to: page`/streams/${nameOf(stream)}`,
    });
  };
  const addSink = ({ kind, name }: Sink) => {
    if (kind === 'stream' || kind === 'dataSet') return addStream(name);
    const { icon } = OUTPUT_FORMS[kind];
    if (kind === 'alarms') return add({ id: kind, icon, title: 'Alarms', lines: ['To people'], to: page`/alarms` });
    // The commands of all consumers go to the same devices.
    return kind === 'commands'
      ? add({ id: kind, icon, title: 'Commands', lines: ['To devices'], to: page`/devices` })
      : add({ id: `${kind} ${name}`, icon, title: name, lines: [capital(kind)] });
  };

  add({
    id: 'devices',
    icon: RadioTower,
    title: 'Devices',
    lines: [`${count(devices.connected)} of ${count(devices.total)} connected`],
    to: page`/devices`,
  });
  const isUsed = streams.some(({ name, end }) => name === 'mqtt-messages' && end);
  for (const name of BUILT_IN_STREAMS.filter((name) => name !== 'mqtt-messages' || isUsed))
    join('devices', addStream(name), rateOf('stream', name));

  const weight = (consumer: Consumer) =>
    (consumer.problem ? 4 : 0) + (troublesOf(consumer).length > 0 ? 2 : 0) + (consumer.position > 0 ? 1 : 0);
  for (const consumer of consumers.toSorted((a, b) => weight(b) - weight(a)).slice(0, CONSUMERS_DRAWN)) {
    const { kind, name, consumerGroup, reads, writes, lag, deadLetters, warnings } = consumer;
    const [tone, status] = statusOf(consumer);
    const perSecond = rateOf('group', consumerGroup);
    // What fills a data set is drawn as the data set.
    const [dataSet] = writes.filter((sink) => sink.kind === 'dataSet');
    const id = add({
      id: dataSet ? `data set ${dataSet.name}` : `group ${consumerGroup}`,
      icon: ICONS[kind] ?? Cpu,
      title: dataSet?.name ?? (kind === 'alarms' ? 'Alarm rules' : name),
      lines: [
        `${dataSet ? 'Data set' : kind === 'alarms' ? `On ${name}` : capital(kind)} · ${status === 'Running' ? `${rate(perSecond)}/s` : status}`,
        `Lag ${count(lag)}${deadLetters > 0 ? ` · ${plural(deadLetters, 'dead letter')}` : ''}`,
        ...warnings.slice(0, 1),
      ],
      to: dataSet ? page`/data-sets/${dataSet.name}` : consumerPage(kind, name),
      tone,
    });
    for (const stream of reads) join(addStream(stream), id, perSecond);
    for (const sink of dataSet ? [] : writes) join(id, addSink(sink), perSecond);
  }
  return { nodes: [...nodes.values()], edges: [...edges.values()] };
}
