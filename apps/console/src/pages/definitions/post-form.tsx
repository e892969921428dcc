import { ensureSyntaxTree } from '@codemirror/language';
import type { Diagnostic } from '@codemirror/lint';
import type { EditorState } from '@codemirror/state';
import { List } from '@mantine/core';
import { useCallback, useState } from 'react';
import { HubError, type DefinitionView } from '#core/api';
import type { Fault } from '#core/events';
import { hub } from '../../api/client';
import { jsonOf } from '../../api/json';
import { Form } from '../../ui/actions';
import CodeEditor from '../../ui/code-editor';
import { plural } from '../../ui/format';
import { Note } from '../../ui/page';
import { sampleOf } from './property-rows';
import type { Fields } from '../../ui/fields';

type Node = NonNullable<ReturnType<typeof ensureSyntaxTree>>['topNode'];

const FAULTS_SHOWN = 20;
const VALUES = ['Object', 'Array', 'String', 'Number', 'True', 'False', 'Null'];

/** Marks the value that a fault names or, if that is missing, the opening of the object that lacks it. */
function markOf({ index, path, message }: Fault, state: EditorState): Diagnostic[] {
  const elementsOf = (node: Node) => {
    const elements = [];
    for (let child = node.firstChild; child; child = child.nextSibling)
      if (VALUES.includes(child.name)) elements.push(child);
    return elements;
  };
  const membersOf = (node: Node) =>
    node
      .getChildren('Property')
      .flatMap(({ firstChild: key, lastChild: value }) =>
        key && value ? [[state.sliceDoc(key.from + 1, key.to - 1).toLowerCase(), value] as const] : [],
      );
  const descend = (node: Node, rest: string): Node => {
    const steps =
      node.name === 'Array'
        ? elementsOf(node).map((element, index) => [`[${index}]`, element] as const)
        : membersOf(node).map(([name, value]) => [`.${name}`, value] as const);
    const [step = '', next] =
      steps.find(([step]) => rest.startsWith(step) && /^($|[.[])/.test(rest.slice(step.length))) ?? [];
    return next ? descend(next, rest.slice(step.length)) : node;
  };

  const root = ensureSyntaxTree(state, state.doc.length)?.topNode.firstChild;
  const event = root?.name === 'Array' ? elementsOf(root)[index] : root;
  if (!event) return [];
  const isWrapped = !path.startsWith('AppProperties') && membersOf(event).some(([name]) => name === 'appproperties');
  const { name, from, to } = descend(event, `${isWrapped ? '.data' : ''}.${path.toLowerCase()}`);
  return [{ severity: 'error', message: `${path}: ${message}`, from, to: name === 'Object' ? from + 1 : to }];
}

interface PostFormProps {
  readonly definition: DefinitionView;
  readonly onClose: () => void;
}

export default function PostForm({ definition: { name, properties }, onClose }: PostFormProps) {
  const [text, setText] = useState(() =>
    jsonOf({ AppProperties: { ApplicationName: 'Tidegate console' }, Data: sampleOf(properties, new Date()) }, 2),
  );
  const [faults, setFaults] = useState<readonly Fault[]>([]);
  const faultsIn = useCallback((state: EditorState) => faults.flatMap((fault) => markOf(fault, state)), [faults]);
  const post = async ({ requestId }: Fields) => {
    setFaults([]);
    try {
      const { accepted } = await hub.call('POST /api/events/:name', {
        name,
        body: new Blob([text], { type: 'application/json' }),
        headers: { 'idempotency-key': requestId },
      });
      return `Posted ${plural(accepted, 'event')}.`;
    } catch (error) {
      if (!(error instanceof HubError) || error.eventFaults.length === 0) throw error;
      setFaults(error.eventFaults.slice(0, FAULTS_SHOWN));
      throw new Error(`Nothing was stored, because of ${plural(error.eventFaults.length, 'fault')}.`, { cause: error });
    }
  };
  return (
    <Form submit="Post" act={post} onClose={onClose}>
      <Note>A sample to start from. An array posts several events.</Note>
      <CodeEditor label="Event" language="json" lines={10} value={text} onChange={setText} faultsIn={faultsIn} />
      {faults.length > 0 && (
        <List size="sm" c="var(--bad)" aria-label="Faults">
          {faults.map(({ index, path, message }, place) => (
            <List.Item key={place}>
              {index > 0 && `Event ${index + 1}, `}
              <b>{path}</b> {message}
            </List.Item>
          ))}
        </List>
      )}
    </Form>
  );
}
