import dagre from '@dagrejs/dagre';
import { Group, Text } from '@mantine/core';
import { useElementSize } from '@mantine/hooks';
import type { LucideIcon } from 'lucide-react';
import { useEffect, useMemo, useRef } from 'react';
import { Link } from 'react-router';
import { toned, type Tone } from './page';

export interface GraphNode {
  readonly id: string;
  readonly icon: LucideIcon;
  readonly title: string;
  readonly lines: readonly string[];
  readonly to?: string;
  readonly tone?: Tone;
}

export interface GraphEdge {
  readonly from: string;
  readonly to: string;
  readonly isFlowing?: boolean;
}

type Shape = { nodeWidth: number; nodes: [id: string, height: number][]; edges: [from: string, to: string][] };
type Point = { x: number; y: number };
type Bounds = Point & { width: number; height: number };

/** Below this share of its size a graph could not be read, so it is laid out downwards, or scrolls. */
const SMALLEST = 0.8;

function layOut({ nodeWidth, nodes, edges }: Shape, rankdir: 'LR' | 'TB') {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir, nodesep: 14, ranksep: 44, marginx: 2, marginy: 2 });
  nodes.forEach(([id, height]) => graph.setNode(id, { width: nodeWidth, height }));
  edges.forEach(([from, to]) => graph.setEdge(from, to, {}));
  dagre.layout(graph);
  const boxOf = (id: string) => graph.node(id) as Bounds;
  const [along, across] = rankdir === 'LR' ? (['x', 'y'] as const) : (['y', 'x'] as const);
  const side = (id: string, sign: number) => ({
    ...boxOf(id),
    [along]: boxOf(id)[along] + (sign * (along === 'x' ? nodeWidth : boxOf(id).height)) / 2,
  });
  const spell = ({ x, y }: Point) => `${x} ${y}`;
  const curve = (a: Point, b: Point) => {
    const middle = (a[along] + b[along]) / 2;
    return `C${spell({ ...a, [along]: middle })} ${spell({ ...a, [along]: middle, [across]: b[across] })} ${spell(b)}`;
  };
  const paths = edges.map(([from, to]) => {
    // An edge that passes a rank keeps to the lane that the layout left for it.
    const lane = (graph.edge(from, to) as { points: Point[] }).points.slice(2, -2);
    const start = side(from, 1);
    const curves = [...lane, side(to, -1)].map((point, index) => curve(lane[index - 1] ?? start, point));
    return `M${spell(start)}${curves.join('')}`;
  });
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return { width, height, boxOf, paths };
}

interface GraphProps {
  readonly label: string;
  readonly nodeWidth?: number;
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
}

export default function Graph({ label, nodeWidth = 184, nodes, edges }: GraphProps) {
  const { ref, width: room } = useElementSize();
  // Figures change every second, and the shape seldom.
  const shape = JSON.stringify({
    nodeWidth,
    nodes: nodes.map(({ id, lines }) => [id, 36 + 17 * lines.length]),
    edges: edges.map(({ from, to }) => [from, to]),
  });
  const layouts = useMemo(
    () => (['LR', 'TB'] as const).map((direction) => layOut(JSON.parse(shape) as Shape, direction)),
    [shape],
  );
  const { width, height, boxOf, paths } =
    layouts.find((layout) => layout.width * SMALLEST <= room) ?? layouts.reduce((a, b) => (b.width < a.width ? b : a));
  const zoom = Math.max(SMALLEST, Math.min(1, Math.floor((100 * room) / width) / 100));
  // A graph that runs downwards and is too wide opens at its longest path, where the work is done.
  const [lowest] = nodes.map(({ id }) => boxOf(id)).sort((a, b) => b.y - a.y);
  const left = lowest && paths === layouts[1]?.paths ? lowest.x * zoom - room / 2 : 0;
  const drawing = useRef<HTMLDivElement>(null);
  useEffect(() => void drawing.current?.parentElement?.scrollTo({ left }), [left]);

  return (
    <div ref={ref} className="scroller" role="group" aria-label={label} tabIndex={0}>
      {room > 0 && (
        <div ref={drawing} className="graph" style={{ width, height, zoom }}>
          <svg width={width} height={height} aria-hidden>
            {edges.map(({ isFlowing }, index) => (
              <path key={index} d={paths[index]} className={isFlowing ? 'flowing' : undefined} />
            ))}
          </svg>
          {nodes.map((node) => (
            <Box key={node.id} node={node} box={boxOf(node.id)} />
          ))}
        </div>
      )}
    </div>
  );
}

interface BoxProps {
  readonly node: GraphNode;
  readonly box: Bounds;
}

function Box({ node: { icon: Icon, title, lines, to, tone }, box: { x, y, width, height } }: BoxProps) {
  const look = {
    className: 'graph-node',
    title: [title, ...lines].join('\n'),
    style: { left: x - width / 2, top: y - height / 2, width, height, ...toned(tone) },
  };
  const content = (
    <>
      <Group gap={6} wrap="nowrap" miw={0}>
        <Icon size={15} style={{ flex: 'none' }} />
        <Text size="sm" fw={600} truncate>
          {title}
        </Text>
      </Group>
      {lines.map((line, index) => (
        <Text key={index} size="xs" c="dimmed" truncate>
          {line}
        </Text>
      ))}
    </>
  );
  return to ? (
    <Link to={to} {...look}>
      {content}
    </Link>
  ) : (
    <div {...look}>{content}</div>
  );
}
