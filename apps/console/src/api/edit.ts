import { useRef, useState } from 'react';
import { TidegateError } from '#core/base';
import { jsonOf } from './json';
import { changesBetween, isSame, merged, type Change } from './merge';

const VALUE_SHOWN = 80;

interface Editable<View, Terms> {
  readonly read: () => Promise<View>;
  /** Gives what the form would send, were nothing changed in it. */
  readonly termsOf: (view: View) => Terms;
  /** Gives the page's words for a member that no field of the form is named for. */
  readonly labelOf?: (member: string) => string;
}

/** Keeps a form from undoing what somebody else has changed since it was opened. */
export function useEdit<View extends { readonly etag: string }, Terms extends object>(
  current: View,
  { read, termsOf, labelOf = (member) => member }: Editable<View, Terms>,
) {
  const [opened, setOpened] = useState(current);
  const toldOf = useRef<string>(undefined);

  /** Gives the request that adds the draft's changes to the newest version. It first fails once for each such version. */
  async function requestFor(draft: Terms) {
    const newest = await read();
    const before = termsOf(opened);
    const theirs = termsOf(newest);
    const body = merged(before, draft, theirs) as Terms;
    const changes = changesBetween(before, theirs);
    // After a lost answer, the newer change is this very draft.
    if (changes.length > 0 && toldOf.current !== newest.etag && !isSame(draft, theirs)) {
      toldOf.current = newest.etag;
      throw conflict(changes, changesBetween(theirs, body), labelOf);
    }
    return { body, headers: { 'if-match': newest.etag } };
  }

  function reopen(view = current): void {
    toldOf.current = undefined;
    setOpened(view);
  }

  return { opened, requestFor, reopen };
}

function conflict(
  theirs: readonly Change[],
  mine: readonly Change[],
  labelOf: (member: string) => string,
): TidegateError {
  const faults = theirs.map(({ member, value }) => {
    const text = value === undefined || value === null ? 'empty' : jsonOf(value);
    const state = text.length > VALUE_SHOWN ? 'It has changed' : `It is now ${text}`;
    const isReplaced = mine.some((own) => `${member}.`.startsWith(`${own.member}.`));
    return {
      member: labelOf(member),
      message: `${state}, which ${isReplaced ? 'your draft would replace' : 'will stay'}`,
    };
  });
  return new TidegateError(
    'draft.conflict',
    'Nothing is saved, since somebody has changed this meanwhile.',
    'Save again to add your changes to theirs.',
    { faults },
  );
}
