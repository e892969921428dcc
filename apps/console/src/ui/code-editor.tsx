import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { lintGutter, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { Transaction, type EditorState, type Extension } from '@codemirror/state';
import { EditorView, placeholder } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { basicSetup } from 'codemirror';
import { useEffect, useEffectEvent, useRef } from 'react';
import { must } from '#core/base';
import { STYLE_NONCE } from '../nonce';

export interface EditorProps {
  readonly label: string;
  /** It is read only once. */
  readonly language: 'json' | 'javascript' | Extension;
  readonly value: string;
  readonly onChange: (value: string) => void;
  readonly faultsIn?: (state: EditorState) => Diagnostic[];
  readonly hint?: string;
  readonly lines?: number;
}

const SELECTED = 'color-mix(in srgb, var(--accent) 22%, transparent)';

const LOOK = [
  EditorView.cspNonce.of(STYLE_NONCE),
  EditorView.lineWrapping,
  // When Chrome itself types over marked text it copies the styles inline, which the content security policy forbids.
  EditorView.domEventHandlers({
    beforeinput({ inputType, data }, view) {
      if (inputType !== 'insertText' || data === null || view.state.selection.main.empty) return false;
      view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
      return true;
    },
  }),
  EditorView.theme({
    '&': {
      border: '1px solid var(--mantine-color-default-border)',
      borderRadius: '8px',
      fontSize: '13px',
      maxHeight: '60vh',
    },
    '&:focus-within, &.cm-focused': { outline: '2px solid var(--accent)', outlineOffset: '-1px' },
    '.cm-scroller': { fontFamily: 'var(--mantine-font-family-monospace)', lineHeight: '20px', borderRadius: '8px' },
    '.cm-content, .cm-gutter': { minHeight: 'calc(var(--lines) * 20px + 8px)' },
    '.cm-gutters': { background: 'var(--ground)', color: 'var(--mantine-color-dimmed)', border: 'none' },
    '.cm-activeLine, .cm-activeLineGutter': { background: 'transparent' },
    '.cm-cursor': { borderColor: 'var(--mantine-color-text)' },
    '.cm-selectionBackground, .cm-selectionMatch': { background: `${SELECTED} !important` },
    '.cm-placeholder': { color: 'var(--mantine-color-placeholder)' },
    '.cm-tooltip, .cm-panels': {
      background: 'var(--mantine-color-body)',
      color: 'inherit',
      border: '1px solid var(--line)',
    },
    '.cm-tooltip-autocomplete ul li[aria-selected]': { background: SELECTED, color: 'inherit' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.bool, tags.null, tags.typeName], color: 'var(--code-keyword)' },
      { tag: tags.string, color: 'var(--code-text)' },
      { tag: tags.number, color: 'var(--warning)' },
      { tag: [tags.propertyName, tags.standard(tags.name), tags.special(tags.string)], color: 'var(--accent)' },
      { tag: tags.comment, color: 'var(--mantine-color-dimmed)', fontStyle: 'italic' },
    ]),
  ),
];

export default function CodeEditor({ label, language, value, onChange, faultsIn, hint = '', lines = 8 }: EditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const onEdit = useEffectEvent(onChange);
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: must(parent.current, 'effects run after the first paint'),
        doc: value,
        extensions: [
          basicSetup,
          lintGutter(),
          LOOK,
          placeholder(hint),
          language === 'json' ? json() : language === 'javascript' ? javascript() : language,
          EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
          EditorView.updateListener.of(({ docChanged, state, transactions, view }) => {
            if (docChanged) onEdit(state.doc.toString());
            // The editor handles pasting and deleting itself, so the form around it would hear of neither.
            if (docChanged && transactions.some((each) => each.annotation(Transaction.userEvent)))
              view.dom.dispatchEvent(new Event('input', { bubbles: true }));
          }),
        ],
      }),
  );
  useEffect(() => {
    const made = (view.current = create());
    return () => made.destroy();
  }, [view]);
  useEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && value !== doc.toString())
      view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: value } });
  }, [view, value]);
  useEffect(() => {
    const state = view.current?.state;
    if (state) view.current?.dispatch(setDiagnostics(state, faultsIn?.(state) ?? []));
  }, [view, faultsIn]);
  return <div ref={parent} style={{ '--lines': lines } as object} />;
}
