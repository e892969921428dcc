import { createHash } from 'node:crypto';
import type { QueryText, Span } from '#languages/syntax';
import type { Keying, Node, Spec } from './plan.js';
import { shapeOf } from './sources.js';

const MOST_NODES = 1000;
const LONGEST_NAME = 128;
const LONGEST_DESCRIPTION = 120;

export interface NodeDraft {
  readonly spec: Spec;
  readonly label: string;
  /** This is what it stands for in the query. */
  readonly span: Span;
  readonly left: readonly Node[];
  readonly right?: readonly Node[];
  /** This is all of the query that decides what it gives, beside the nodes before it. */
  readonly terms: unknown;
  /** This is how long it holds a row. */
  readonly reach?: number;
  readonly keyings?: readonly Keying[];
}

/** This holds the nodes of a plan, as they are added. */
export class Graph {
  readonly nodes: Node[] = [];
  readonly #steps = new Set<string>();

  constructor(private readonly query: QueryText) {}

  /** Gives a name that no other input or step has. */
  newStep(wanted: string): string {
    const stem = wanted.slice(0, LONGEST_NAME);
    let name = stem;
    for (let count = 2; this.#steps.has(name.toLowerCase()); count++) name = `${stem} #${count}`;
    this.#steps.add(name.toLowerCase());
    return name;
  }

  add(step: string, { spec, label, span, left, right = [], terms, reach = 0, keyings = [] }: NodeDraft): Node {
    if (this.nodes.length === MOST_NODES)
      throw this.query.error(span, `The query has over the limit of ${MOST_NODES} operations.`);
    const feeders = [...left, ...right];
    const ordinal = this.nodes.filter((node) => node.step === step && node.spec.kind === spec.kind).length;
    const id = `${step.toLowerCase()}/${spec.kind}${ordinal}`;
    const description = `${label} ${this.query.of(span).replace(/\s+/g, ' ')}`.trim();
    const node: Node = {
      id,
      step,
      spec,
      description:
        description.length > LONGEST_DESCRIPTION ? `${description.slice(0, LONGEST_DESCRIPTION)}…` : description,
      left,
      right,
      sources: spec.kind === 'source' ? [id] : [...new Set(feeders.flatMap(({ sources }) => sources))],
      outputs: [],
      signature: createHash('sha256')
        .update(shapeOf([terms, feeders.map(({ signature }) => signature)]))
        .digest('base64'),
      reach: reach + Math.max(0, ...feeders.map(({ reach }) => reach)),
      keyings,
    };
    this.nodes.push(node);
    if (spec.kind === 'project' && spec.output !== undefined) noteOutput(node, spec.output);
    return node;
  }
}

function noteOutput(node: Node, output: string): void {
  if (node.outputs.includes(output)) return;
  node.outputs.push(output);
  for (const feeder of [...node.left, ...node.right]) noteOutput(feeder, output);
}
