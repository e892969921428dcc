import { useWindowEvent } from '@mantine/hooks';
import { useRef } from 'react';
import { unstable_usePrompt as usePrompt, useNavigate } from 'react-router';

/** Asks before a link, Back or a reload drops the work. Returns the way to leave once it is saved. */
export function useUnsaved(isUnsaved: boolean): (to: string) => void | Promise<void> {
  const navigate = useNavigate();
  const isSaved = useRef(false);
  useWindowEvent('beforeunload', (event) => isUnsaved && event.preventDefault());
  usePrompt({
    message: 'Leave without saving your changes?',
    when: ({ currentLocation, nextLocation }) =>
      isUnsaved && !isSaved.current && nextLocation.pathname !== currentLocation.pathname,
  });
  return (to) => {
    isSaved.current = true;
    return navigate(to);
  };
}
