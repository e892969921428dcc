import { useWindowEvent } from '@mantine/hooks';
import { useLayoutEffect } from 'react';
import { unstable_usePrompt as usePrompt } from 'react-router';
import { drafts } from '../api/drafts';
import { queries } from '../api/queries';

/** Protects the work from a link, Back, a reload and the end of the session. */
export function useUnsaved(isUnsaved: boolean, { isInDialog = false } = {}): void {
  useLayoutEffect(() => {
    if (!isUnsaved) return;
    const draft = { isInDialog };
    drafts.add(draft);
    return () => void drafts.delete(draft);
  }, [isUnsaved, isInDialog]);
}

export const hasDialogDraft = (): boolean => [...drafts].some(({ isInDialog }) => isInDialog);

/** Gives what Escape, Cancel and a dialog's cross do. */
export const askingFirst = (close: () => void) => (): void => {
  if (!hasDialogDraft() || confirm('Close without saving your changes?')) close();
};

/** The router heeds only one such guard, so the app has it for all drafts. */
export function useDraftGuard(): void {
  useWindowEvent('beforeunload', (event) => drafts.size > 0 && event.preventDefault());
  usePrompt({
    message: 'Leave without saving your changes?',
    // An action that goes to another page has saved the draft, or has deleted its subject.
    when: ({ currentLocation, nextLocation }) =>
      drafts.size > 0 && queries.isMutating() === 0 && nextLocation.pathname !== currentLocation.pathname,
  });
}
